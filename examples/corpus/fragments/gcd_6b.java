static long commonDivisor(long x, long y) {
    if (x == Long.MIN_VALUE || y == Long.MIN_VALUE) {
        throw new ArithmeticException("overflow");
    }
    x = Math.abs(x);
    y = Math.abs(y);
    while (x > 0 && y > 0) {
        if (x > y) {
            x %= y;
        } else {
            y %= x;
        }
    }
    return x + y;
}
