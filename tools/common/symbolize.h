/* What the commands that print frames share. Those that call this link libiberty. */
#ifndef TOOL_SYMBOLIZE_H
#define TOOL_SYMBOLIZE_H

#include "demangle.h"

#include <dwarf/lowlevel/base.h>

/* Writes a name to standard output, demangled if it is mangled. */
void tool_print_symbol(const char *name, bool with_parameters);

/* The failures that were reported, so that one fault is not told for every address. Past a
 * megabyte of them, all are forgotten. Starts zeroed. */
typedef struct tool_warnings {
    void *seen;
    size_t size;
    bool any;
} tool_warnings;

void tool_warn_once(tool_warnings *warnings, const dwk_error *error);

/* Frees `warnings`, and gives TOOL_BAD_INPUT if there were any. */
int tool_warnings_finish(tool_warnings *warnings);

#endif
