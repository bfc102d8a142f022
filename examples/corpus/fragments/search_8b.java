static int firstIndex(long[] keys, long wanted) {
    int lo = 0;
    int hi = keys.length;
    while (lo != hi) {
        int mid = lo + (hi - lo) / 2;
        if (wanted > keys[mid])
            lo = mid + 1;
        else
            hi = mid;
    }
    boolean found = lo < keys.length && keys[lo] == wanted;
    return found ? lo : -1;
}
