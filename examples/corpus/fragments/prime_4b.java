static boolean hasTwoDivisors(int n) {
    if (n < 2) {
        return false;
    }
    int divisors = 0;
    for (int i = 1; i <= n; i++) {
        if (n % i == 0) {
            divisors++;
        }
        if (divisors > 2) {
            return false;
        }
    }
    return divisors == 2;
}
