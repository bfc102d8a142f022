static void copyFile(File source, File target) throws IOException {
    InputStream in = new FileInputStream(source);
    OutputStream out = new FileOutputStream(target);
    byte[] buffer = new byte[4096];
    int count;
    while ((count = in.read(buffer)) != -1) {
        out.write(buffer, 0, count);
    }
    in.close();
    out.flush();
    out.close();
}
