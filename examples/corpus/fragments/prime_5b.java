static boolean isPrime(long n) {
    if (n <= 3) {
        return n > 1;
    }
    if (n % 2 == 0 || n % 3 == 0) {
        return false;
    }
    assert n >= 5;
    for (long factor = 5; factor <= n / factor; factor += 6) {
        if (n % factor == 0 || n % (factor + 2) == 0) {
            return false;
        }
    }
    return true;
}
