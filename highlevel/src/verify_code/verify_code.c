/* dwk_verify_code: the runner's job for machine code. */
#include "runner/runner.h"
#include "verify/shortcuts.h"
#include "verify_code/checks.h"

#include <dwarf/highlevel/verify_code.h>

/* Small functions are checked together, up to about this many bytes. */
#define TASK_BYTES ((uint64_t)64 * 1024)

typedef struct code_job {
    const dwki_loose_code *loose; /* NULL if the code is in the context's file */
    dwki_code_program program;
    dwki_verdicts verdicts;
    atomic_size_t functions, instructions, checked;
} code_job;

static dwk_status check_function(dwki_verifier *v, code_job *job, dwki_code_function *f,
                                 const dwki_code_extent *extent)
{
    DWKI_TRY(dwki_function_decode(f, extent, NULL));
    DWKI_TRY(dwki_check_boundaries(v, f));
    uint64_t calls;
    DWKI_TRY(dwki_check_calls(v, f, &calls));
    DWKI_TRY(dwki_function_read_rules(f, NULL));
    dwki_verdict verdict;
    DWKI_TRY(dwki_check_rows(f, &verdict));
    if (!extent->entry)
        verdict.checked = calls;
    bool lacks_fde = !extent->entry && !extent->call_entry && job->program.fdes.count > 0 &&
                     dwki_check_missing_fde(v, f);
    job->functions++;
    job->instructions +=
        (size_t)(lacks_fde ? f->instruction_count : dwki_check_coverage(v, f, &verdict));
    job->checked += (size_t)verdict.checked;
    return dwki_verdicts_add(&job->verdicts, f, &verdict);
}

static void check_functions(dwki_verifier *v)
{
    code_job *job = v->task->subject;
    dwki_code_function *f = v->worker;
    f->lookup_budget = 0; /* what earlier tasks left depends on the threads */
    dwk_status status = DWK_OK;
    for (size_t i = v->task->first; i < v->task->end && status >= 0 && !v->stopped; i++)
        status = check_function(v, job, f, &job->program.extents.items[i]);
    if (status < 0)
        dwki_verify_out_of_memory(v);
}

static void report_verdicts(dwki_verifier *v)
{
    code_job *job = v->task->subject;
    if (dwki_verdicts_report(v, &job->verdicts) != DWK_OK)
        dwki_verify_out_of_memory(v);
}

static dwk_status add_tasks(dwki_run *run, code_job *job, dwk_error *error)
{
    size_t count = job->program.extents.count;
    dwki_task task = {.work = check_functions, .context = run->job.context, .subject = job};
    while (task.end < count) {
        dwk_range range = job->program.extents.items[task.end++].range;
        task.weight += range.end - range.begin < TASK_BYTES ? range.end - range.begin : TASK_BYTES;
        if (task.weight >= TASK_BYTES || task.end == count) {
            DWKI_TRY(dwki_run_add_task(run, task, error));
            task.first = task.end;
            task.weight = 0;
        }
    }
    task.work = report_verdicts;
    task.weight = 1;
    task.after_the_rest = true;
    return dwki_run_add_task(run, task, error);
}

static dwk_status plan(dwki_run *run, dwk_error *error)
{
    code_job *job = run->job.subject;
    dwki_code_program *program = &job->program;
    DWKI_TRY(dwki_program_open(program, run->job.context, job->loose, run->job.memory, error));
    program->takes_no_shortcuts = run->options.flags & DWKI_VERIFY_NO_SHORTCUTS;
    if (program->fdes.count + program->call_entries.count > 0) {
        DWKI_TRY(dwki_verdicts_init(&job->verdicts, program, error));
        DWKI_TRY(add_tasks(run, job, error));
    }
    return dwki_add_audit_tasks(run, program, error);
}

/* Each thread analyses one function after another in the same memory. The run's watch sees a
 * failure to get it. */
static void work_with_function(void *argument)
{
    dwki_run *run = argument;
    code_job *job = run->job.subject;
    dwki_code_function f;
    if (dwki_function_init(&f, &job->program, NULL) == DWK_OK)
        dwki_run_work(run, &f);
    dwki_function_release(&f);
}

static dwk_status verify_code(const dwk_context *context, const dwki_loose_code *loose,
                              const dwk_verify_code_options *options,
                              dwk_verify_code_summary *summary, dwk_error *error)
{
    dwki_memory memory;
    dwki_memory_init(&memory, options->allocator, options->memory_limit);
    code_job job = {.loose = loose};
    dwk_verify_summary found;
    dwk_status status = dwki_run_job(&(dwki_job){.context = context,
                                                 .memory = &memory,
                                                 .subject = &job,
                                                 .plan = plan,
                                                 .thread = work_with_function},
                                     options->verify, &found, error);
    summary->errors += found.errors;
    summary->warnings += found.warnings;
    summary->notes += found.notes;
    summary->functions = job.functions;
    summary->instructions = job.instructions;
    summary->checked = job.checked;
    dwki_verdicts_release(&job.verdicts);
    dwki_program_close(&job.program);
    return status;
}

dwk_status dwk_verify_code(const dwk_context *context, const dwk_verify_code_options *options,
                           dwk_verify_code_summary *summary, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_verify_code_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwk_verify_code_summary total = {0};
    dwk_status status = verify_code(context, NULL, &known, &total, error);
    if (summary)
        *summary = total;
    return status;
}

static dwk_status verify_jit(const dwk_context *context, const dwk_jit_code *jit,
                             const dwk_verify_code_options *options,
                             dwk_verify_code_summary *summary, dwk_error *error)
{
    dwk_verify_summary tables;
    dwk_status status = dwk_verify(context, options->verify, &tables, error);
    summary->errors = tables.errors;
    summary->warnings = tables.warnings;
    summary->notes = tables.notes;
    if (status != DWK_OK)
        return status;
    DWKI_TRY(verify_code(context, &(dwki_loose_code){jit->code, jit->code_address}, options,
                         summary, error));
    return summary->functions > 0 ? DWK_OK
                                  : dwki_fail(error, DWK_E_MISSING, "no FDE covers the code");
}

dwk_status dwk_verify_jit_code(const dwk_jit_code *jit, const dwk_verify_code_options *options,
                               dwk_verify_code_summary *summary, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_verify_code_options known;
    dwki_options_copy(&known, sizeof known, options);
    const dwk_abi *abi = dwk_arch_abi(jit->arch);
    dwk_target target = {jit->arch, abi->address_size, abi->big_endian, {0}};
    dwk_section_bytes section = {DWK_SECTION_EH_FRAME, jit->eh_frame, jit->eh_frame_address, {0}};
    uint64_t begin = jit->code_address & ~(uint64_t)abi->mode_bits;
    dwk_range range = {begin, begin + jit->code.size};
    dwk_sections_options opening = {sizeof opening,     NULL,   known.allocator,
                                    known.memory_limit, &range, 1};
    dwk_verify_code_summary total = {0};
    dwk_context *context;
    dwk_status status = dwk_context_open_sections(&section, 1, &target, &opening, &context, error);
    if (status == DWK_OK) {
        status = verify_jit(context, jit, &known, &total, error);
        dwk_context_close(context);
    }
    if (summary)
        *summary = total;
    return status;
}
