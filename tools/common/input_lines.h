/* Standard input, as many lines at a time as have arrived. */
#ifndef TOOL_INPUT_LINES_H
#define TOOL_INPUT_LINES_H

#include <stdbool.h>
#include <stddef.h>

/* May overwrite the lines. One that holds a zero byte is NULL. False if out of memory. */
typedef bool tool_lines_answerer(void *user, char **lines, size_t count);

/* Has all of the input answered, and gives an exit code. A program at the other end of a pipe has
 * its answers before more input is awaited. A line of 2 MiB is a failure. */
int tool_serve_lines(tool_lines_answerer *answer, void *user);

#endif
