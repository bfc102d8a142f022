static <T extends Comparable<T>> int binarySearch(T[] items, T key) {
    int left = 0;
    int right = items.length - 1;
    while (left <= right) {
        int mid = (left + right) >>> 1;
        switch (Integer.signum(items[mid].compareTo(key))) {
            case -1:
                left = mid + 1;
                break;
            case 1:
                right = mid - 1;
                break;
            default:
                return mid;
        }
    }
    return -1;
}
