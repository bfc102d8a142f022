static int[][] multiplyMatrices(int[][] left, int[][] right) {
    int[][] result = new int[left.length][];
    for (int row = 0; row < left.length; row++) {
        result[row] = new int[right[0].length];
        for (int k = 0; k < right.length; k++) {
            int scale = left[row][k];
            if (scale == 0) {
                continue;
            }
            for (int column = 0; column < right[k].length; column++) {
                result[row][column] += scale * right[k][column];
            }
        }
    }
    return result;
}
