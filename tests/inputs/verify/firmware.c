/* Used and unused functions side by side, with no runtime. */
volatile int sink;
static inline int mix(int a, int b)
{
    for (int i = 0; i < b; i++)
        a = a * 3 + sink;
    return a;
}
int unused_one(int n)
{
    int total = 0;
    for (int i = 0; i < n; i++) {
        int part = mix(i, n);
        total += part;
        sink = total;
    }
    return total;
}
__attribute__((noinline)) int used(int n)
{
    return mix(n, 3);
}
int unused_two(int n)
{
    return used(n) + mix(n, sink);
}
void reset(void)
{
    sink = used(sink);
}
__attribute__((noinline)) int later(int n)
{
    return mix(n, n) + 1;
}
void start(void)
{
    reset();
    sink = later(sink);
}
