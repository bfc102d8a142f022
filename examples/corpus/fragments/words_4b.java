static HashMap<String, Integer> tally(String sentence) {
    HashMap<String, Integer> counts = new HashMap<>();
    if (sentence == null || sentence.isBlank()) {
        return counts;
    }
    Scanner scanner = new Scanner(sentence);
    while (scanner.hasNext()) {
        String word = scanner.next();
        counts.merge(word, 1, Integer::sum);
    }
    scanner.close();
    return counts;
}
