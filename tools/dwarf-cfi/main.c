#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/inputs.h"
#include "common/tool.h"

static const struct {
    const char *name;
    int (*run)(const command_line *command);
} subcommands[] = {
    {"decode", run_decode},
    {"encode", run_encode},
    {"table", run_table},
    {"check", run_check},
};

enum {
    OPTION_ARCH = 0x100,
    OPTION_HEX,
    OPTION_CODE_ALIGNMENT,
    OPTION_DATA_ALIGNMENT
};

static const struct argp_option options[] = {
    {"arch", OPTION_ARCH, "ARCH", 0,
     "The target: x86_64 (the default), x86, aarch64, arm, riscv64, ppc64le, s390x and so on", 0},
    {"hex", OPTION_HEX, NULL, 0, "For decode: the bytes are bare hex, such as `0f 03 77 08 06'", 0},
    {"code-alignment", OPTION_CODE_ALIGNMENT, "N", 0,
     "The CIE's code alignment factor, if it is not the GNU assembler's", 0},
    {"data-alignment", OPTION_DATA_ALIGNMENT, "N", 0, "The CIE's data alignment factor, likewise",
     0},
    {0},
};

static const char usage[] = "decode [BYTES...]\n"
                            "encode [FORMULA...]\n"
                            "table FILE [SYMBOL|ADDRESS]\n"
                            "check FILE.s...";

static const char help[] =
    "Reads, writes and checks call frame information.\n\n"
    "  decode  says what the bytes of a .cfi_escape mean, and finds their faults\n"
    "  encode  turns a formula into a .cfi_escape line\n"
    "  table   shows a function's unwind rows as formulas\n"
    "  check   checks the .cfi_ directives of assembly source"
    "\v"
    "With no arguments, decode and encode read standard input. Examples:\n\n"
    "  dwarf-cfi decode '.cfi_escape 0x0f, 3, 0x77, 8, 6'\n"
    "  dwarf-cfi encode --arch riscv64 'cfa = sp + 32 + 16*vlenb'\n"
    "  dwarf-cfi encode 'rbx saved at [(cfa - 8) & -32]'\n\n"
    "The exit status is 0 on success, 1 if the input has errors, and 2 if the command could not "
    "run.";

typedef struct invocation {
    int (*run)(const command_line *command);
    command_line command;
} invocation;

static int64_t parse_factor(const char *text, struct argp_state *state)
{
    char *end;
    errno = 0;
    long long factor = strtoll(text, &end, 0);
    if (errno != 0 || *end != '\0' || factor == 0)
        argp_error(state, "`%s' is not an alignment factor", text);
    return factor;
}

static void take_arguments(invocation *call, struct argp_state *state)
{
    const char *name = state->argv[state->next];
    for (size_t i = 0; i < sizeof subcommands / sizeof subcommands[0]; i++) {
        if (strcmp(name, subcommands[i].name) == 0)
            call->run = subcommands[i].run;
    }
    size_t count = (size_t)(state->argc - state->next - 1);
    call->command.arguments = state->argv + state->next + 1;
    call->command.argument_count = count;
    if (!call->run)
        argp_error(state, "unknown command `%s': use decode, encode, table or check", name);
    if (call->command.hex && call->run != run_decode)
        argp_error(state, "--hex is for decode alone");
    if ((call->run == run_table || call->run == run_check) && count == 0)
        argp_error(state, "%s needs a file", name);
    if (call->run == run_table && count > 2)
        argp_error(state, "table takes a file, and one symbol or address");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    invocation *call = state->input;
    dwk_cfi_params *params = &call->command.params;
    switch (key) {
    case OPTION_ARCH:
        call->command.arch_name = argument;
        params->arch = dwk_arch_from_name(argument, &params->big_endian);
        if (params->arch == DWK_ARCH_UNKNOWN)
            argp_error(state, "unknown architecture `%s'", argument);
        return 0;
    case OPTION_HEX: call->command.hex = true; return 0;
    case OPTION_CODE_ALIGNMENT:
        params->code_alignment = (uint64_t)parse_factor(argument, state);
        if ((int64_t)params->code_alignment < 0)
            argp_error(state, "the code alignment factor cannot be negative");
        return 0;
    case OPTION_DATA_ALIGNMENT: params->data_alignment = parse_factor(argument, state); return 0;
    case ARGP_KEY_ARGS: take_arguments(call, state); return 0;
    case ARGP_KEY_NO_ARGS: argp_usage(state); return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-cfi");
    invocation call = {.command.params.arch = DWK_ARCH_X86_64};
    struct argp parser = {.options = options,
                          .parser = parse_option,
                          .args_doc = usage,
                          .doc = help,
                          .children = tool_input_parsers};
    if (argp_parse(&parser, argc, argv, 0, NULL, &call) != 0)
        return TOOL_CANNOT_RUN;
    return tool_finish(stdout, call.run(&call.command));
}
