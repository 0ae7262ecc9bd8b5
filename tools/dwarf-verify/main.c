/* dwarf-verify: finds the objects that the command line names, and checks each. */
#include "baseline.h"
#include "common/inputs.h"
#include "common/json.h"
#include "contents.h"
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
    baseline known;
    run_totals totals;
    int exit_code;
    bool in_directory;
    bool failed_to_open; /* in the current path, other than by being no object */
    bool fell_short;
    file_result in_path; /* what was checked in the current path, and in all of them */
    file_result in_run;
    const dwk_context *context;
    file_result file;
    json_t *ordinals; /* of the current object's findings */
    double progress_time;
    bool progress_shown;
} command;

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
    c->ordinals = tool_must_have(json_object());
    dwk_status status = dwk_verify(c->context, &options, &c->file.summary, error);
    if (status == DWK_OK && given->code)
        status = check_code(c, &options, error);
    json_decref(c->ordinals);
    return status;
}

static void require(command *c, const file_result *checked)
{
    if (!requirements_met(&c->options.required, checked))
        c->fell_short = true;
}

static void add_checked(file_result *sum, const file_result *file)
{
    sum->summary.units += file->summary.units;
    sum->summary.fdes += file->summary.fdes;
    sum->summary.sections_past_limits += file->summary.sections_past_limits;
    sum->instructions += file->instructions;
    sum->instructions_checked += file->instructions_checked;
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
    add_checked(&c->in_path, &c->file);
    c->totals.files++;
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
    if (error->status != DWK_E_NOT_OBJECT)
        c->exit_code = TOOL_CANNOT_RUN;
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
    uint64_t files_before = c->totals.files;
    int code = tool_visit_inputs(path, &inputs);
    bool read_nothing = c->totals.files == files_before && !c->in_directory;
    if (read_nothing && !c->failed_to_open)
        report_failure(c, &(dwk_error){.status = DWK_E_NOT_OBJECT,
                                       .what = "the archive holds no object that can be read",
                                       .file = path});
    if (read_nothing)
        c->exit_code = TOOL_CANNOT_RUN;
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
    const FTSENT *entry;
    while ((entry = fts_read(walk)) && !ferror(stdout)) {
        switch (entry->fts_info) {
        case FTS_F: check_file(c, entry->fts_path); break;
        case FTS_DNR:
        case FTS_ERR:
        case FTS_NS: report_unreadable(c, entry->fts_path, entry->fts_errno); break;
        case FTS_SL:
        case FTS_DEFAULT: c->totals.passed_over++; break;
        }
    }
    if (!entry && errno != 0)
        report_unreadable(c, path, errno);
    fts_close(walk);
}

static void check_paths(command *c)
{
    static const output_format no_output = {0};
    if (c->options.quiet)
        c->options.format = &no_output;
    const output_format *format = c->options.format;
    if (format->begin)
        format->begin(c->options.shown_per_check);
    c->progress_time = seconds_now();
    for (size_t i = 0; i < c->options.paths.count && !ferror(stdout); i++) {
        const char *path = c->options.paths.items[i];
        struct stat status;
        c->in_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        c->in_path = (file_result){.name = path};
        if (c->in_directory)
            check_directory(c, path);
        else
            check_file(c, path);
        /* Objects with no code are excused, but a directory or a run of only those is not. */
        if ((c->in_directory || c->options.paths.count == 1) && !c->fell_short)
            require(c, &c->in_path);
        add_checked(&c->in_run, &c->in_path);
    }
    if (!c->fell_short)
        require(c, &c->in_run);
    if (format->end)
        format->end(&c->totals);
    if (c->totals.tally.errors > 0 || c->fell_short)
        c->exit_code = tool_worse(c->exit_code, TOOL_BAD_INPUT);
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-verify");
    tool_json_begin();
    command c = {0};
    parse_options(argc, argv, &c.options);

    for (size_t i = 0; c.options.list_checks && dwk_check_by_index(i); i++)
        c.options.format->describe(dwk_check_by_index(i), false);
    for (size_t i = 0; i < c.options.explained.count; i++)
        c.options.format->describe(dwk_check_find(c.options.explained.items[i]), true);
    for (size_t i = 0; i < c.options.baselines.count; i++) {
        if (!baseline_read(&c.known, c.options.baselines.items[i]))
            c.exit_code = TOOL_CANNOT_RUN;
    }
    if (c.options.paths.count > 0 && c.exit_code == TOOL_SUCCESS)
        check_paths(&c);

    baseline_release(&c.known);
    release_options(&c.options);
    return tool_finish(stdout, c.exit_code);
}
