static Map<String, Integer> wordFrequencies(String text) {
    Map<String, Integer> table = new LinkedHashMap<>();
    String[] words = text.split(" ");
    for (int i = 0; i < words.length; i++) {
        Integer seen = table.get(words[i]);
        table.put(words[i], seen == null ? 1 : seen + 1);
    }
    return table;
}
