#include "batch.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MIN_QUERIES_PER_THREAD = 256,
    /* Slices are long, since threads on neighbouring ones may both index the unit between them. */
    SLICES_PER_THREAD = 32,
};

typedef struct task {
    query asked;
    const frame_list *frames; /* of the worker that took it */
    size_t first;
    size_t count;
    bool met_failure;
} task;

typedef struct sort_key {
    uint64_t number;
    task *item;
} sort_key;

typedef struct task_queue {
    const symbolizer *lookup;
    sort_key *order;
    size_t count;
    size_t slice;
    atomic_size_t taken;
} task_queue;

typedef struct worker {
    task_queue *queue;
    frame_list frames;
} worker;

static void work(void *argument)
{
    worker *self = argument;
    task_queue *queue = self->queue;
    frame_list frames = {0};
    for (size_t start; (start = atomic_fetch_add(&queue->taken, queue->slice)) < queue->count;) {
        for (size_t i = start; i < start + queue->slice && i < queue->count; i++) {
            task *item = queue->order[i].item;
            frame_list before = frames;
            find_frames(queue->lookup, item->asked, &frames, NULL);
            *item = (task){item->asked, &self->frames, before.count, frames.count - before.count,
                           frames.failures > before.failures};
        }
    }
    self->frames = frames;
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = ((const sort_key *)left)->number, b = ((const sort_key *)right)->number;
    return (a > b) - (a < b);
}

static void run_workers(task_queue *queue, worker *workers, size_t count)
{
    qsort(queue->order, queue->count, sizeof *queue->order, compare_keys);
    queue->slice = queue->count / (count * SLICES_PER_THREAD) + 1;
    for (size_t i = 0; i < count; i++)
        workers[i].queue = queue;
    tool_run_workers(count, work, workers, sizeof *workers);
}

static bool print_answer(const batch_settings *settings, const task *item, tool_warnings *warnings)
{
    if (item->frames->out_of_memory)
        return false;
    if (item->met_failure) {
        /* Meeting it again here keeps the warnings in the order of the input. */
        frame_list again = {0};
        find_frames(&settings->lookup, item->asked, &again, warnings);
        free(again.items);
    }
    answer found = {address_as_asked(&settings->lookup, item->asked),
                    item->count > 0 ? item->frames->items + item->first : NULL, item->count};
    if (settings->json)
        return print_json(&found, &settings->style);
    print_text(&found, &settings->style);
    return true;
}

/* Answers are printed in another order than they were found in, so their text is far away. */
static void prefetch_answers(const task *next, const task *after_next)
{
    if (after_next->count > 0)
        __builtin_prefetch(&after_next->frames->items[after_next->first]);
    for (size_t i = 0; i < next->count; i++) {
        const found_frame *frame = &next->frames->items[next->first + i];
        __builtin_prefetch(frame->linkage_name ? frame->linkage_name : frame->function);
        __builtin_prefetch(frame->file);
    }
}

bool answer_batch(const batch_settings *settings, char **texts, size_t count,
                  tool_warnings *warnings)
{
    task *tasks = calloc(count, sizeof *tasks);
    task_queue queue = {
        .lookup = &settings->lookup, .order = calloc(count, sizeof(sort_key)), .count = count};
    worker workers[TOOL_MAX_WORKERS] = {0};
    size_t worker_count = count / MIN_QUERIES_PER_THREAD + 1;
    worker_count = worker_count < settings->jobs ? worker_count : settings->jobs;

    bool complete = tasks && queue.order;
    for (size_t i = 0; complete && i < count; i++) {
        tasks[i].asked = parse_query(&settings->lookup, texts[i], warnings);
        queue.order[i] = (sort_key){tasks[i].asked.number, &tasks[i]};
    }
    if (complete)
        run_workers(&queue, workers, worker_count);
    for (size_t i = 0; complete && i < count; i++) {
        if (i + 2 < count)
            prefetch_answers(&tasks[i + 1], &tasks[i + 2]);
        complete = print_answer(settings, &tasks[i], warnings);
    }

    for (size_t i = 0; i < worker_count; i++)
        free(workers[i].frames.items);
    free(queue.order);
    free(tasks);
    return complete;
}
