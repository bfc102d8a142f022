static int search(long[] keys, long wanted, int left, int right) {
    if (left > right) {
        return -1;
    }
    int mid = left + (right - left) / 2;
    if (keys[mid] == wanted) {
        return mid;
    }
    return keys[mid] < wanted ? search(keys, wanted, mid + 1, right)
                              : search(keys, wanted, left, mid - 1);
}
