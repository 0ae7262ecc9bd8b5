/* The file of x86-64 stack samples that bench-record writes, and the programs that unwind it read.
 *
 * It holds a `sample_file_head`, then each sample's `sample_head` and stack. To save disk, the
 * outer part of a stack is left out as far as the sample before has the same bytes. In memory each
 * sample has a whole copy of its own, as in perf's buffer. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include "harness.h"

#include <stdbool.h>

enum {
    SAMPLE_MAX_MAPPINGS = 64,
    SAMPLE_MAX_STACK = 65528, /* the most that perf copies */
    SAMPLE_MAX_FRAMES = SAMPLE_MAX_STACK / 8 + 1,
    /* By DWARF number. */
    SAMPLE_SP = 7,
    SAMPLE_PC = 16,
    SAMPLE_REGISTERS,
};

/* An executable line of /proc/PID/maps. */
typedef struct sample_mapping {
    uint64_t begin;
    uint64_t end;
    uint64_t file_offset;
    char path[1024];
} sample_mapping;

typedef struct sample_file_head {
    uint64_t sample_count;
    uint64_t stack_bytes; /* of all samples, with nothing left out */
    uint64_t mapping_count;
    sample_mapping mappings[SAMPLE_MAX_MAPPINGS];
} sample_file_head;

typedef struct sample_head {
    uint64_t registers[SAMPLE_REGISTERS];
    uint32_t stack_size; /* from the stack pointer up */
    uint32_t left_out;
} sample_head;

typedef struct stack_sample {
    sample_head head;
    const uint8_t *stack;
} stack_sample;

typedef struct sample_set {
    sample_file_head head;
    stack_sample *samples;
    uint8_t *stacks;
} sample_set;

static inline void samples_load(const char *path, sample_set *set)
{
    FILE *file = fopen(path, "rb");
    if (!file || fread(&set->head, sizeof set->head, 1, file) != 1 ||
        set->head.mapping_count - 1 >= SAMPLE_MAX_MAPPINGS)
        bench_fail("cannot read the file of samples");
    for (size_t i = 0; i < set->head.mapping_count; i++)
        set->head.mappings[i].path[sizeof set->head.mappings[i].path - 1] = '\0';
    set->samples = calloc((size_t)set->head.sample_count, sizeof *set->samples);
    set->stacks = malloc((size_t)set->head.stack_bytes);
    if (!set->samples || !set->stacks)
        bench_fail("out of memory");
    size_t used = 0;
    for (size_t i = 0; i < set->head.sample_count; i++) {
        sample_head *head = &set->samples[i].head;
        uint8_t *stack = set->stacks + used;
        if (fread(head, sizeof *head, 1, file) != 1 || head->left_out > head->stack_size ||
            head->left_out > used || head->stack_size > (size_t)set->head.stack_bytes - used)
            bench_fail("a sample is damaged");
        size_t stored = head->stack_size - head->left_out;
        if (fread(stack, 1, stored, file) != stored)
            bench_fail("a sample is cut short");
        memcpy(stack + stored, stack - head->left_out, head->left_out);
        set->samples[i].stack = stack;
        used += head->stack_size;
    }
    fclose(file);
}

/* A word of the copied stack, for the peers' callbacks. */
static inline bool sample_read_word(const stack_sample *sample, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - sample->head.registers[SAMPLE_SP];
    if (offset >= sample->head.stack_size || sample->head.stack_size - offset < sizeof *word)
        return false;
    memcpy(word, sample->stack + offset, sizeof *word);
    return true;
}

/* As bench_main, but FILE is loaded into `set` before the clock starts. */
static inline int samples_main(int argc, char **argv, const bench_workload *workloads,
                               sample_set *set)
{
    if (argc == 3)
        samples_load(argv[2], set);
    int status = bench_main(argc == 3 ? argc : 1, argv, workloads);
    free(set->samples);
    free(set->stacks);
    return status;
}

#endif
