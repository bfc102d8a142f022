static long[][] product(long[][] left, long[][] right, int size) {
    long[][] result = new long[size][size];
    for (int cell = 0; cell < size * size; cell++) {
        int row = cell / size;
        int column = cell % size;
        long sum = 0;
        for (int k = 0; k < size; k++) {
            sum += left[row][k] * right[k][column];
        }
        result[row][column] = sum;
    }
    return result;
}
