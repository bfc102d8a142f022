static long[][] multiplySquare(long[][] first, long[][] second) {
    int size = first.length;
    long[][] product = new long[size][size];
    int row = 0;
    for (long[] line : first) {
        for (int k = 0; k < size; k++)
            for (int column = 0; column < size; column++)
                product[row][column] += line[k] * second[k][column];
        row++;
    }
    return product;
}
