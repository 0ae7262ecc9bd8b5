// clang-format off
/* For 32-bit x86 with no C library: dies with floats of each size in x87 registers. */
volatile float input = 1.1F;
volatile long double output;
int *volatile nowhere;

__attribute__((noipa)) void widened(long long pair)
{
    float small = input;
    double medium = input * 3.0;
    long double large = input / 3.0L;
    __asm__ volatile("movl $0, (%2)" : "+t"(small), "+u"(medium) : "r"(nowhere));
    output = small + medium + large + pair;
}

void start(void)
{
    __asm__ volatile(".cfi_undefined eip");
    widened(-(1LL << 40));
    for (;;) {}
}
