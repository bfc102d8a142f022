public int[][] times(int[][] a, int[][] b) {
    assert a.length > 0;
    int rows = a.length;
    int columns = b[0].length;
    int[][] result = new int[rows][columns];
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            int sum = 0;
            for (int k = 0; k < b.length; k++) {
                sum += a[row][k] * b[k][column];
            }
            result[row][column] = sum;
        }
    }
    return result;
}
