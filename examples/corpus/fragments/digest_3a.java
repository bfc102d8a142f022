static String fingerprint(byte[] message, String algorithm) throws Exception {
    byte[] hash = MessageDigest.getInstance(algorithm).digest(message);
    return HexFormat.of().formatHex(hash);
}
