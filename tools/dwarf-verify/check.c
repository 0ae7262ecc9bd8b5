/* Checking one object: running the verifier, and sorting its findings. */
#include "command.h"
#include "common/inputs.h"
#include "common/text.h"
#include "contents.h"

#include <dwarf/highlevel/verify_code.h>

#include <time.h>
#include <unistd.h>

#define PROGRESS_SECONDS 0.2

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void clear_progress(command *c)
{
    if (c->progress_shown)
        fputs("\r\033[K", stderr);
    c->progress_shown = false;
}

static void show_progress(void *user, uint64_t done, uint64_t total)
{
    command *c = user;
    double now = seconds_now();
    if (c->progress_time == 0)
        c->progress_time = now;
    if (now - c->progress_time < PROGRESS_SECONDS)
        return;
    c->progress_time = now;
    c->progress_shown = true;
    fprintf(stderr, "\r\033[Kchecking file %llu: %.0f%%", (unsigned long long)c->totals.files + 1,
            100.0 * (double)done / (double)total);
}

static void count_finding(finding_tally *tally, dwk_severity severity, bool ignored, bool known)
{
    uint64_t *count = ignored                            ? &tally->ignored
                      : known                            ? &tally->known
                      : severity == DWK_SEVERITY_ERROR   ? &tally->errors
                      : severity == DWK_SEVERITY_WARNING ? &tally->warnings
                                                         : &tally->notes;
    ++*count;
}

static bool take_finding(void *user, const dwk_finding *finding)
{
    command *c = user;
    result found = {.context = c->context,
                    .finding = finding,
                    .severity = shown_severity(&c->options, finding->check),
                    .ordinals = c->ordinals};
    /* One that is ignored takes no ordinal, so more of its kind leave the others known. */
    bool ignored = is_ignored(c->options.ignored, c->options.ignored_count, &found);
    bool known = !ignored && baseline_match(&c->known, &found);
    count_finding(&c->file.tally, found.severity, ignored, known);
    count_finding(&c->totals.tally, found.severity, ignored, known);
    if (!ignored && !known && c->options.format->finding) {
        clear_progress(c);
        c->options.format->finding(&found);
    }
    return !ferror(stdout);
}

void report_failure(command *c, const dwk_error *error)
{
    clear_progress(c);
    tool_report("error", error);
    c->totals.unreadable++;
}

static dwk_status check_code(command *c, const dwk_verify_options *verify, dwk_error *error)
{
    dwk_verify_code_options options = {.struct_size = sizeof options, .verify = verify};
    dwk_verify_code_summary summary = {0};
    dwk_status status = dwk_verify_code(c->context, &options, &summary, error);
    c->file.instructions = summary.instructions;
    c->file.instructions_checked = summary.checked;
    if (status != DWK_E_UNSUPPORTED)
        return status;
    clear_progress(c);
    error->file = c->file.name;
    tool_report("warning", error);
    return DWK_OK;
}

static dwk_status run_checks(command *c, dwk_error *error)
{
    const command_options *given = &c->options;
    dwk_verify_options options = {
        .struct_size = sizeof options,
        .flags = given->notes ? DWK_VERIFY_NOTES : 0,
        .jobs = given->jobs,
        .disabled = given->disabled.items,
        .disabled_count = given->disabled.count,
        .report = take_finding,
        .progress = !given->quiet && isatty(STDERR_FILENO) ? show_progress : NULL,
        .user = c,
    };
    c->ordinals = tool_must_have(json_object());
    dwk_status status = dwk_verify(c->context, &options, &c->file.summary, error);
    if (status == DWK_OK && given->code)
        status = check_code(c, &options, error);
    json_decref(c->ordinals);
    return status;
}

void require(command *c, const file_result *checked)
{
    if (!requirements_met(&c->options.required, checked))
        c->fell_short = true;
}

int check_object(void *user, const dwk_object *object)
{
    command *c = user;
    dwk_context_options options = tool_context_options();
    dwk_context *context;
    dwk_error error;
    if (dwk_context_open_object(object, &options, &context, &error) != DWK_OK) {
        report_failure(c, &error);
        c->exit_code = TOOL_CANNOT_RUN;
        return TOOL_SUCCESS;
    }

    const dwk_object_info *info = dwk_object_get_info(object);
    c->context = context;
    c->file = (file_result){
        .name = info->name, .unread_unwind = info->unread_unwind, .code_wanted = c->options.code};
    dwk_status status = run_checks(c, &error);
    if (status >= 0 && is_cut_short(object)) {
        status = DWK_E_TRUNCATED;
        error = (dwk_error){.status = status, .what = "the file is truncated"};
    }
    c->file.cut_short = status < 0;
    const dwk_object *debug_file;
    if (dwk_context_debug_file(context, &debug_file, NULL) == DWK_OK)
        c->file.debug_file = dwk_object_get_info(debug_file)->name;

    clear_progress(c);
    if (c->options.format->end_file)
        c->options.format->end_file(&c->file);
    if (status < 0) {
        error.file = info->name;
        report_failure(c, &error);
        c->exit_code = TOOL_CANNOT_RUN;
    } else if (holds_code(object)) {
        require(c, &c->file);
    }
    requirements_count(&c->in_path, &c->file);
    c->totals.files++;
    dwk_context_close(context);
    return TOOL_SUCCESS;
}
