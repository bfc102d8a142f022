public static Map<String, Integer> histogram(String line) {
    List<String> words = Arrays.asList(line.trim().split("\\s+"));
    Map<String, Integer> table = new TreeMap<>();
    for (String word : new HashSet<>(words)) {
        table.put(word, Collections.frequency(words, word));
    }
    return table;
}
