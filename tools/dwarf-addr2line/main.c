/* dwarf-addr2line: the source positions of addresses, as GNU addr2line prints them. */
#include "batch.h"
#include "common/inputs.h"
#include "common/tool.h"
#include "input.h"
#include "preload.h"

#include <argp.h>
#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct settings {
    const char *path;
    const char *section;
    const char *arch;
    char **addresses;
    int address_count;
    batch_settings batch;
} settings;

enum {
    OPTION_FORMAT = 256,
    OPTION_JOBS,
    OPTION_ARCH,
};

static const struct argp_option options[] = {
    {"exe", 'e', "FILE", 0, "Read FILE, and not a.out", 0},
    {"addresses", 'a', NULL, 0, "Print each address before its answer", 0},
    {"functions", 'f', NULL, 0, "Print function names", 0},
    {"inlines", 'i', NULL, 0, "Also print the callers of inlined code", 0},
    {"pretty-print", 'p', NULL, 0, "Print each frame on one line", 0},
    {"basenames", 's', NULL, 0, "Print file names without their directories", 0},
    {"demangle", 'C', NULL, 0, "Demangle function names", 0},
    {"section", 'j', "NAME", 0, "Take addresses as offsets into this section", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default), or json: a line for each address",
     0},
    {"jobs", OPTION_JOBS, "N", 0, "Use up to N threads (default: one for each processor)", 0},
    {"arch", OPTION_ARCH, "NAME", 0, "Read this slice of a universal Mach-O file", 0},
    {0},
};

static unsigned usable_jobs(long count)
{
    return count < 1 ? 1 : count > TOOL_MAX_WORKERS ? TOOL_MAX_WORKERS : (unsigned)count;
}

static unsigned parse_jobs(const char *text, const struct argp_state *state)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1)
        argp_error(state, "--jobs takes a number of at least 1");
    return usable_jobs(count);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
    switch (key) {
    case 'e': chosen->path = argument; break;
    case 'a': chosen->batch.style.addresses = true; break;
    case 'f': chosen->batch.style.functions = true; break;
    case 'i': chosen->batch.lookup.inlines = true; break;
    case 'p': chosen->batch.style.pretty = true; break;
    case 's': chosen->batch.style.basenames = true; break;
    case 'C': chosen->batch.style.demangle = true; break;
    case 'j': chosen->section = argument; break;
    case OPTION_FORMAT:
        chosen->batch.json = strcasecmp(argument, "json") == 0;
        if (!chosen->batch.json && strcasecmp(argument, "text") != 0)
            argp_error(state, "--format takes text or json, not '%s'", argument);
        break;
    case OPTION_JOBS: chosen->batch.jobs = parse_jobs(argument, state); break;
    case OPTION_ARCH: chosen->arch = argument; break;
    case ARGP_KEY_ARGS:
        chosen->addresses = state->argv + state->next;
        chosen->address_count = state->argc - state->next;
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = tool_input_parsers,
    .args_doc = "[ADDRESS...]",
    .doc = "Print the source file and line of addresses.\v"
           "An ADDRESS is in hex, or is SYMBOL[+OFFSET]. With none, each line of standard input "
           "is one, and is answered before the next is awaited.",
};

static int fail(const char *file, const char *what, const char *detail, int system_error)
{
    tool_report("error", &(dwk_error){.status = DWK_E_IO,
                                      .what = what,
                                      .file = file,
                                      .detail = detail,
                                      .system_error = system_error});
    return TOOL_CANNOT_RUN;
}

static int answer_texts(const batch_settings *batch, char **texts, size_t count,
                        tool_warnings *warnings)
{
    return answer_batch(batch, texts, count, warnings) ? TOOL_SUCCESS
                                                       : fail(NULL, "out of memory", NULL, 0);
}

/* A program at the other end of a pipe has all its answers before more input is awaited. */
static int answer_standard_input(const batch_settings *batch, tool_warnings *warnings)
{
    line_reader input = {0};
    int code = TOOL_SUCCESS;
    while (code == TOOL_SUCCESS && fflush(stdout) == 0) {
        if (!read_lines(&input))
            code = fail(NULL, "cannot read standard input", NULL, errno);
        else if (input.line_count > 0)
            code = answer_texts(batch, input.lines, input.line_count, warnings);
        else
            break;
    }
    close_lines(&input);
    return code;
}

static const dwk_object_section *section_named(const dwk_object *object, const char *name)
{
    for (size_t i = 0; i < dwk_object_section_count(object); i++)
        if (strcmp(dwk_object_section_by_index(object, i)->name, name) == 0)
            return dwk_object_section_by_index(object, i);
    return NULL;
}

static int answer_all(settings *chosen, tool_warnings *warnings)
{
    symbolizer *lookup = &chosen->batch.lookup;
    if (chosen->section) {
        lookup->section = section_named(lookup->object, chosen->section);
        if (!lookup->section)
            return fail(chosen->path, "no such section", chosen->section, 0);
    }
    /* Most stripped files name a debug file that is not installed, so that is no failure. */
    const dwk_object *debug_file;
    dwk_error error;
    if (dwk_context_debug_file(lookup->context, &debug_file, &error) < 0)
        tool_report("note", &error);

    if (chosen->address_count == 0)
        return answer_standard_input(&chosen->batch, warnings);
    return answer_texts(&chosen->batch, chosen->addresses, (size_t)chosen->address_count, warnings);
}

static int run(settings *chosen, const dwk_object *object)
{
    dwk_context_options open_options = tool_context_options();
    dwk_context *context;
    dwk_error error;
    if (dwk_context_open_object(object, &open_options, &context, &error) != DWK_OK) {
        tool_report("error", &error);
        return TOOL_CANNOT_RUN;
    }
    chosen->batch.style.address_size = dwk_object_get_info(object)->address_size;
    chosen->batch.lookup.object = object;
    chosen->batch.lookup.context = context;
    tool_warnings warnings = {0};
    tool_worker loading = {0};
    if (chosen->batch.jobs > 1)
        preload_begin(&loading, context);
    int code = answer_all(chosen, &warnings);
    tool_worker_join(&loading);
    code = tool_worse(code, tool_warnings_finish(&warnings));
    dwk_context_close(context);
    return code;
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-addr2line");
    settings chosen = {.path = "a.out"};
    chosen.batch.jobs = usable_jobs((long)tool_processor_count());
    static char output_buffer[1 << 16];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);

    dwk_object *object = tool_open_input(chosen.path, chosen.arch);
    int code = object ? run(&chosen, object) : TOOL_CANNOT_RUN;
    dwk_object_close(object);
    return tool_finish(stdout, code);
}
