void multiplyInto(double[][] a, double[][] b, double[][] product) {
    if (a.length != product.length) {
        throw new IllegalArgumentException("rows differ");
    }
    if (b[0].length != product[0].length) {
        throw new IllegalArgumentException("columns differ");
    }
    for (int i = 0; i < product.length; i++)
        for (int j = 0; j < product[i].length; j++) {
            double sum = 0.0;
            int k = b.length;
            while (k-- > 0)
                sum += a[i][k] * b[k][j];
            product[i][j] = sum;
        }
}
