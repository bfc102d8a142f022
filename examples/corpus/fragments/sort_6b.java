public void exchangeSort(long[] array) {
    int swaps = 0;
    for (int i = 0; i < array.length; i++)
        for (int j = i + 1; j < array.length; j++)
            if (array[j] < array[i]) {
                long swap = array[j];
                array[j] = array[i];
                array[i] = swap;
                swaps++;
            }
}
