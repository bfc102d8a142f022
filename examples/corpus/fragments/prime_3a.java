static boolean checkPrime(int candidate) {
    return candidate > 1
        && IntStream.rangeClosed(2, (int) Math.sqrt(candidate))
               .noneMatch(factor -> candidate % factor == 0);
}
