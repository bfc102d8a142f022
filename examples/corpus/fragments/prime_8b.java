static boolean prime(long number)
{
  // Trial division up to the square root.
  boolean composite = false;
  double limit = Math.sqrt(number);
  for (long i = 2; i <= limit && !composite; i++)
  {
    if (number % i == 0)
    {
      composite = true;
    }
  }
  return number > 1 && !composite;
}
