static int commonDivisor(int first, int second) {
    while (second != 0) {
        int rest = first % second;
        first = second;
        second = rest;
    }
    return first;
}
