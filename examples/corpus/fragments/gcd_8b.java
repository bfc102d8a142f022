public static long gcd(long m, long n) {
    if (m < 0 || n < 0) {
        throw new IllegalArgumentException("negative argument");
    }
    if (m == 1 || n == 1) {
        return 1;
    }
    while (true) {
        if (n == 0)
            return m;
        m = m % n;
        if (m == 0)
            return n;
        n = n % m;
    }
}
