static boolean backUp(Path source, Path target) {
    if (!Files.isRegularFile(source)) {
        return false;
    }
    try {
        Files.createDirectories(target.toAbsolutePath().getParent());
        byte[] content = Files.readAllBytes(source);
        Files.write(target, content);
        return true;
    } catch (IOException e) {
        System.err.println(e.getMessage());
        return false;
    }
}
