static void quickSort(int[] array, int from, int to) {
    if (from >= to) {
        return;
    }
    int middle = from + (to - from) / 2;
    int pivot = array[middle];
    array[middle] = array[to];
    array[to] = pivot;
    int split = from;
    for (int i = from; i <= to; i++) {
        if (i == to || array[i] < array[to]) {
            int temp = array[i];
            array[i] = array[split];
            array[split++] = temp;
        }
    }
    quickSort(array, from, split - 2);
    quickSort(array, split, to);
}
