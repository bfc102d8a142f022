static void cloneFile(File src, File dest) throws IOException {
    try (var reader = new BufferedInputStream(new FileInputStream(src));
        var writer = new BufferedOutputStream(new FileOutputStream(dest))) {
        for (int octet = reader.read(); octet >= 0; octet = reader.read()) {
            writer.write(octet);
        }
    }
}
