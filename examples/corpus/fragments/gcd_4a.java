public int highestCommonFactor(int m, int n) {
    int divisor = Math.min(m, n);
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
