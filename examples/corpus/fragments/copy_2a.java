public void copy(String from, String to) throws IOException {
    try (FileChannel in = new FileInputStream(from).getChannel();
        FileChannel out = new FileOutputStream(to).getChannel()) {
        long done = 0;
        while (done < in.size()) {
            done += in.transferTo(done, in.size() - done, out);
        }
    }
}
