public static boolean isPrimeNumber(int candidate) {
    if (candidate <= 1)
        return false;
    if (candidate == 2)
        return true;
    int factor = (int) Math.sqrt(candidate);
    while (candidate % factor != 0) {
        factor--;
    }
    return factor == 1;
}
