static void matrixProduct(float[] a, float[] b, float[] result, int size) {
    for (int cell = 0; cell < size * size; cell++) {
        float sum = 0;
        for (int k = 0; k < size; k++)
            sum += a[cell / size * size + k] * b[k * size + cell % size];
        result[cell] = sum;
    }
}
