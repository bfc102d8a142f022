static void sortInPlace(int[] items) {
    for (int i = 1; i < items.length; i++) {
        int held = items[i];
        int slot = i - 1;
        while (slot >= 0 && items[slot] > held) {
            items[slot + 1] = items[slot];
            slot--;
        }
        items[slot + 1] = held;
    }
}
