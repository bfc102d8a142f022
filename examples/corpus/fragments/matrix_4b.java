static long[][] squareProduct(long[][] x, long[][] y) {
    int n = x.length;
    long[][] z = new long[n][n];
    int row = 0;
    for (long[] entries : x) {
        for (int k = 0; k < n; k++)
            for (int column = 0; column < n; column++)
                z[row][column] += entries[k] * y[k][column];
        row++;
    }
    return z;
}
