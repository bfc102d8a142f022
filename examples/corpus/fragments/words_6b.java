Map<String, Integer> countEachWord(String sentence) {
    var counts = new TreeMap<String, Integer>();
    if (sentence.isBlank()) {
        return counts;
    }
    Arrays.stream(sentence.split("\\s+")).forEach(word -> counts.merge(word, 1, Integer::sum));
    return counts;
}
