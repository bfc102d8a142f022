static boolean backUp(Path source, Path target) {
    try {
        byte[] content = Files.readAllBytes(source);
        Files.write(target, content);
        return true;
    } catch (IOException e) {
        return false;
    }
}
