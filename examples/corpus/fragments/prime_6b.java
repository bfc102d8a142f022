boolean testPrime(int number) {
    if (number > 2 && number % 2 == 0) {
        return false;
    }
    int limit = (int) Math.sqrt(number);
    boolean prime = number >= 2;
    int divisor = 2;
    while (prime && divisor <= limit) {
        prime = number % divisor != 0;
        divisor++;
    }
    return prime;
}
