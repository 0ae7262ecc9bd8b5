/* dwarf-verify: finds the objects that the command line names, and checks each. */
#include "common/inputs.h"
#include "common/tool.h"
#include "options.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify_code.h>

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PROGRESS_SECONDS 0.2

typedef struct command {
    command_options options;
    run_totals totals;
    int exit_code;
    bool in_directory;
    bool failed_to_open; /* in the current path, other than by being no object */
    const dwk_context *context;
    file_result file;
    double progress_time;
    bool progress_shown;
} command;

void *must_have(void *memory)
{
    if (!memory) {
        tool_report("error", &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
        exit(TOOL_CANNOT_RUN);
    }
    return memory;
}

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
    if (now - c->progress_time < PROGRESS_SECONDS)
        return;
    c->progress_time = now;
    c->progress_shown = true;
    fprintf(stderr, "\r\033[Kchecking file %llu: %.0f%%", (unsigned long long)c->totals.files + 1,
            100.0 * (double)done / (double)total);
}

static bool take_finding(void *user, const dwk_finding *finding)
{
    command *c = user;
    dwk_severity severity = shown_severity(&c->options.output, finding->check);
    c->file.summary.errors += severity == DWK_SEVERITY_ERROR;
    c->file.summary.warnings += severity == DWK_SEVERITY_WARNING;
    c->file.summary.notes += severity == DWK_SEVERITY_NOTE;
    if (c->options.format->finding) {
        clear_progress(c);
        c->options.format->finding(c->context, finding);
    }
    return !ferror(stdout);
}

static void report_failure(command *c, const dwk_error *error)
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
    dwk_verify_summary summary;
    dwk_status status = dwk_verify(c->context, &options, &summary, error);
    if (status == DWK_OK && given->code)
        status = check_code(c, &options, error);

    /* The command's own counts take --werror into account. */
    summary.errors = c->file.summary.errors;
    summary.warnings = c->file.summary.warnings;
    summary.notes = c->file.summary.notes;
    c->file.summary = summary;
    return status;
}

static int check_object(void *user, const dwk_object *object)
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
    }
    c->totals.files++;
    c->totals.errors += c->file.summary.errors;
    c->totals.warnings += c->file.summary.warnings;
    c->totals.notes += c->file.summary.notes;
    dwk_context_close(context);
    return TOOL_SUCCESS;
}

static void take_open_failure(void *user, const dwk_error *error)
{
    command *c = user;
    if (c->in_directory && error->status == DWK_E_NOT_OBJECT) {
        c->totals.passed_over++;
        return;
    }
    c->failed_to_open = true;
    report_failure(c, error);
}

static void check_file(command *c, const char *path)
{
    tool_inputs inputs = {.archs = c->options.archs.items,
                          .arch_count = c->options.archs.count,
                          .visit = check_object,
                          .report = take_open_failure,
                          .user = c};
    c->failed_to_open = false;
    int code = tool_visit_inputs(path, &inputs);
    if (c->failed_to_open || !c->in_directory)
        c->exit_code = tool_worse(c->exit_code, code);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void report_unreadable(command *c, const char *path, int system_error)
{
    report_failure(c, &(dwk_error){.status = DWK_E_IO,
                                   .what = "cannot read",
                                   .file = path,
                                   .system_error = system_error});
    c->exit_code = TOOL_CANNOT_RUN;
}

/* In order of name. Symbolic links inside are not followed, so no file is checked twice. */
static void check_directory(command *c, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk) {
        report_unreadable(c, path, errno);
        return;
    }
    for (const FTSENT *entry; !ferror(stdout) && (entry = fts_read(walk));) {
        switch (entry->fts_info) {
        case FTS_F: check_file(c, entry->fts_path); break;
        case FTS_DNR:
        case FTS_ERR:
        case FTS_NS: report_unreadable(c, entry->fts_path, entry->fts_errno); break;
        case FTS_SL:
        case FTS_DEFAULT: c->totals.passed_over++; break;
        }
    }
    fts_close(walk);
}

static void check_paths(command *c)
{
    static const output_format no_output = {0};
    if (c->options.quiet)
        c->options.format = &no_output;
    const output_format *format = c->options.format;
    if (format->begin)
        format->begin(&c->options.output);
    c->progress_time = seconds_now();
    for (size_t i = 0; i < c->options.paths.count && !ferror(stdout); i++) {
        const char *path = c->options.paths.items[i];
        struct stat status;
        c->in_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        if (c->in_directory)
            check_directory(c, path);
        else
            check_file(c, path);
    }
    if (format->end)
        format->end(&c->totals);
    if (c->totals.errors > 0)
        c->exit_code = tool_worse(c->exit_code, TOOL_BAD_INPUT);
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-verify");
    command c = {0};
    parse_options(argc, argv, &c.options);

    for (size_t i = 0; c.options.list_checks && dwk_check_by_index(i); i++)
        c.options.format->describe(dwk_check_by_index(i), false);
    for (size_t i = 0; i < c.options.explained.count; i++)
        c.options.format->describe(dwk_check_find(c.options.explained.items[i]), true);
    if (c.options.paths.count > 0)
        check_paths(&c);

    release_options(&c.options);
    return tool_finish(stdout, c.exit_code);
}
