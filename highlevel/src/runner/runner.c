/* Works through a run's tasks on any number of threads, and gives their findings in order. */
#include "runner/runner.h"

#include <string.h>

/* With this many findings held, a task that has another waits for its turn. */
#define MAX_HELD_FINDINGS 16384

static void stop(dwki_run *run, dwk_status status)
{
    if (run->status == DWK_OK)
        run->status = status;
    dwki_condition_wake_all(&run->turn_changed);
}

static bool is_limit(size_t check)
{
    return check == DWKI_CHECK_LIMIT_REACHED || check == DWKI_CHECK_EXPR_TOO_COMPLEX ||
           check == DWKI_CHECK_CFI_TOO_COMPLEX;
}

static void emit(dwki_run *run, const dwk_finding *finding)
{
    /* What could not be read for lack of memory would pass for a defect of the file. */
    if (dwki_watch_saw_refusal(run->watch))
        stop(run, DWK_E_NO_MEMORY);
    if (run->status != DWK_OK)
        return;
    run->summary.past_limits += is_limit(finding->check->index);
    if (!run->wanted[finding->check->index])
        return;
    run->summary.errors += finding->check->severity == DWK_SEVERITY_ERROR;
    run->summary.warnings += finding->check->severity == DWK_SEVERITY_WARNING;
    run->summary.notes += finding->check->severity == DWK_SEVERITY_NOTE;
    if (run->options.report && !run->options.report(run->options.user, finding))
        stop(run, DWK_END);
}

static void emit_held(dwki_run *run, dwki_task *task)
{
    while (task->first_held) {
        dwki_held_finding *held = task->first_held;
        task->first_held = held->next;
        emit(run, &held->finding);
        dwki_release(run->job.memory, held);
        run->held_count--;
    }
}

static void hold(dwki_run *run, dwki_task *task, const dwk_finding *finding)
{
    size_t size = strlen(finding->message) + 1;
    dwki_held_finding *held = dwki_allocate(run->job.memory, 1, sizeof *held + size, NULL);
    if (!held) {
        stop(run, DWK_E_NO_MEMORY);
        return;
    }
    held->finding = *finding;
    held->finding.message = memcpy(held->message, finding->message, size);
    *(task->first_held ? &task->last_held->next : &task->first_held) = held;
    task->last_held = held;
    run->held_count++;
}

void dwki_run_deliver(dwki_verifier *v, const dwk_finding *given)
{
    dwki_run *run = v->run;
    dwk_finding finding = *given;
    finding.context_ = v->context;
    size_t task = (size_t)(v->task - run->tasks.items);
    v->finding_count++;
    dwki_lock_acquire(&run->lock);
    while (run->status == DWK_OK && run->turn != task && run->held_count >= MAX_HELD_FINDINGS)
        dwki_condition_wait(&run->turn_changed, &run->lock);
    if (run->turn == task)
        emit(run, &finding);
    else if (run->status == DWK_OK)
        hold(run, &run->tasks.items[task], &finding);
    v->stopped = run->status != DWK_OK;
    dwki_lock_release(&run->lock);
}

void dwki_verify_out_of_memory(dwki_verifier *v)
{
    dwki_run *run = v->run;
    dwki_lock_acquire(&run->lock);
    stop(run, DWK_E_NO_MEMORY);
    dwki_lock_release(&run->lock);
    v->stopped = true;
}

static void end_task(dwki_run *run, dwki_task *task, const dwk_verify_summary *seen)
{
    dwk_verify_summary *total = &run->summary;
    total->sections |= seen->sections;
    total->units += seen->units;
    total->dies += seen->dies;
    total->expressions += seen->expressions;
    total->lists += seen->lists;
    total->line_rows += seen->line_rows;
    total->fdes += seen->fdes;
    total->lsdas += seen->lsdas;
    total->index_entries += seen->index_entries;
    total->sections_past_limits += seen->sections_past_limits;

    task->done = true;
    while (run->turn < run->tasks.count && run->tasks.items[run->turn].done) {
        if (++run->turn < run->tasks.count)
            emit_held(run, &run->tasks.items[run->turn]);
    }
    dwki_condition_wake_all(&run->turn_changed);

    run->done_weight += task->weight;
    if (run->options.progress && run->status == DWK_OK)
        run->options.progress(run->options.user, run->done_weight, run->total_weight);
}

void dwki_run_work(dwki_run *run, void *worker)
{
    dwki_lock_acquire(&run->lock);
    while (run->status == DWK_OK && run->next_task < run->tasks.count) {
        size_t index = run->next_task++;
        dwki_task *task = &run->tasks.items[index];
        while (run->status == DWK_OK && task->after_the_rest && run->turn != index)
            dwki_condition_wait(&run->turn_changed, &run->lock);
        if (run->status != DWK_OK)
            break;
        dwki_lock_release(&run->lock);

        dwki_verifier v = {.context = task->context,
                           .memory = run->job.memory,
                           .arena = {.memory = run->job.memory},
                           .enabled = run->enabled,
                           .run = run,
                           .task = task,
                           .worker = worker};
        task->work(&v);
        dwki_arena_release(&v.arena);

        dwki_lock_acquire(&run->lock);
        end_task(run, task, &v.summary);
    }
    dwki_lock_release(&run->lock);
}

dwk_status dwki_run_add_task(dwki_run *run, dwki_task task, dwk_error *error)
{
    run->total_weight += task.weight;
    return DWKI_PUSH(run->job.memory, &run->tasks, error, task);
}

static dwk_status choose_checks(dwki_run *run, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_CHECK_COUNT; i++) {
        run->wanted[i] = dwk_check_by_index(i)->severity != DWK_SEVERITY_NOTE ||
                         (run->options.flags & DWK_VERIFY_NOTES);
    }
    for (size_t i = 0; i < run->options.disabled_count; i++) {
        const dwk_check *check = dwk_check_find(run->options.disabled[i]);
        if (!check) {
            dwki_fail(error, DWK_E_ARGUMENT, "no such check");
            if (error)
                error->detail = run->options.disabled[i];
            return DWK_E_ARGUMENT;
        }
        run->wanted[check->index] = false;
    }
    for (size_t i = 0; i < DWKI_CHECK_COUNT; i++)
        run->enabled[i] = run->wanted[i] || is_limit(i);
    return DWK_OK;
}

dwk_status dwki_run_job(const dwki_job *job, const dwk_verify_options *options,
                        dwk_verify_summary *summary, dwk_error *error)
{
    dwki_memory *memory = job->memory;
    dwki_run run = {.job = *job,
                    .watch = dwki_watch_begin(memory),
                    .arena = {.memory = memory},
                    .lock = DWKI_LOCK_INIT,
                    .turn_changed = DWKI_CONDITION_INIT};
    dwki_options_copy(&run.options, sizeof run.options, options);

    dwk_error failure;
    run.status = dwki_options_check(options, &failure);
    if (run.status == DWK_OK)
        run.status = choose_checks(&run, &failure);
    if (run.status == DWK_OK)
        run.status = job->plan(&run, &failure);
    if (run.status == DWK_OK) {
        size_t jobs = run.options.jobs < run.tasks.count ? run.options.jobs : run.tasks.count;
        dwki_run_workers(jobs, job->thread, &run, 0);
        dwki_fail(&failure, run.status, "out of memory");
        if (dwki_watch_saw_refusal(run.watch))
            run.status = dwki_watch_end(run.watch, DWK_OK, &failure);
    }

    /* After a stop, this only frees what was still held. */
    for (size_t i = 0; i < run.tasks.count; i++)
        emit_held(&run, &run.tasks.items[i]);
    dwki_release(memory, run.tasks.items);
    dwki_arena_release(&run.arena);
    dwki_condition_destroy(&run.turn_changed);
    dwki_lock_destroy(&run.lock);
    if (summary)
        *summary = run.summary;
    return run.status < 0 ? dwki_fail_again(error, &failure) : run.status;
}
