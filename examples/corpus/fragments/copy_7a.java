public static void copyFile(String source, String target) throws IOException {
    FileChannel input = new FileInputStream(source).getChannel();
    FileChannel output = new FileOutputStream(target).getChannel();
    ByteBuffer buffer = ByteBuffer.allocate(1024);
    while (input.read(buffer) >= 0 || buffer.position() > 0) {
        buffer.flip();
        output.write(buffer);
        buffer.compact();
    }
    input.close();
    output.close();
}
