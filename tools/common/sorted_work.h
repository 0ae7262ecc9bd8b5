/* Look-ups that are at hand together. They are made in rising order of address, which keeps each
 * unit's data in the processor's cache, and by several threads if there are many. */
#ifndef TOOL_SORTED_WORK_H
#define TOOL_SORTED_WORK_H

#include "workers.h"

typedef struct tool_task {
    uint64_t address;
    void *item;
} tool_task;

/* Is given some tasks at a time. `worker` is below `jobs`, and stands for the calling thread. */
typedef void tool_task_runner(void *user, size_t worker, const tool_task *tasks, size_t count);

/* Sorts the tasks, and runs each once. `jobs` is from 1 to TOOL_MAX_WORKERS. */
void tool_run_sorted(tool_task *tasks, size_t count, unsigned jobs, tool_task_runner *run,
                     void *user);

/* A number of threads that tool_run_sorted takes, or 0 if the text is no positive number. NULL
 * gives the default: one for each processor. */
unsigned tool_parse_jobs(const char *text);

#endif
