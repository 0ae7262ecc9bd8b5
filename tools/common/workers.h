/* The commands' threads. Where one cannot be started, that only costs time. */
#ifndef TOOL_WORKERS_H
#define TOOL_WORKERS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TOOL_MAX_WORKERS = 64,
};

/* How many processors this process may run on: at least 1. */
uint32_t tool_processor_count(void);

/* Starts zeroed. */
typedef struct tool_worker {
    pthread_t thread;
    bool started;
    void (*work)(void *state);
    void *state;
} tool_worker;

/* Calls `work` on a new thread, or not at all if none can be had. */
void tool_worker_start(tool_worker *worker, void (*work)(void *state), void *state);

/* Waits for it, if it was started. */
void tool_worker_join(tool_worker *worker);

/* Calls `work` on up to `count` threads at once, and waits for them all. Worker `i` is given
 * `states + i * stride`. Only worker 0 is sure to run, so they share a queue of tasks. */
void tool_run_workers(size_t count, void (*work)(void *state), void *states, size_t stride);

#endif
