/* A function for each shape of frame that compilers build. */
long use(void *);
long many(long, long, long, long, long, long, long, long, long, long, long);
double measure(double);
_Noreturn void give_up(long);

long leaf(long a, long b)
{
    return a * b + 1;
}

long one_call(long a)
{
    return use(&a) + 1;
}

long keeps_registers(long a, long b, long c, long d, long e)
{
    long sum = 0;
    for (long i = 0; i < a; i++)
        sum += use(0) * b + use(0) * c + (i ^ d) * e;
    return sum;
}

double keeps_floats(double a, double b, double c)
{
    return measure(a) * b + measure(b) * c + measure(c) * a;
}

long shrink_wrapped(long *a, long b)
{
    if (!a)
        return b;
    return use(a) + b;
}

long tail_call(long a)
{
    long b = use(0);
    return a > b ? one_call(a + b) : use((void *)b);
}

long stack_arguments(long a)
{
    return many(a, 2, 3, 4, 5, 6, 7, 8, 9, 10, a) + a;
}

long large_frame(long a)
{
    char buffer[5000];
    return use(buffer) + a;
}

long huge_frame(long a)
{
    char buffer[20000000];
    return use(buffer) + a;
}

long variable_frame(long a)
{
    long sum = 0;
    for (long i = 1; i < a; i++) {
        char buffer[i];
        sum += use(buffer);
    }
    return sum;
}

long aligned_frame(long a)
{
    _Alignas(128) char buffer[256];
    return use(buffer) + a;
}

long variadic(int count, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    long result = use(&arguments);
    __builtin_va_end(arguments);
    return result + count;
}

long jump_table(int kind, long a, long b)
{
    a += use(0);
    switch (kind) {
    case 0: return use(&a) + b;
    case 1: return one_call(b) * a;
    case 2: return leaf(a, b);
    case 3: give_up(a);
    case 4: return many(a, b, 3, 4, 5, 6, 7, 8, 9, 10, 11) - b;
    case 5: return a << b;
    case 6: return tail_call(a) ^ b;
    case 7: return large_frame(b) | a;
    default: return 0;
    }
}

long may_give_up(long a, long b)
{
    if (a < 0)
        give_up(a);
    if (b == 0)
        return a;
    if (use(&a) < b)
        give_up(b);
    return a + b;
}
