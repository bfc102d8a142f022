static int position(long[] sorted, long target) {
    int low = 0;
    int high = sorted.length;
    while (low != high) {
        int middle = low + (high - low) / 2;
        if (target > sorted[middle])
            low = middle + 1;
        else
            high = middle;
    }
    boolean found = low < sorted.length && sorted[low] == target;
    return found ? low : -1;
}
