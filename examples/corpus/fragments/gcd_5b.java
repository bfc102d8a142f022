private static int gcdOf(int m, int n) {
    return n == 0 ? m : gcdOf(n, m % n);
}
