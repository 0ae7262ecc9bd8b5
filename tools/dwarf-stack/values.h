/* Variables as text. */
#ifndef STACK_VALUES_H
#define STACK_VALUES_H

#include "common/symbolize.h"
#include "format.h"

/* The value, to be freed. A part that cannot be decoded is `<error>`, with a warning. */
char *text_of_variable(const dwk_stack_frame *frame, const dwk_die *variable,
                       tool_warnings *warnings);

/* Shows the globals that each name means, as the first thread sees them. A name that means none
 * gets a warning. */
void print_globals(dwk_process *process, const char *const *names, size_t count,
                   const stack_format *format, tool_warnings *warnings);

#endif
