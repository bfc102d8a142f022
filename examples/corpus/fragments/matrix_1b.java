static double[][] multiply(double[][] left, double[][] right) {
    if (left[0].length != right.length) {
        throw new IllegalArgumentException("shapes differ");
    }
    double[][] product = new double[left.length][right[0].length];
    for (int i = 0; i < left.length; i++) {
        for (int j = 0; j < right[0].length; j++) {
            for (int k = 0; k < right.length; k++) {
                product[i][j] += left[i][k] * right[k][j];
            }
        }
    }
    return product;
}
