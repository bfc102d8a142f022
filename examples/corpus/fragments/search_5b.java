static int locate(int[] values, int key) {
    assert values != null;
    for (int low = 0, high = values.length - 1; low <= high;) {
        int mid = low + (high - low) / 2;
        if (key < values[mid]) {
            high = mid - 1;
            continue;
        }
        if (key == values[mid]) {
            return mid;
        }
        low = mid + 1;
    }
    return -1;
}
