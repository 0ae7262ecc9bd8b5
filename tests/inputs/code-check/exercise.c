/* Runs the functions of frames.c and realigned.c or scalable.c, with no C library. Each is weak, so
 * that only those which are linked in are run. */
#define WEAK __attribute__((weak))
WEAK long one_call(long), keeps_registers(long, long, long, long, long), tail_call(long);
WEAK long shrink_wrapped(long *, long), stack_arguments(long), large_frame(long);
WEAK long variable_frame(long), aligned_frame(long), variadic(int, ...);
WEAK long jump_table(int, long, long), may_give_up(long, long);
WEAK long aligned_and_variable(long), aligned_in_a_loop(long, long, long, long, long, long, long);
WEAK long pushes_arguments(long, long), switches(int, long);
WEAK long one_vector(long), vectors_and_bytes(long, long);
WEAK void exercise_library(void);

static volatile long counter = 1000;

/* No two results are alike, so that a wrong rule is not right by chance. */
__attribute__((noinline)) long use(void *unused)
{
    (void)unused;
    return counter += 17;
}

long use_two(void *first, void *second)
{
    return use(first) + use(second);
}

long many(long first)
{
    return use(&first);
}

double measure(double value)
{
    return value;
}

_Noreturn void give_up(long unused)
{
    (void)unused;
    __builtin_trap();
}

void exercise(void)
{
    long value = 3;
    if (one_call) {
        counter += one_call(5) + keeps_registers(2, 3, 4, 5, 6) + tail_call(1) + tail_call(1 << 30);
        counter += shrink_wrapped(0, 7) + shrink_wrapped(&value, 8) + stack_arguments(9);
        counter += large_frame(10) + variable_frame(3) + aligned_frame(11) + variadic(1, 2);
        for (int kind = 0; kind < 9; kind++)
            counter += kind == 3 ? may_give_up(1, 1) : jump_table(kind, 12, 2);
    }
    if (switches) {
        counter += aligned_and_variable(40) + aligned_in_a_loop(3, 2, 3, 4, 5, 6, 7);
        counter += pushes_arguments(-1, 1) + pushes_arguments(1, 24);
        for (int kind = 0; kind < 7; kind++)
            counter += switches(kind, 20);
    }
    if (one_vector)
        counter += one_vector(1) + vectors_and_bytes(-1, 2) + vectors_and_bytes(3, 4);
    if (exercise_library)
        exercise_library();
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void)
{
    void (*volatile start)(void) = exercise;
    start();
    __builtin_trap();
}
