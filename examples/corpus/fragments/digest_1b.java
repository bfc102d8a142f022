static String sha512(String message) throws NoSuchAlgorithmException {
    MessageDigest digest = MessageDigest.getInstance("SHA-512");
    byte[] bytes = digest.digest(message.getBytes(StandardCharsets.UTF_8));
    StringBuilder result = new StringBuilder();
    for (byte octet : bytes) {
        result.append(String.format("%02x", octet));
    }
    return result.toString();
}
