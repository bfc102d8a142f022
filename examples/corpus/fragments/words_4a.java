static HashMap<String, Integer> tally(String sentence) {
    HashMap<String, Integer> counts = new HashMap<>();
    Scanner scanner = new Scanner(sentence);
    while (scanner.hasNext()) {
        counts.merge(scanner.next(), 1, Integer::sum);
    }
    scanner.close();
    return counts;
}
