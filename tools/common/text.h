/* Text in memory, for commands that simply end when memory runs out. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include "tool.h"

#define TOOL_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Says so, and exits with TOOL_CANNOT_RUN. */
_Noreturn void tool_exit_out_of_memory(void);

/* Returns `memory`, or does that if it is NULL. */
void *tool_must_have(void *memory);

/* As printf would print it, to be freed. */
__attribute__((format(printf, 1, 2))) char *tool_format(const char *format, ...);

/* Text that is written as to a file. */
typedef struct tool_text {
    FILE *stream;
    char *chars; /* to be freed, once the text has ended */
    size_t size;
} tool_text;

FILE *tool_text_begin(tool_text *text);
char *tool_text_end(tool_text *text);

/* Starts zeroed. */
typedef struct tool_strings {
    const char **items;
    size_t count;
} tool_strings;

/* `item` is not copied. */
void tool_strings_add(tool_strings *list, const char *item);
void tool_strings_free(tool_strings *list, bool with_strings);

/* All of a text file, or of standard input for "-", to be freed. On failure, says why and returns
 * NULL. */
char *tool_read_text(const char *path);

#endif
