public boolean prime(long n) {
    if (n % 2 == 0)
        return n == 2;
    long limit = (long) Math.sqrt(n);
    long factor = 3;
    while (factor <= limit && n % factor != 0) {
        factor += 2;
    }
    return n > 1 && factor > limit;
}
