static long gcd(long x, long y) {
    if (x == 0) {
        return Math.abs(y);
    }
    if (y == 0) {
        return Math.abs(x);
    }
    return gcd(y, x % y);
}
