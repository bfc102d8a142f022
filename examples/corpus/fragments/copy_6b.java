void copyTo(File src, File dest) throws IOException {
    FileInputStream input = new FileInputStream(src);
    try (FileOutputStream output = new FileOutputStream(dest)) {
        input.transferTo(output);
    } finally {
        input.close();
    }
}
