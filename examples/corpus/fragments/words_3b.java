static Map<String, Long> histogram(String sentence) {
    String[] terms = sentence.trim().split(" +");
    return Arrays.stream(terms).collect(Collectors.groupingBy(term -> term, Collectors.counting()));
}
