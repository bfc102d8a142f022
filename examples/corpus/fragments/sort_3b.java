static void selectionSort(double[] data) {
    assert data != null;
    for (int i = 0; i < data.length - 1; i++) {
        int smallest = i;
        for (int j = i + 1; j < data.length; j++) {
            if (data[j] < data[smallest]) {
                smallest = j;
            }
        }
        double swap = data[i];
        data[i] = data[smallest];
        data[smallest] = swap;
    }
}
