/* A library with a thread-local variable. */
__attribute__((noinline)) void keep(int value, void (*next)(void))
{
    static __thread int kept;
    kept += value;
    next();
    kept++;
}
