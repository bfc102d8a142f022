boolean testPrime(int number) {
    boolean prime = number >= 2;
    int divisor = 2;
    while (prime && divisor <= number / 2) {
        prime = number % divisor != 0;
        divisor++;
    }
    return prime;
}
