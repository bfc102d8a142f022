static long copyBytes(Path source, Path target) throws IOException {
    long total = 0;
    try (InputStream in = Files.newInputStream(source);
        OutputStream out = Files.newOutputStream(target)) {
        byte[] buffer = new byte[8192];
        for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
            out.write(buffer, 0, count);
            total += count;
        }
        out.flush();
    }
    return total;
}
