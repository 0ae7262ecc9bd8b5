// clang-format off
int early = 1;
int late = 2;
#ifdef THREADS
__thread int per_thread[2] = {3, 4};
__thread int per_thread_too = 5;
#endif
static inline __attribute__((always_inline)) void store(volatile int *to, int value)
{
    *to = value;
}

__attribute__((noinline)) int first(volatile int *values)
{
    return values[0] + 7;
}

__attribute__((noinline)) int second(int seed)
{
    volatile int values[8];
    store(&values[0], seed);
    return first(values) + seed;
}

int third(int seed)
{
    volatile int values[40];
    values[0] = second(seed);
    return first(values) + seed;
}
