/* dwarf-addr2line: the source positions of addresses, as GNU addr2line prints them. */
#include "common/inputs.h"
#include "common/tool.h"
#include "lookup.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct settings {
    const char *path;
    const char *section;
    const char *arch;
    const char **directories; /* with room for every argument */
    size_t directory_count;
    char **addresses;
    int address_count;
    bool inlines;
    bool json;
    output_style style;
} settings;

enum {
    OPTION_JSON = 256,
    OPTION_ARCH,
    OPTION_DIRECTORY,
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
    {"json", OPTION_JSON, NULL, 0, "Print a line of JSON for each address, with columns", 0},
    {"arch", OPTION_ARCH, "NAME", 0, "Read this slice of a universal Mach-O file", 0},
    {"debug-file-directory", OPTION_DIRECTORY, "DIR", 0, "Also look for debug files in DIR", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
    switch (key) {
    case 'e': chosen->path = argument; break;
    case 'a': chosen->style.addresses = true; break;
    case 'f': chosen->style.functions = true; break;
    case 'i': chosen->inlines = true; break;
    case 'p': chosen->style.pretty = true; break;
    case 's': chosen->style.basenames = true; break;
    case 'C': chosen->style.demangle = true; break;
    case 'j': chosen->section = argument; break;
    case OPTION_JSON: chosen->json = true; break;
    case OPTION_ARCH: chosen->arch = argument; break;
    case OPTION_DIRECTORY: chosen->directories[chosen->directory_count++] = argument; break;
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

static int answer_address(symbolizer *lookup, const settings *chosen, char *text)
{
    answer found = look_up(lookup, text);
    if (!chosen->json)
        print_text(&found, &chosen->style);
    else if (!print_json(&found, &chosen->style))
        return fail(NULL, "out of memory", NULL, 0);
    return TOOL_SUCCESS;
}

/* A program at the other end of a pipe has all its answers before more input is awaited, while a
 * file of addresses costs few writes. */
static ssize_t flush_then_read(void *cookie, char *buffer, size_t size)
{
    (void)cookie;
    return fflush(stdout) == 0 ? read(STDIN_FILENO, buffer, size) : 0;
}

static int answer_standard_input(symbolizer *lookup, const settings *chosen)
{
    FILE *input = fopencookie(NULL, "r", (cookie_io_functions_t){.read = flush_then_read});
    char *line = NULL;
    size_t capacity = 0;
    int code = TOOL_SUCCESS;
    while (input && code == TOOL_SUCCESS && getline(&line, &capacity, input) >= 0)
        code = answer_address(lookup, chosen, line);
    if (!input || ferror(input))
        code = fail(NULL, "cannot read standard input", NULL, errno);
    free(line);
    if (input)
        fclose(input);
    return code;
}

static const dwk_object_section *section_named(const dwk_object *object, const char *name)
{
    for (size_t i = 0; i < dwk_object_section_count(object); i++)
        if (strcmp(dwk_object_section_at(object, i)->name, name) == 0)
            return dwk_object_section_at(object, i);
    return NULL;
}

static int answer_all(symbolizer *lookup, const settings *chosen)
{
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
        return answer_standard_input(lookup, chosen);
    int code = TOOL_SUCCESS;
    for (int i = 0; i < chosen->address_count && code == TOOL_SUCCESS; i++)
        code = answer_address(lookup, chosen, chosen->addresses[i]);
    return code;
}

static int run(settings *chosen, const dwk_object *object)
{
    dwk_search_options search = {.struct_size = sizeof search,
                                 .directories = chosen->directories,
                                 .directory_count = chosen->directory_count};
    dwk_context_options open_options = {.struct_size = sizeof open_options, .search = &search};
    dwk_context *context;
    dwk_error error;
    if (dwk_context_open_object(object, &open_options, &context, &error) != DWK_OK) {
        tool_report("error", &error);
        return TOOL_CANNOT_RUN;
    }
    chosen->style.address_size = dwk_object_get_info(object)->address_size;
    symbolizer lookup = {.object = object, .context = context, .inlines = chosen->inlines};
    int code = answer_all(&lookup, chosen);
    code = tool_worse(code, tool_warnings_finish(&lookup.warnings));
    free(lookup.frames);
    dwk_context_close(context);
    return code;
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-addr2line");
    settings chosen = {.path = "a.out",
                       .directories = (const char **)calloc((size_t)argc, sizeof(char *))};
    if (!chosen.directories)
        return fail(NULL, "out of memory", NULL, 0);
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);

    dwk_object *object = tool_open_input(chosen.path, chosen.arch, NULL);
    int code = object ? run(&chosen, object) : TOOL_CANNOT_RUN;
    dwk_object_close(object);
    free((void *)chosen.directories);
    return tool_finish(stdout, code);
}
