static Map<String, Integer> countTokens(String text) {
    Map<String, Integer> counts = new HashMap<>();
    Matcher matcher = Pattern.compile("\\S+").matcher(text);
    while (matcher.find()) {
        String word = matcher.group();
        counts.putIfAbsent(word, 0);
        counts.put(word, counts.get(word) + 1);
    }
    return counts;
}
