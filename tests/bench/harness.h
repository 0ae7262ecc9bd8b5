/* The command line, clock and output that dwarf-bench and its peers share. C and C++. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct bench_job {
    const char *path;
    uint64_t *addresses;
    size_t address_count;
    uint64_t count;
    uint64_t checksum;
} bench_job;

/* Opens the file and does the work, all of which is timed. */
typedef struct bench_workload {
    const char *name;
    void (*run)(bench_job *job);
} bench_workload;

__attribute__((noreturn)) static inline void bench_fail(const char *what)
{
    fprintf(stderr, "error: %s\n", what);
    exit(2);
}

static inline double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* One hex address a line. */
static inline void bench_read_addresses(const char *path, bench_job *job)
{
    FILE *file = fopen(path, "r");
    if (!file)
        bench_fail("cannot open the address file");
    size_t capacity = 0;
    for (char line[64]; fgets(line, sizeof line, file);) {
        char *end;
        uint64_t address = strtoull(line, &end, 16);
        if (end[strspn(end, " \t\r\n")] != '\0')
            bench_fail("the address file has a line that is no hex address");
        if (end == line)
            continue;
        if (job->address_count == capacity) {
            capacity = capacity * 2 + 1024;
            void *grown = realloc(job->addresses, capacity * sizeof address);
            if (!grown)
                bench_fail("out of memory");
            job->addresses = (uint64_t *)grown;
        }
        job->addresses[job->address_count++] = address;
    }
    fclose(file);
}

/* `workloads` ends with a NULL name. */
static inline int bench_main(int argc, char **argv, const bench_workload *workloads)
{
    const bench_workload *chosen = workloads;
    while (chosen->name && (argc < 3 || argc > 4 || strcmp(chosen->name, argv[1]) != 0))
        chosen++;
    if (!chosen->name) {
        fprintf(stderr, "usage: %s WORKLOAD FILE [ADDRESS_FILE]\nworkloads:", argv[0]);
        for (; workloads->name; workloads++)
            fprintf(stderr, " %s", workloads->name);
        fputc('\n', stderr);
        return 2;
    }
    bench_job job = {argv[2], NULL, 0, 0, 0};
    if (argc == 4)
        bench_read_addresses(argv[3], &job);
    double start = bench_seconds();
    chosen->run(&job);
    double seconds = bench_seconds() - start;
    printf("n=%" PRIu64 " s=%" PRIu64 "\n%.6f s\n", job.count, job.checksum, seconds);
    free(job.addresses);
    return 0;
}

#endif
