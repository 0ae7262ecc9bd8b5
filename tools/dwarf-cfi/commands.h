/* The subcommands. Each returns the exit code. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <dwarf/lowlevel/cfi.h>

typedef struct command_line {
    dwk_cfi_params params;
    const char *arch_name; /* as given, or NULL */
    bool hex;
    char **arguments;
    size_t argument_count;
} command_line;

int run_decode(const command_line *command);
int run_encode(const command_line *command);
int run_table(const command_line *command);
int run_check(const command_line *command);

#endif
