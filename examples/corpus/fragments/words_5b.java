static Map<String, Integer> countTerms(String line) {
    Map<String, Integer> counts = new HashMap<>();
    String[] terms = line.split(" ");
    for (int i = 0; i < terms.length; i++) {
        Integer before = counts.get(terms[i]);
        counts.put(terms[i], before == null ? 1 : before + 1);
    }
    return counts;
}
