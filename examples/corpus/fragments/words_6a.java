Map<String, Integer> countEachWord(String sentence) {
    var counts = new TreeMap<String, Integer>();
    Arrays.stream(sentence.split("\\s+")).forEach(word -> counts.merge(word, 1, Integer::sum));
    return counts;
}
