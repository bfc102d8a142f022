static String fingerprint(byte[] message, String algorithm) throws Exception {
    Objects.requireNonNull(message);
    Objects.requireNonNull(algorithm);
    byte[] hash = MessageDigest.getInstance(algorithm).digest(message);
    return HexFormat.of().formatHex(hash);
}
