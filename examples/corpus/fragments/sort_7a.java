static void shellSort(int[] data) {
    for (int gap = data.length / 2; gap > 0; gap /= 2) {
        for (int i = gap; i < data.length; i++) {
            int current = data[i];
            int j = i;
            for (; j >= gap && data[j - gap] > current; j -= gap) {
                data[j] = data[j - gap];
            }
            data[j] = current;
        }
    }
}
