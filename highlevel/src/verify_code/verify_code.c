/* dwk_verify_code: the runner's job for machine code. */
#include "runner/runner.h"
#include "verify_code/checks.h"

#include <dwarf/highlevel/verify_code.h>

/* Small functions are checked together, up to about this many bytes. */
#define TASK_BYTES ((uint64_t)64 * 1024)

typedef struct code_job {
    dwki_code_program program;
    dwki_verdicts *verdicts; /* for each task before the one that reports them */
    size_t verdicts_count;
    atomic_size_t functions, instructions, checked;
} code_job;

static dwk_status check_function(dwki_verifier *v, code_job *job, dwki_code_function *f,
                                 const dwki_code_extent *extent)
{
    DWKI_TRY(dwki_function_decode(f, extent, NULL));
    job->functions++;
    job->instructions += (size_t)f->instruction_count;
    if (!extent->record) {
        dwki_check_missing_fde(v, f);
        return DWK_OK;
    }
    const dwk_cie *cie = extent->record->cie;
    if (!cie->initial_row || (cie->flags & DWK_CIE_SIGNAL_FRAME) || f->unconventional)
        return DWK_OK;
    DWKI_TRY(dwki_function_prepare(f, NULL));
    DWKI_TRY(dwki_flow_settle(f, NULL));
    if (!f->settled)
        return DWK_OK;
    dwki_verdict verdict;
    dwki_compare_rows(f, &verdict);
    job->checked += (size_t)verdict.checked;
    return dwki_verdicts_add(&job->verdicts[v->task - v->run->tasks.items], v->memory, &verdict);
}

static void check_functions(dwki_verifier *v)
{
    code_job *job = v->task->subject;
    dwki_code_function f;
    dwk_status status = dwki_function_init(&f, &job->program, NULL);
    for (size_t i = v->task->first; i < v->task->end && status >= 0 && !v->stopped; i++)
        status = check_function(v, job, &f, &job->program.extents.items[i]);
    if (status < 0)
        dwki_verify_out_of_memory(v);
    dwki_function_release(&f);
}

static void report_verdicts(dwki_verifier *v)
{
    const code_job *job = v->task->subject;
    if (dwki_verdicts_report(v, &job->program, job->verdicts, job->verdicts_count) != DWK_OK)
        dwki_verify_out_of_memory(v);
}

static dwk_status add_functions(dwki_run *run, size_t first, size_t end, dwk_error *error)
{
    code_job *job = run->job.subject;
    dwki_task task = {check_functions, run->job.context, job, .first = first, .end = first};
    while (task.end < end) {
        dwk_range range = job->program.extents.items[task.end++].range;
        task.weight += range.end - range.begin < TASK_BYTES ? range.end - range.begin : TASK_BYTES;
        if (task.weight >= TASK_BYTES || task.end == end) {
            DWKI_TRY(dwki_run_add_task(run, task, error));
            task.first = task.end;
            task.weight = 0;
        }
    }
    return DWK_OK;
}

static dwk_status plan(dwki_run *run, dwk_error *error)
{
    code_job *job = run->job.subject;
    const dwki_code_program *program = &job->program;
    DWKI_TRY(dwki_program_open(&job->program, run->job.context, run->job.memory, error));
    if (program->fdes.count == 0)
        return DWK_OK;
    DWKI_TRY(add_functions(run, 0, program->described_count, error));
    job->verdicts = dwki_allocate(run->job.memory, run->tasks.count, sizeof *job->verdicts, error);
    if (!job->verdicts)
        return DWK_E_NO_MEMORY;
    job->verdicts_count = run->tasks.count;
    dwki_task report = {report_verdicts, run->job.context, job, .weight = 1,
                        .after_the_rest = true};
    DWKI_TRY(dwki_run_add_task(run, report, error));
    return add_functions(run, program->described_count, program->extents.count, error);
}

dwk_status dwk_verify_code(const dwk_context *context, const dwk_verify_code_options *options,
                           dwk_verify_code_summary *summary, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_verify_code_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwki_memory memory;
    dwki_memory_init(&memory, known.allocator, known.memory_limit);

    code_job job = {0};
    dwk_verify_summary found;
    dwk_status status = dwki_run_job(&(dwki_job){context, &memory, &job, .plan = plan},
                                     known.verify, &found, error);
    if (summary)
        *summary = (dwk_verify_code_summary){.warnings = found.warnings,
                                             .notes = found.notes,
                                             .functions = job.functions,
                                             .instructions = job.instructions,
                                             .checked = job.checked};
    for (size_t i = 0; i < job.verdicts_count; i++)
        dwki_verdicts_release(&job.verdicts[i], &memory);
    dwki_release(&memory, job.verdicts);
    dwki_program_close(&job.program);
    return status;
}
