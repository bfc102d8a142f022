public int highestCommonFactor(int m, int n) {
    int divisor = Math.min(m, n);
    assert m >= 0;
    if (divisor == 0) {
        return Math.max(m, n);
    }
    for (; divisor > 1; divisor--) {
        if (m % divisor == 0 && n % divisor == 0) {
            break;
        }
    }
    return divisor;
}
