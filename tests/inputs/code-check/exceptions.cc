// Landing pads, cold parts and calls that do not return.
struct Guard {
    Guard(int);
    ~Guard();
    long value;
};
long work(long, long, long, long, long, long, long, long, long, long);
[[noreturn]] void give_up(const char *);

long cleans_up(long a, long b)
{
    Guard first(1);
    if (a > b) {
        Guard second(2);
        b += work(a, b, 3, 4, 5, 6, 7, 8, second.value, first.value);
    }
    return a * b;
}

long catches(long a)
{
    try {
        for (long i = 0; i < a; i++)
            a -= cleans_up(a, i);
    } catch (int code) {
        return code + a;
    } catch (...) {
        if (a < 0)
            give_up("negative");
        throw;
    }
    return a;
}

long throws(long a)
{
    if (a == 0)
        return 1;
    Guard guard(3);
    if (__builtin_expect(catches(a) < guard.value, 0))
        throw 7;
    return a + guard.value;
}

long twice(long a) noexcept
{
    return throws(a) + throws(a + 1);
}
