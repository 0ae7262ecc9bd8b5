/* A variable's value, in gdb's notation. */
#ifndef STACK_VALUES_H
#define STACK_VALUES_H

#include "common/symbolize.h"

#include <dwarf/highlevel/variables.h>

/* A part that cannot be decoded is printed as `<error>`, with a warning. */
void print_variable(const dwk_unwinder *unwinder, const dwk_stack_frame *frame,
                    const dwk_die *variable, tool_warnings *warnings);

#endif
