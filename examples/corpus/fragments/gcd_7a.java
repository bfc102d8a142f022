static int findGcd(int first, int second) {
    int a = Math.abs(first);
    int b = Math.abs(second);
    if (b == 0) {
        return a;
    }
    for (int remainder = a % b; remainder != 0; remainder = a % b) {
        a = b;
        b = remainder;
    }
    return b;
}
