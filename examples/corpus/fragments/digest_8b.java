static String digestOf(String text) {
    StringBuffer result = new StringBuffer();
    try {
        MessageDigest md = MessageDigest.getInstance("SHA-256");
        md.reset();
        md.update(text.getBytes("UTF-8"));
        for (byte part : md.digest()) {
            result.append(Integer.toHexString(0x100 | (part & 0xff)).substring(1));
        }
    } catch (Exception e) {
        throw new RuntimeException(e);
    }
    return result.toString();
}
