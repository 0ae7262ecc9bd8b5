/* Collecting in memory what is written to a standard stream. */
#ifndef STACK_CAPTURE_H
#define STACK_CAPTURE_H

#include "common/text.h"

typedef struct capture {
    FILE **stream;
    FILE *saved;
    tool_text text;
} capture;

/* `stream` is `&stdout` or `&stderr`, which glibc lets a program assign. */
void capture_begin(capture *captured, FILE **stream);

/* Puts the stream back, and gives the text, to be freed. */
char *capture_end(capture *captured);

#endif
