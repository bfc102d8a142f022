static String hashText(String text) throws Exception {
    MessageDigest sha = MessageDigest.getInstance("SHA-1");
    sha.update(text.getBytes("UTF-8"));
    byte[] bytes = sha.digest();
    assert bytes.length == 20;
    String result = "";
    for (int i = 0; i < bytes.length; i++) {
        String hex = Integer.toHexString(bytes[i] & 0xff);
        if (hex.length() == 1) {
            result += "0";
        }
        result += hex;
    }
    return result;
}
