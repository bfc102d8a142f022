static Map<String, Long> wordCounts(String text) {
    String[] words = text.trim().split(" +");
    return Arrays.stream(words).collect(Collectors.groupingBy(word -> word, Collectors.counting()));
}
