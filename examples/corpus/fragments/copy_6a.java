void saveCopy(File source, File target) throws IOException {
    FileInputStream in = new FileInputStream(source);
    try (FileOutputStream out = new FileOutputStream(target)) {
        in.transferTo(out);
    } finally {
        in.close();
    }
}
