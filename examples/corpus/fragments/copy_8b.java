static boolean tryCopy(File from, File to) {
    if (to.exists() || !from.canRead()) {
        return false;
    }
    try (InputStream in = new FileInputStream(from); OutputStream out = new FileOutputStream(to)) {
        out.write(in.readAllBytes());
    } catch (IOException e) {
        to.delete();
        return false;
    }
    to.setLastModified(from.lastModified());
    return true;
}
