static String md5Hex(String message) throws NoSuchAlgorithmException {
    StringBuilder hex = new StringBuilder(32);
    for (byte octet : MessageDigest.getInstance("MD5").digest(message.getBytes())) {
        hex.append(Character.forDigit((octet >> 4) & 15, 16));
        hex.append(Character.forDigit(octet & 15, 16));
    }
    return hex.toString();
}
