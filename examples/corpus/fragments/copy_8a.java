static boolean tryCopy(File from, File to) {
    try (InputStream in = new FileInputStream(from); OutputStream out = new FileOutputStream(to)) {
        out.write(in.readAllBytes());
    } catch (IOException e) {
        return false;
    }
    return true;
}
