static double[][] matrixMultiply(double[][] a, double[][] b) {
    int rows = a.length, inner = b.length, columns = b[0].length;
    double[][] result = new double[rows][columns];
    for (int k = 0; k < inner; k++)
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                result[row][column] = result[row][column] + a[row][k] * b[k][column];
    return result;
}
