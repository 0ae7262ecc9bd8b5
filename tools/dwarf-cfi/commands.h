/* The subcommands. Each returns the exit code. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/cfi.h>

#include "common/text.h"
#include "dialect.h"

typedef struct command_line {
    dwk_cfi_params params;
    const char *arch_name; /* as given, or NULL */
    platform platform;     /* if that is a whole target triple */
    bool hex;
    char **arguments;
    size_t argument_count;

    /* For check. */
    const char *compiler; /* a command with its arguments, or NULL */
    tool_strings include_directories;
    tool_strings defines; /* `NAME` or `NAME=VALUE` */
    bool werror;
    bool json;
} command_line;

int run_decode(const command_line *command);
int run_encode(const command_line *command);
int run_table(const command_line *command);
int run_check(const command_line *command);
int run_infer(const command_line *command);

/* Opens the first argument, and gives it to `print` with the second, or with NULL. */
int run_on_file(const command_line *command,
                int (*print)(const dwk_context *context, const char *name));

#endif
