/* dwarf-stack: the stack of each thread in a core file. */
#include "common/inputs.h"
#include "common/tool.h"
#include "frames.h"

#include <argp.h>
#include <stdlib.h>

typedef struct settings {
    const char *core;
    const char *executable;
    const char *sysroot;
    bool variables;
} settings;

enum {
    OPTION_SYSROOT = 256
};

static const struct argp_option options[] = {
    {"variables", 'v', NULL, 0, "Print each frame's arguments and locals", 0},
    {"sysroot", OPTION_SYSROOT, "DIR", 0, "Find libraries and their debug files under DIR", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
    switch (key) {
    case 'v': chosen->variables = true; break;
    case OPTION_SYSROOT: chosen->sysroot = argument; break;
    case ARGP_KEY_ARG:
        if (state->arg_num >= 2)
            return ARGP_ERR_UNKNOWN;
        *(state->arg_num == 0 ? &chosen->core : &chosen->executable) = argument;
        break;
    case ARGP_KEY_END:
        if (!chosen->executable)
            argp_error(state, "give a core file and its executable");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = tool_input_parsers,
    .args_doc = "CORE EXECUTABLE",
    .doc = "Print the stack of each thread in an ELF core file, with inlined and tail calls.",
};

static int run(const settings *chosen)
{
    dwk_context_options context = tool_context_options();
    dwk_process_options open_options = {sizeof open_options, chosen->sysroot, &context};
    dwk_process *process;
    dwk_error error;
    if (dwk_process_open(chosen->core, chosen->executable, &open_options, &process, &error) < 0) {
        tool_report("error", &error);
        return TOOL_CANNOT_RUN;
    }
    int code = print_stacks(process, chosen->variables);
    dwk_process_close(process);
    return code;
}

static int out_of_memory(void)
{
    tool_report("error", &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
    return TOOL_CANNOT_RUN;
}

static int run_in_sysroot(const settings *chosen)
{
    char *debug_directory;
    if (asprintf(&debug_directory, "%s/usr/lib/debug", chosen->sysroot) < 0)
        return out_of_memory();
    int code = tool_add_debug_directory(debug_directory) ? run(chosen) : out_of_memory();
    free(debug_directory);
    return code;
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-stack");
    settings chosen = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);
    int code = chosen.sysroot ? run_in_sysroot(&chosen) : run(&chosen);
    return tool_finish(stdout, code);
}
