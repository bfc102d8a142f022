static int binarySearch(int[] sorted, int key) {
    assert sorted != null;
    int low = 0;
    int high = sorted.length - 1;
    while (low <= high) {
        int middle = (low + high) >>> 1;
        if (sorted[middle] == key) {
            return middle;
        } else if (sorted[middle] < key) {
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    return -1;
}
