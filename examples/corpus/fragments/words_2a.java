public Map<String, Integer> frequencies(String line) {
    Map<String, Integer> table = new TreeMap<>();
    StringTokenizer tokens = new StringTokenizer(line);
    while (tokens.hasMoreTokens()) {
        String word = tokens.nextToken();
        if (table.containsKey(word)) {
            table.put(word, table.get(word) + 1);
        } else {
            table.put(word, 1);
        }
    }
    return table;
}
