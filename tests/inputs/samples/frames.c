/* A function for each common shape of frame. It is never run. */
#define KEPT __attribute__((noinline))

void (*volatile use)(void *);

KEPT int leaf(int n) { return n * 3; }
KEPT int small(int n) { char bytes[24]; use(bytes); return n + bytes[1]; }
KEPT int large(int n) { char bytes[40000]; use(bytes); return n + bytes[1]; }
KEPT int growing(int n) { use(__builtin_alloca(n)); return n; }

KEPT int realigned(int n)
{
    _Alignas(64) char bytes[64];
    use(bytes);
    use(__builtin_alloca(n));
    return bytes[1];
}

KEPT long busy(long a, long b, long c, long d, long e, long f)
{
    use(0);
    use(0);
    return ((a ^ b) + (c ^ d)) * (e ^ f) + small(a) + a + b + c + d + e + f;
}

int start(int n) { return leaf(n) + small(n) + large(n) + growing(n) + realigned(n); }
