/* A warm backtrace of 40 frames, by dwarfkit and by libunwind. FILE is not used. */
#include "../harness.h"

#include <dwarf/highlevel/backtrace.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum {
    DEPTH = 36,
    CAPACITY = 64,
    REPEATS = 200000,
};

static dwk_backtrace *backtrace;

static __attribute__((noinline)) int descend(bench_job *job, int depth)
{
    volatile int kept = depth; /* so that the call below is no tail call */
    if (depth > 0)
        return descend(job, depth - 1) + kept;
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
    job->checksum = job->checksum / REPEATS - (uintptr_t)descend;
    return kept;
}

static void run(bench_job *job)
{
    descend(job, DEPTH);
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
