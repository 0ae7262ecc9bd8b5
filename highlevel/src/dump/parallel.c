#include "dump/parallel.h"

#include <dwki/host.h>

enum {
    MAX_JOBS = 8,           /* more only wait for the sink, and their buffers add up */
    BATCH_INPUT = 48 << 10, /* DIEs grow about 20 times in print */
    WORKER_BUFFER = 3 << 20,
};

typedef struct team {
    dwki_dumper *output;
    const dwki_dump_work *work;
    dwki_lock lock;
    dwki_condition turn_passed;
    size_t unclaimed; /* the first item that no worker has */
    size_t turn;      /* the first item of the batch that may be written */
} team;

/* A worker, and the batch of consecutive items that it holds. */
struct dwki_dump_queue {
    team *team; /* NULL if there is one thread, which prints straight to the output */
    dwki_dumper *dumper;
    size_t begin;
    size_t next;
    size_t end;
    dwki_dumper own_dumper;
};

static void wait_for_turn(dwki_dump_queue *queue)
{
    team *shared = queue->team;
    dwki_lock_acquire(&shared->lock);
    while (shared->turn != queue->begin)
        dwki_condition_wait(&shared->turn_passed, &shared->lock);
    dwki_lock_release(&shared->lock);
}

dwki_dumper *dwki_dump_await_turn(dwki_dumper *dumper)
{
    if (!dumper->queue)
        return dumper;
    wait_for_turn(dumper->queue);
    return dumper->queue->team->output;
}

static bool write_in_turn(void *user, const char *chars, size_t size)
{
    dwki_dump_queue *queue = user;
    wait_for_turn(queue);
    dwki_text_send(&queue->team->output->text, chars, size);
    return !queue->team->output->text.failed;
}

static void report_in_turn(void *user, const dwk_error *error)
{
    dwki_dump_queue *queue = user;
    wait_for_turn(queue);
    dwki_dump_report(queue->team->output, error);
}

/* Where the batch that starts at `begin` ends. */
static size_t batch_end(const dwki_dump_work *work, size_t begin)
{
    size_t end = begin;
    for (uint64_t size = 0; end < work->count && size < BATCH_INPUT; end++)
        size += work->size_of(work->user, end);
    return end;
}

static void change_batch(dwki_dump_queue *queue)
{
    team *shared = queue->team;
    bool had_batch = queue->begin != queue->end;
    if (had_batch) {
        dwki_text_flush(&queue->dumper->text);
        wait_for_turn(queue);
    }
    dwki_lock_acquire(&shared->lock);
    if (had_batch) {
        if (shared->output->text.failed)
            shared->unclaimed = shared->work->count;
        shared->turn = queue->end;
        dwki_condition_wake_all(&shared->turn_passed);
    }
    queue->begin = queue->next = shared->unclaimed;
    queue->end = shared->unclaimed = batch_end(shared->work, shared->unclaimed);
    dwki_lock_release(&shared->lock);
}

bool dwki_dump_take(dwki_dump_queue *queue, size_t *index)
{
    if (queue->dumper->text.failed)
        queue->next = queue->end;
    if (queue->next == queue->end && queue->team)
        change_batch(queue);
    if (queue->next == queue->end)
        return false;
    *index = queue->next++;
    return true;
}

static void run_worker(void *user)
{
    dwki_dump_queue *queue = user;
    const dwki_dump_work *work = queue->team->work;
    work->print(work->user, queue->dumper, queue);
}

static bool prepare_worker(dwki_dump_queue *queue, team *shared)
{
    const dwk_context *context = shared->output->context;
    char *buffer = dwki_allocate_spare(dwki_context_memory(context), WORKER_BUFFER);
    dwk_dump_options options = shared->output->options;
    options.report = report_in_turn;
    options.user = queue;
    options.output_limit = UINT64_MAX;
    *queue = (dwki_dump_queue){.team = shared, .dumper = &queue->own_dumper};
    dwki_dump_begin(queue->dumper, context, &options, (dwk_sink){write_in_turn, queue}, buffer,
                    WORKER_BUFFER);
    queue->dumper->queue = queue;
    return buffer != NULL;
}

/* False if there is not the memory to start. A thread that cannot be had only costs time. */
static bool run_team(dwki_dumper *dumper, const dwki_dump_work *work, size_t jobs)
{
    team shared = {dumper, work, DWKI_LOCK_INIT, DWKI_CONDITION_INIT, 0, 0};
    dwki_dump_queue workers[MAX_JOBS];
    size_t prepared = 0;
    while (prepared < jobs && prepare_worker(&workers[prepared], &shared))
        prepared++;
    if (prepared == 0)
        return false;
    dwki_text_flush(&dumper->text);
    dwki_run_workers(prepared, run_worker, workers, sizeof *workers);
    while (prepared > 0)
        dwki_release(dwki_context_memory(dumper->context), workers[--prepared].dumper->text.buffer);
    dwki_condition_destroy(&shared.turn_passed);
    dwki_lock_destroy(&shared.lock);
    return true;
}

void dwki_dump_in_order(dwki_dumper *dumper, const dwki_dump_work *work)
{
    size_t jobs = dumper->options.jobs < MAX_JOBS ? dumper->options.jobs : MAX_JOBS;
    if (jobs > 1 && batch_end(work, 0) < work->count && run_team(dumper, work, jobs))
        return;
    dwki_dump_queue all = {.dumper = dumper, .end = work->count};
    work->print(work->user, dumper, &all);
}
