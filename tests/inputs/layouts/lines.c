// clang-format off
static inline __attribute__((always_inline)) int twice(int value)
{
    return value * 2; /* line 4 */
}

int first(int count)
{
    int total = 0;
    /* Line 10 has no code. */
    for (int i = 0; i < count; i++) {
        int step = twice(i); /* line 12 */
        total += step;
    }
    return total;
}

int second(int value)
{
    return twice(value) + twice(value + 1); /* line 20 */
}
