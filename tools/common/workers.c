#include "workers.h"

#include <sched.h>

uint32_t tool_processor_count(void)
{
    cpu_set_t processors;
    bool known = sched_getaffinity(0, sizeof processors, &processors) == 0;
    return known ? (uint32_t)CPU_COUNT(&processors) : 1;
}

static void *run_worker(void *argument)
{
    const tool_worker *worker = argument;
    worker->work(worker->state);
    return NULL;
}

void tool_worker_start(tool_worker *worker, void (*work)(void *state), void *state)
{
    *worker = (tool_worker){.work = work, .state = state};
    worker->started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
}

void tool_worker_join(tool_worker *worker)
{
    if (worker->started)
        pthread_join(worker->thread, NULL);
    worker->started = false;
}

void tool_run_workers(size_t count, void (*work)(void *state), void *states, size_t stride)
{
    tool_worker workers[TOOL_MAX_WORKERS];
    count = count < TOOL_MAX_WORKERS ? count : TOOL_MAX_WORKERS;
    for (size_t i = 1; i < count; i++)
        tool_worker_start(&workers[i], work, (char *)states + i * stride);
    work(states);
    for (size_t i = 1; i < count; i++)
        tool_worker_join(&workers[i]);
}
