/* dwk_verify: the runner's job for debug and unwind information. */
#include "verify/run.h"

static void work_with_caches(void *argument)
{
    dwki_run *run = argument;
    dwki_worker worker = {.arena = {.memory = run->job.memory}};
    dwki_run_work(run, &worker);
    dwki_release(run->job.memory, worker.plans.slots);
    dwki_arena_release(&worker.arena);
}

dwk_status dwk_verify(const dwk_context *context, const dwk_verify_options *options,
                      dwk_verify_summary *summary, dwk_error *error)
{
    dwki_job job = {.context = context,
                    .memory = dwki_context_memory(context),
                    .plan = dwki_run_plan,
                    .thread = work_with_caches};
    return dwki_run_job(&job, options, summary, error);
}
