static Map<String, Integer> countWords(String text) {
    Map<String, Integer> counts = new HashMap<>();
    for (String word : text.split("\\s+")) {
        if (word.isEmpty()) {
            continue;
        }
        counts.put(word, counts.getOrDefault(word, 0) + 1);
    }
    return counts;
}
