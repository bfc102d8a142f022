public static String md5Hex(byte[] message) throws NoSuchAlgorithmException {
    MessageDigest md = MessageDigest.getInstance("MD5");
    String result = new BigInteger(1, md.digest(message)).toString(16);
    while (result.length() < 32) {
        result = "0" + result;
    }
    return result;
}
