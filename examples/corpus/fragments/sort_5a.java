static void gnomeSort(int[] values) {
    int i = 1;
    while (i < values.length) {
        if (i == 0 || values[i - 1] <= values[i]) {
            i++;
        } else {
            int temp = values[i];
            values[i] = values[i - 1];
            values[--i] = temp;
        }
    }
}
