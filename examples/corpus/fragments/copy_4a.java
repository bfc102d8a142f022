static void duplicate(File original, File copy) throws IOException {
    try (var input = new BufferedInputStream(new FileInputStream(original));
        var output = new BufferedOutputStream(new FileOutputStream(copy))) {
        for (int next = input.read(); next >= 0; next = input.read()) {
            output.write(next);
        }
    }
}
