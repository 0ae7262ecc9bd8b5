/* Frames that GCC realigns through a saved stack pointer, and so describes with expressions. */
long use_two(void *, void *);
long many(long, long, long, long, long, long, long, long, void *);

long aligned_and_variable(long count)
{
    _Alignas(64) char fixed[64];
    char variable[count];
    return use_two(fixed, variable) + count;
}

long aligned_in_a_loop(long a, long b, long c, long d, long e, long f, long on_stack)
{
    _Alignas(32) char fixed[96];
    long sum = 0;
    for (long i = 1; i < a; i++) {
        char variable[i];
        sum += use_two(fixed, variable) * b + use_two(variable, fixed) * c + (i ^ d) * e + f;
    }
    return sum + on_stack;
}

long pushes_arguments(long a, long b)
{
    _Alignas(128) char fixed[128];
    if (a < 0)
        return b;
    return many(a, b, 3, 4, 5, 6, 7, 8, fixed) + use_two(__builtin_alloca((unsigned long)b), 0) + a;
}

long switches(int kind, long count)
{
    _Alignas(64) char fixed[64];
    char variable[count];
    switch (kind) {
    case 0: return use_two(fixed, variable) + count;
    case 1: return use_two(variable, fixed) * count;
    case 2: return use_two(fixed, fixed) - count;
    case 3: return use_two(0, variable) ^ count;
    case 4: return use_two(fixed, 0) | count;
    case 5: return use_two(variable, variable) & count;
    default: return 0;
    }
}
