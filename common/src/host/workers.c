#include <dwki/host.h>

typedef struct host_worker {
    pthread_t thread;
    void (*work)(void *state);
    void *state;
} host_worker;

static void *run_worker(void *argument)
{
    const host_worker *worker = argument;
    worker->work(worker->state);
    return NULL;
}

void dwki_run_workers(size_t count, void (*work)(void *state), void *states, size_t stride)
{
    host_worker workers[DWKI_MAX_WORKERS];
    size_t running = 1;
    for (; running < count && running < DWKI_MAX_WORKERS; running++) {
        host_worker *worker = &workers[running];
        *worker = (host_worker){.work = work, .state = (char *)states + running * stride};
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0)
            break;
    }
    work(states);
    while (running > 1)
        pthread_join(workers[--running].thread, NULL);
}
