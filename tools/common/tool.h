/* What every command does alike: exit codes, messages and standard output. */
#ifndef TOOL_H
#define TOOL_H

#include <dwarf/lowlevel/base.h>

#include <stdio.h>

/* Of two outcomes, the larger wins. */
enum {
    TOOL_SUCCESS = 0,
    TOOL_BAD_INPUT = 1,
    TOOL_CANNOT_RUN = 2,
};

/* Call first. Commands parse options with argp, which then gives `--help` and `--version`, and
 * exits with TOOL_CANNOT_RUN on bad usage. */
void tool_begin(const char *name);

/* For a `-v` that stands for `--version`. */
_Noreturn void tool_exit_with_version(void);

/* Makes standard output fast, for a command that writes much of it from one thread. */
void tool_buffer_output(void);

/* Flushes `output`, and returns `code`, or TOOL_CANNOT_RUN with a message if a write failed. */
int tool_finish(FILE *output, int code);

dwk_sink tool_sink(FILE *stream);

/* Whether to colour `stream`: it is a terminal, and NO_COLOR is not set. */
bool tool_wants_colour(FILE *stream);

/* Prints `name: severity: ` and the error on standard error. */
void tool_report(const char *severity, const dwk_error *error);

static inline int tool_worse(int code, int other)
{
    return code > other ? code : other;
}

#endif
