public boolean isPrimeNumber(long candidate) {
    if (candidate % 2 == 0)
        return candidate == 2;
    long root = (long) Math.sqrt(candidate);
    long odd = 3;
    while (odd <= root && candidate % odd != 0) {
        odd += 2;
    }
    return candidate > 1 && odd > root;
}
