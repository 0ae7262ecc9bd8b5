/* dwarf-stack: the stack of each thread in a core file, a running process or firmware. */
#include "common/inputs.h"
#include "common/text.h"
#include "running.h"
#include "snapshot.h"

#include <argp.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    const char *core;
    const char *executable;
    const char *sysroot;
    uint32_t process_id;
    snapshot_files snapshot;
    stack_request request;
} settings;

enum {
    OPTION_SYSROOT = 256,
    OPTION_FORMAT,
    OPTION_PRINT,
    OPTION_REGISTERS,
    OPTION_RAM,
};

static const struct argp_option options[] = {
    {"variables", 'v', NULL, 0, "Print each frame's arguments and locals", 0},
    {"print", OPTION_PRINT, "NAME", 0,
     "Print a global variable; may be repeated. Stacks then need -v", 0},
    {"pid", 'p', "PID", 0, "Print a running process, and leave it running", 0},
    {"registers", OPTION_REGISTERS, "FILE", 0,
     "Print firmware, from what gdb's `info registers` said of it", 0},
    {"ram", OPTION_RAM, "FILE@ADDRESS", 0, "A raw dump of the firmware's memory; may be repeated",
     0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
    {"sysroot", OPTION_SYSROOT, "DIR", 0, "Find libraries and their debug files under DIR", 0},
    {0},
};

static uint32_t parse_process_id(struct argp_state *state, const char *text)
{
    char *end;
    long long id = strtoll(text, &end, 10);
    if (*end != '\0' || id <= 0 || id > INT_MAX)
        argp_error(state, "-p takes a process's id, not '%s'", text);
    return (uint32_t)id;
}

static const stack_format *parse_format(struct argp_state *state, const char *name)
{
    if (strcmp(name, "json") == 0)
        return &stack_as_json;
    if (strcmp(name, "text") != 0)
        argp_error(state, "--format takes text or json, not '%s'", name);
    return &stack_as_text;
}

/* Firmware's program is the only file named. */
static void check_arguments(struct argp_state *state, settings *chosen)
{
    const snapshot_files *snapshot = &chosen->snapshot;
    if (!snapshot->registers && snapshot->dump_count == 0) {
        if (!chosen->core == !chosen->process_id)
            argp_error(state, "give either a core file or -p PID");
        return;
    }
    if (!snapshot->registers || snapshot->dump_count == 0 || !chosen->core || chosen->executable ||
        chosen->process_id)
        argp_error(state, "a snapshot takes --registers, --ram and the firmware's ELF file");
    chosen->executable = chosen->core;
    chosen->core = NULL;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    settings *chosen = state->input;
    switch (key) {
    case 'v': chosen->request.variables = true; break;
    case 'p': chosen->process_id = parse_process_id(state, argument); break;
    case OPTION_FORMAT: chosen->request.format = parse_format(state, argument); break;
    case OPTION_PRINT: chosen->request.globals[chosen->request.global_count++] = argument; break;
    case OPTION_REGISTERS: chosen->snapshot.registers = argument; break;
    case OPTION_RAM:
        if (!snapshot_add_dump(&chosen->snapshot, argument))
            exit(TOOL_CANNOT_RUN);
        break;
    case OPTION_SYSROOT: chosen->sysroot = argument; break;
    case ARGP_KEY_ARG:
        if (state->arg_num >= 2)
            return ARGP_ERR_UNKNOWN;
        *(state->arg_num == 0 ? &chosen->core : &chosen->executable) = argument;
        break;
    case ARGP_KEY_END: check_arguments(state, chosen); break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = tool_input_parsers,
    .args_doc = "CORE [EXECUTABLE]\n-p PID\n--registers=FILE --ram=FILE@ADDRESS FIRMWARE",
    .doc = "Print the stack of each thread in an ELF core file, a running process or a snapshot of "
           "firmware, with "
           "inlined and tail calls.",
};

static int run(const settings *chosen)
{
    dwk_context_options context = tool_context_options();
    dwk_process_options open_options = {sizeof open_options, chosen->sysroot, &context};
    if (chosen->process_id)
        return print_running_stacks(chosen->process_id, &open_options, &chosen->request);
    dwk_process *process;
    dwk_error error;
    if (!chosen->core)
        process = snapshot_open(&chosen->snapshot, chosen->executable, &open_options);
    else if (dwk_process_open(chosen->core, chosen->executable, &open_options, &process, &error) <
             0)
        tool_report("error", &error);
    if (!process)
        return TOOL_CANNOT_RUN;
    int code = print_stacks(process, &chosen->request);
    dwk_process_close(process);
    return code;
}

static int run_in_sysroot(const settings *chosen)
{
    char *debug_directory = tool_format("%s/usr/lib/debug", chosen->sysroot);
    if (!tool_add_debug_directory(debug_directory))
        tool_exit_out_of_memory();
    int code = run(chosen);
    free(debug_directory);
    return code;
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-stack");
    settings chosen = {.request.format = &stack_as_text};
    chosen.request.globals = (const char **)tool_must_have(calloc((size_t)argc, sizeof(char *)));
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);
    int code = chosen.sysroot ? run_in_sysroot(&chosen) : run(&chosen);
    free((void *)chosen.request.globals);
    snapshot_release(&chosen.snapshot);
    return tool_finish(stdout, code);
}
