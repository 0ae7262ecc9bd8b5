/* A warm backtrace of 40 frames, by dwarfkit and by libunwind. FILE is not used. */
#include "../harness.h"

#include <dwarf/highlevel/backtrace.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum {
    CAPACITY = 64,
    REPEATS = 200000,
};

static dwk_backtrace *backtrace;

static __attribute__((noinline)) int capture(bench_job *job)
{
    for (int i = 0; i < REPEATS; i++) {
        union {
            uintptr_t numbers[CAPACITY];
            void *pointers[CAPACITY];
        } trace;
        size_t count = backtrace
                           ? dwk_backtrace_capture(backtrace, NULL, trace.numbers, CAPACITY, NULL)
                           : (size_t)unw_backtrace(trace.pointers, CAPACITY);
        job->count += count;
        job->checksum += trace.numbers[count - 1];
    }
    job->checksum = job->checksum / REPEATS - (uintptr_t)capture;
    return 0;
}

/* Each frame is another function's. Using `kept` after the call makes that no tail call. */
#define FRAME(name, callee)                                                                        \
    static __attribute__((noinline)) int name(bench_job *job)                                      \
    {                                                                                              \
        volatile int kept = 1;                                                                     \
        return callee(job) + kept;                                                                 \
    }
#define FRAMES_3(name, callee) FRAME(name##a, callee) FRAME(name##b, name##a) FRAME(name, name##b)
#define FRAMES_9(name, callee)                                                                     \
    FRAMES_3(name##c, callee) FRAMES_3(name##d, name##c) FRAMES_3(name, name##d)

FRAMES_9(fourth, capture)
FRAMES_9(third, fourth)
FRAMES_9(second, third)
FRAMES_9(first, second)

static void run(bench_job *job)
{
    first(job);
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {{"dwarfkit", run}, {"libunwind", run}, {NULL, NULL}};
    dwk_error error;
    if (argc > 1 && strcmp(argv[1], "dwarfkit") == 0 &&
        dwk_backtrace_open(NULL, &backtrace, &error) != DWK_OK)
        bench_fail(error.what);
    return bench_main(argc, argv, workloads);
}
