/* dwarf-verify: finds the objects that the command line names, and has each checked. */
#include "command.h"
#include "common/inputs.h"
#include "common/json.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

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
        requirements_count(&c->in_run, &c->in_path);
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
