int binaryFind(String[] sorted, String key, int low, int high)
{
  // Search the half that can still hold the key.
  if (high < low)
    return -1;
  int middle = (low + high) / 2;
  int order = key.compareTo(sorted[middle]);
  if (order > 0)
    return binaryFind(sorted, key, middle + 1, high);
  if (order < 0)
    return binaryFind(sorted, key, low, middle - 1);
  return middle;
}
