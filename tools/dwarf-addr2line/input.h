/* Standard input, as many lines at a time as have arrived. */
#ifndef ADDR2LINE_INPUT_H
#define ADDR2LINE_INPUT_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
typedef struct line_reader {
    char **lines; /* NULL for one that holds a zero byte */
    size_t line_count;
    char *buffer;
    size_t used;
    size_t given; /* how much of the buffer `lines` covers */
    bool ended;
} line_reader;

/* Waits for one line, and takes any more that need no waiting. There are none at the end of the
 * input. False, with `errno` set, on a failure or a line of 2 MiB. */
bool read_lines(line_reader *input);

void close_lines(line_reader *input);

#endif
