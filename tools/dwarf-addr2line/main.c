/* dwarf-addr2line: the source positions of addresses, as GNU addr2line prints them. */
#include "batch.h"
#include "common/input_lines.h"
#include "common/inputs.h"
#include "common/option_files.h"
#include "common/preload.h"
#include "common/sorted_work.h"
#include "common/symbolizer/symbolizer.h"
#include "common/text.h"

#include <argp.h>
#include <errno.h>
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
    OPTION_STYLE,
};

static const struct argp_option options[] = {
    {"exe", 'e', "FILE", 0, "Read FILE, and not a.out", 0},
    {"obj", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"addresses", 'a', NULL, 0, "Print each address before its answer", 0},
    {"functions", 'f', NULL, 0, "Print function names", 0},
    {"inlines", 'i', NULL, 0, "Also print the callers of inlined code", 0},
    {"pretty-print", 'p', NULL, 0, "Print each frame on one line", 0},
    {"basenames", 's', NULL, 0, "Print file names without their directories", 0},
    {"demangle", 'C', NULL, 0, "Demangle function names", 0},
    {"style-of-demangling", OPTION_STYLE, "STYLE", OPTION_HIDDEN, NULL, 0},
    {"no-recurse-limit", 'r', NULL, 0, "Also demangle C++ symbols of over 1,024 bytes", 0},
    {"no-recursion-limit", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {"recurse-limit", 'R', NULL, 0, "Do not (the default)", 0},
    {"recursion-limit", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {"target", 'b', "NAME", 0, "Ignored: the file tells its own format", 0},
    {"section", 'j', "NAME", 0, "Take addresses as offsets into this section", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default), or json: a line for each address",
     0},
    {"jobs", OPTION_JOBS, "N", 0, "Use up to N threads (default: one for each processor)", 0},
    {"arch", OPTION_ARCH, "NAME", 0, "Read this slice of a universal Mach-O file", 0},
    {NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0},
    {NULL, 'H', NULL, OPTION_HIDDEN, NULL, 0},
    {NULL, 'v', NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

static void parse_style(output_style *style, const char *name, const struct argp_state *state)
{
    const struct demangler_engine *engine = libiberty_demanglers;
    while (engine->demangling_style_name && strcasecmp(engine->demangling_style_name, name) != 0)
        engine++;
    if (!engine->demangling_style_name)
        argp_error(state,
                   "--demangle takes none, auto, gnu-v3, java, gnat, dlang or rust, not '%s'",
                   name);
    style->demangle = engine->demangling_style != no_demangling;
    if (style->demangle)
        style->demangling = (style->demangling & ~DMGL_STYLE_MASK) | engine->demangling_style;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
    switch (key) {
    case 'e':
        /* LLVM takes `-e=FILE`. */
        chosen->path = argument + (argument[0] == '=' && access(argument, F_OK) != 0);
        break;
    case 'b': break;
    case 'h':
    case 'H': argp_state_help(state, stdout, ARGP_HELP_STD_HELP); break;
    case 'v': tool_exit_with_version();
    case 'r': chosen->batch.style.demangling |= DMGL_NO_RECURSE_LIMIT; break;
    case 'R': chosen->batch.style.demangling &= ~DMGL_NO_RECURSE_LIMIT; break;
    case OPTION_STYLE: parse_style(&chosen->batch.style, argument, state); break;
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
    case OPTION_JOBS:
        chosen->batch.jobs = tool_parse_jobs(argument);
        if (chosen->batch.jobs == 0)
            argp_error(state, "--jobs takes a number of at least 1");
        break;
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
           "is one, and is answered before the next is awaited. "
           "--demangle=STYLE picks a demangler, such as dlang. With --output-style, or another "
           "option that only LLVM has, the command is llvm-addr2line: see dwarf-symbolizer --help. "
           "@FILE stands for the options in FILE.",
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

static const dwk_object_section *section_named(const dwk_object *object, const char *name)
{
    for (size_t i = 0; i < dwk_object_section_count(object); i++)
        if (strcmp(dwk_object_section_by_index(object, i)->name, name) == 0)
            return dwk_object_section_by_index(object, i);
    return NULL;
}

static int answer_all(settings *chosen)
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
        return tool_serve_lines(answer_batch, &chosen->batch);
    if (!answer_batch(&chosen->batch, chosen->addresses, (size_t)chosen->address_count))
        tool_exit_out_of_memory();
    return TOOL_SUCCESS;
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
    chosen->batch.parser = (query_parser){
        .context = context, .demangling = chosen->batch.style.demangling, .warnings = &warnings};
    tool_worker loading = {0};
    if (chosen->batch.jobs > 1)
        tool_preload(&loading, context);
    int code = answer_all(chosen);
    free(chosen->batch.parser.names.items);
    tool_worker_join(&loading);
    code = tool_worse(code, tool_warnings_finish(&warnings));
    dwk_context_close(context);
    return code;
}

/* By the name that it was run under, or by an option that GNU addr2line lacks. */
static bool stands_in_for_llvm(int argc, char **argv)
{
    bool found = strncmp(program_invocation_short_name, "llvm-addr2line", 14) == 0;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        found = found || symbolizer_owns_option(argv[i]);
    return found;
}

/* `--demangle` takes no argument, so that `-Cf` is two options. With one, it is another option. */
static void respell_styles(int argc, char **argv)
{
    static const char prefix[] = "--demangle=";
    static char respelled[64];
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strncmp(argv[i], prefix, strlen(prefix)) != 0)
            continue;
        snprintf(respelled, sizeof respelled, "--style-of-demangling=%s", argv[i] + strlen(prefix));
        argv[i] = respelled;
    }
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-addr2line");
    tool_read_option_files(&argc, &argv);
    if (stands_in_for_llvm(argc, argv))
        return symbolizer_main(argc, argv, true);
    settings chosen = {.path = "a.out"};
    chosen.batch.jobs = tool_parse_jobs(NULL);
    chosen.batch.style.demangling = DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS;
    tool_buffer_output();
    tool_place_code_at_zero();
    respell_styles(argc, argv);
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);

    dwk_object *object = tool_open_input(chosen.path, chosen.arch);
    int code = object ? run(&chosen, object) : TOOL_CANNOT_RUN;
    dwk_object_close(object);
    return tool_finish(stdout, code);
}
