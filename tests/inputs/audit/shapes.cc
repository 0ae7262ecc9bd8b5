// What makes true debug information look false: shared slots, clones, thunks and rewritten calls.
struct Pair {
    long first, second;
};
struct Left {
    virtual long left();
    long pad = 1;
};
struct Right {
    virtual long right(long);
};
struct Both : Left, virtual Right {
    Both(long);
    long right(long) override;
    long operator+(long n) const;
};

[[noreturn, gnu::weak]] void fail(const char *);
[[gnu::weak]] long outside(long);
[[gnu::weak]] void fill(void *);
thread_local long per_thread;

__attribute__((noinline)) static long spares_registers(long n)
{
    return n * 3;
}

__attribute__((noinline)) static long cloned(const Pair *pair, long unused, long constant)
{
    return outside(pair->second) + constant;
}

__attribute__((noinline)) Both::Both(long n)
{
    pad = outside(n);
}

__attribute__((noinline)) long Both::operator+(long n) const
{
    return pad + n;
}

long Both::right(long n)
{
    return *this + spares_registers(n) + n;
}

long shares_slots(int which, Pair pair)
{
    union {
        long whole;
        char bytes[8];
    };
    whole = which;
    auto [first, second] = pair;
    if (which) {
        char one[64];
        fill(one);
    } else {
        char other[64];
        fill(other);
    }
    return bytes[1] + first + second + cloned(&pair, whole, 7);
}

long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j, ...)
{
    char sized[a];
    fill(sized);
    return a + b + c + d + e + f + g + h + i + long(j);
}

long branches(long n, long (*callback)(long))
{
    switch (n) {
    case 0: fail("zero");
    case 1: return callback(n) + n;
    case 2: per_thread += n; return per_thread;
    case 3: return outside(n);
    case 4: return Both(n) + n;
    case 5: try { return outside(n) * n; } catch (long thrown) { return thrown + n; }
    default: return callback(n);
    }
}

int main(int count, char **)
{
    return int(branches(count, spares_registers));
}

long realigned(long n)
{
    alignas(64) long block[16];
    long beside = n;
    fill(block);
    fill(&beside);
    return block[n] + beside;
}

long Left::left()
{
    return pad;
}

long Right::right(long n)
{
    return n;
}
