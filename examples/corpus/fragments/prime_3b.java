static boolean checkPrime(int candidate)
{
  // A composite has a factor no larger than its root.
  return candidate > 1
      && IntStream.rangeClosed(2, (int) Math.sqrt(candidate))
             .noneMatch(factor -> candidate % factor == 0);
}
