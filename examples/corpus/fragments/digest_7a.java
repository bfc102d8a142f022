public static String sha1Hex(byte[] input) throws NoSuchAlgorithmException {
    MessageDigest sha = MessageDigest.getInstance("SHA-1");
    String hex = new BigInteger(1, sha.digest(input)).toString(16);
    while (hex.length() < 40) {
        hex = "0" + hex;
    }
    return hex;
}
