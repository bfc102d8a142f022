private static int euclid(int a, int b) {
    return b == 0 ? a : euclid(b, a % b);
}
