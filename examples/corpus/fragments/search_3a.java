public int indexOf(List<String> names, String key) {
    int low = 0, high = names.size();
    while (low < high) {
        int mid = (low + high) / 2;
        int order = names.get(mid).compareTo(key);
        if (order == 0)
            return mid;
        if (order < 0)
            low = mid + 1;
        else
            high = mid;
    }
    return -1;
}
