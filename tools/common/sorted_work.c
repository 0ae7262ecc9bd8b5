#include "sorted_work.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MIN_TASKS_PER_THREAD = 256,
    /* Slices are long, since threads on neighbouring ones may both index the unit between them. */
    SLICES_PER_THREAD = 32,
};

typedef struct task_queue {
    const tool_task *tasks;
    size_t count;
    size_t slice;
    tool_task_runner *run;
    void *user;
    atomic_size_t taken;
    atomic_size_t workers;
} task_queue;

static void work(void *argument)
{
    task_queue *queue = argument;
    size_t worker = queue->workers++;
    for (size_t start; (start = atomic_fetch_add(&queue->taken, queue->slice)) < queue->count;) {
        size_t left = queue->count - start;
        queue->run(queue->user, worker, queue->tasks + start,
                   left < queue->slice ? left : queue->slice);
    }
}

/* One pass of a radix sort, by the byte at `shift`. */
static void distribute(const tool_task *from, tool_task *to, size_t count, unsigned shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].address >> shift & 255) + 1]++;
    for (size_t digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].address >> shift & 255]++] = from[i];
}

/* The order only saves time, so it is left as it is with no memory. qsort would
 * take a tenth of the whole. */
static void sort_tasks(tool_task *tasks, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= tasks[i].address ^ tasks[0].address;
    tool_task *spare = varying != 0 ? malloc(count * sizeof *spare) : NULL;
    for (unsigned shift = 0; spare && shift < 64; shift += 16) {
        if ((varying >> shift & 0xffff) == 0)
            continue;
        distribute(tasks, spare, count, shift);
        distribute(spare, tasks, count, shift + 8);
    }
    free(spare);
}

void tool_run_sorted(tool_task *tasks, size_t count, unsigned jobs, tool_task_runner *run,
                     void *user)
{
    size_t workers = count / MIN_TASKS_PER_THREAD + 1;
    workers = workers < jobs ? workers : jobs;
    sort_tasks(tasks, count);
    task_queue queue = {.tasks = tasks,
                        .count = count,
                        .slice = count / (workers * SLICES_PER_THREAD) + 1,
                        .run = run,
                        .user = user};
    tool_run_workers(workers, work, &queue, 0);
}

unsigned tool_parse_jobs(const char *text)
{
    char *end = NULL;
    long count = text ? strtol(text, &end, 10) : (long)tool_processor_count();
    if ((end && *end != '\0') || count < 1)
        return 0;
    return count > TOOL_MAX_WORKERS ? TOOL_MAX_WORKERS : (unsigned)count;
}
