public static long gcd(long m, long n) {
    while (true) {
        if (n == 0)
            return m;
        m = m % n;
        if (m == 0)
            return n;
        n = n % m;
    }
}
