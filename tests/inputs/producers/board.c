/* Firmware that uses libgcc's assembly for division and floating point, and has unused code. */
volatile long long ticks;
volatile double scale;

struct sample {
    unsigned char channel : 3;
    long value;
    struct sample *next;
    void (*done)(struct sample *);
} samples[4];

long never_called(long a, long b)
{
    return a / b + (long)ticks;
}

static long average(const struct sample *first)
{
    long sum = 0, count = 0;
    for (const struct sample *at = first; at; at = at->next, count++)
        sum += at->value;
    return count ? sum / count : 0;
}

int main(void)
{
    for (int i = 0; i < 4; i++) {
        samples[i].value = (long)(scale * (double)ticks / (i + 1));
        if (samples[i].done)
            samples[i].done(&samples[i]);
    }
    return (int)average(samples);
}
