static void sortByGaps(int[] items) {
    for (int stride = items.length / 2; stride > 0; stride /= 2) {
        for (int i = stride; i < items.length; i++) {
            int held = items[i];
            int j = i;
            for (; j >= stride && items[j - stride] > held; j -= stride) {
                items[j] = items[j - stride];
            }
            items[j] = held;
        }
    }
}
