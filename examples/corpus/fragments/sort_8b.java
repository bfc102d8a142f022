static int[] sortedCopy(int[] values) {
    if (values.length < 2) {
        return values.clone();
    }
    int[] array = values.clone();
    int end = array.length;
    boolean swapped;
    do {
        swapped = false;
        for (int i = 1; i < end; i++) {
            if (array[i - 1] > array[i]) {
                int temp = array[i - 1];
                array[i - 1] = array[i];
                array[i] = temp;
                swapped = true;
            }
        }
        end--;
    } while (swapped);
    return array;
}
