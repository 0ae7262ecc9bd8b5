#include "batch.h"

#include "common/sorted_work.h"

#include <stdlib.h>

typedef struct task {
    query asked;
    const frame_list *frames; /* of the worker that took it */
    size_t first;
    size_t count;
    bool met_failure;
} task;

typedef struct batch_work {
    const symbolizer *lookup;
    frame_list frames[TOOL_MAX_WORKERS];
} batch_work;

static void find_answers(void *user, size_t worker, const tool_task *tasks, size_t count)
{
    batch_work *work = user;
    frame_list frames = work->frames[worker];
    for (size_t i = 0; i < count; i++) {
        task *item = tasks[i].item;
        frame_list before = frames;
        find_frames(work->lookup, item->asked, &frames, NULL);
        *item = (task){item->asked, &work->frames[worker], before.count,
                       frames.count - before.count, frames.failures > before.failures};
    }
    work->frames[worker] = frames;
}

static bool print_answer(const batch_settings *settings, const task *item)
{
    if (item->frames->out_of_memory)
        return false;
    if (item->met_failure) {
        /* Meeting it again here keeps the warnings in the order of the input. */
        frame_list again = {0};
        find_frames(&settings->lookup, item->asked, &again, settings->parser.warnings);
        free(again.items);
    }
    answer found = {address_as_asked(&settings->lookup, item->asked),
                    item->count > 0 ? item->frames->items + item->first : NULL, item->count};
    if (settings->json)
        print_json(&found, &settings->style);
    else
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

bool answer_batch(void *user, char **texts, size_t count)
{
    batch_settings *settings = user;
    task *tasks = calloc(count, sizeof *tasks);
    tool_task *order = calloc(count, sizeof *order);
    batch_work work = {.lookup = &settings->lookup};

    bool complete = tasks && order;
    for (size_t i = 0; complete && i < count; i++) {
        tasks[i].asked = parse_query(&settings->parser, texts[i]);
        order[i] = (tool_task){tasks[i].asked.number, &tasks[i]};
    }
    if (complete)
        tool_run_sorted(order, count, settings->jobs, find_answers, &work);
    for (size_t i = 0; complete && i < count; i++) {
        if (i + 2 < count)
            prefetch_answers(&tasks[i + 1], &tasks[i + 2]);
        complete = print_answer(settings, &tasks[i]);
    }

    for (size_t i = 0; i < settings->jobs; i++)
        free(work.frames[i].items);
    free(order);
    free(tasks);
    return complete;
}
