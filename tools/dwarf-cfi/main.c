#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "common/inputs.h"
#include "common/tool.h"

static const struct {
    const char *name;
    int (*run)(const command_line *command);
} subcommands[] = {
    {"decode", run_decode}, {"encode", run_encode}, {"table", run_table},
    {"check", run_check},   {"infer", run_infer},
};

enum {
    OPTION_ARCH = 0x100,
    OPTION_HEX,
    OPTION_CODE_ALIGNMENT,
    OPTION_DATA_ALIGNMENT,
    OPTION_CC,
    OPTION_WERROR,
    OPTION_FORMAT,
};

static const struct argp_option options[] = {
    {"arch", OPTION_ARCH, "ARCH", 0,
     "The target: x86_64 (the default), x86, aarch64, arm, riscv64, ppc64le, s390x and so on, or a "
     "triple such as arm64-apple-macos",
     0},
    {"hex", OPTION_HEX, NULL, 0, "For decode: the bytes are bare hex, such as `0f 03 77 08 06'", 0},
    {"code-alignment", OPTION_CODE_ALIGNMENT, "N", 0,
     "The CIE's code alignment factor, if it is not the GNU assembler's", 0},
    {"data-alignment", OPTION_DATA_ALIGNMENT, "N", 0, "The CIE's data alignment factor, likewise",
     0},
    {NULL, 0, NULL, 0, "For check:", 1},
    {"cc", OPTION_CC, "COMMAND", 0,
     "Preprocess and assemble with this compiler, and check the object and its code too", 0},
    {"include-directory", 'I', "DIR", 0, "Look for included files in DIR", 0},
    {"define", 'D', "NAME[=VALUE]", 0, "Define a macro of the preprocessor", 0},
    {"werror", OPTION_WERROR, NULL, 0, "Treat warnings as errors", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
    {0},
};

static const char usage[] = "decode [BYTES...]\n"
                            "encode [FORMULA...]\n"
                            "table FILE [SYMBOL|ADDRESS]\n"
                            "check FILE.s...\n"
                            "infer FILE [SYMBOL]";

static const char help[] =
    "Reads, writes and checks call frame information.\n\n"
    "  decode  says what the bytes of a .cfi_escape mean, and finds their faults\n"
    "  encode  turns a formula into a .cfi_escape line\n"
    "  table   shows a function's unwind rows as formulas\n"
    "  check   checks the .cfi_ directives of assembly source\n"
    "  infer   works out the directives that a function's machine code needs"
    "\v"
    "With no arguments, decode and encode read standard input. Examples:\n\n"
    "  dwarf-cfi decode '.cfi_escape 0x0f, 3, 0x77, 8, 6'\n"
    "  dwarf-cfi encode --arch riscv64 'cfa = sp + 32 + 16*vlenb'\n"
    "  dwarf-cfi encode 'rbx saved at [(cfa - 8) & -32]'\n"
    "  dwarf-cfi check --cc=gcc -I include frame.S\n\n"
    "The exit status is 0 on success, 1 if the input has errors, and 2 if the command could not "
    "run.";

typedef struct invocation {
    int (*run)(const command_line *command);
    command_line command;
    bool has_check_option;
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
        argp_error(state, "unknown command `%s': use decode, encode, table, check or infer", name);
    if (call->command.hex && call->run != run_decode)
        argp_error(state, "--hex is for decode alone");
    if (call->has_check_option && call->run != run_check)
        argp_error(state, "--cc, -I, -D, --werror and --format are for check alone");
    if ((call->run == run_table || call->run == run_check || call->run == run_infer) && count == 0)
        argp_error(state, "%s needs a file", name);
    if (call->run == run_table && count > 2)
        argp_error(state, "table takes a file, and one symbol or address");
    if (call->run == run_infer && count > 2)
        argp_error(state, "infer takes a file, and one symbol");
}

static void parse_arch(command_line *command, const char *name, struct argp_state *state)
{
    dwk_cfi_params *params = &command->params;
    command->arch_name = name;
    params->arch = dwk_arch_from_name(name, &params->big_endian);
    const char *rest = strchr(name, '-');
    if (params->arch == DWK_ARCH_UNKNOWN && rest) {
        char *first = tool_must_have(strndup(name, (size_t)(rest - name)));
        params->arch = dwk_arch_from_name(first, &params->big_endian);
        command->platform = platform_of_triple(rest);
        free(first);
    }
    if (params->arch == DWK_ARCH_UNKNOWN)
        argp_error(state, "unknown architecture `%s'", name);
}

static error_t parse_check_option(int key, const char *argument, struct argp_state *state)
{
    invocation *call = state->input;
    command_line *command = &call->command;
    switch (key) {
    case OPTION_CC: command->compiler = argument; break;
    case 'I': tool_strings_add(&command->include_directories, argument); break;
    case 'D': tool_strings_add(&command->defines, argument); break;
    case OPTION_WERROR: command->werror = true; break;
    case OPTION_FORMAT:
        command->json = strcasecmp(argument, "json") == 0;
        if (!command->json && strcasecmp(argument, "text") != 0)
            argp_error(state, "--format takes text or json, not `%s'", argument);
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    call->has_check_option = true;
    return 0;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    invocation *call = state->input;
    dwk_cfi_params *params = &call->command.params;
    switch (key) {
    case OPTION_ARCH: parse_arch(&call->command, argument, state); return 0;
    case OPTION_HEX: call->command.hex = true; return 0;
    case OPTION_CODE_ALIGNMENT:
        params->code_alignment = (uint64_t)parse_factor(argument, state);
        if ((int64_t)params->code_alignment < 0)
            argp_error(state, "the code alignment factor cannot be negative");
        return 0;
    case OPTION_DATA_ALIGNMENT: params->data_alignment = parse_factor(argument, state); return 0;
    case ARGP_KEY_ARGS: take_arguments(call, state); return 0;
    case ARGP_KEY_NO_ARGS: argp_usage(state); return 0;
    default: return parse_check_option(key, argument, state);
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
    int code = call.run(&call.command);
    tool_strings_free(&call.command.include_directories, false);
    tool_strings_free(&call.command.defines, false);
    return tool_finish(stdout, code);
}
