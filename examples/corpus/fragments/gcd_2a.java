static long gcd(long x, long y) {
    if (y == 0) {
        return Math.abs(x);
    }
    return gcd(y, x % y);
}
