/* `enter` calls `middle`, which calls `leaf`, which faults at address 24. */
volatile int sink;

#ifdef LONGER
int added(int count)
{
    for (int i = 0; i < count; i++)
        sink += i * count;
    return sink;
}
#endif

#ifndef STEP
#define STEP 1 /* another value changes the code, and not its size */
#endif

int *volatile target = (int *)24;

__attribute__((noinline)) int leaf(int value)
{
    *target = value;
    return value + STEP;
}

__attribute__((noinline)) int middle(int value)
{
    return leaf(value * 2) + 1;
}

__attribute__((noinline)) int enter(int value)
{
    return middle(value) + 1;
}

#ifdef IN_CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
    sink = enter(1);
}
#endif
