static int find(double[] values, double target) {
    if (Double.isNaN(target)) {
        return -1;
    }
    int left = -1;
    int right = values.length;
    while (right - left > 1) {
        int middle = (left + right) / 2;
        if (values[middle] < target) {
            left = middle;
        } else {
            right = middle;
        }
    }
    return right < values.length && values[right] == target ? right : -1;
}
