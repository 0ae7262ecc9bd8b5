/* Text in the GNU assembler's syntax, cut into statements, and messages that point into it. */
#ifndef SOURCE_H
#define SOURCE_H

#include <stdio.h>

#include "commands.h"

/* A character of the text. */
typedef struct place {
    size_t offset;
    size_t line_offset;
    size_t line; /* from 1 */
} place;

typedef struct source {
    const char *name;
    dwk_arch arch;
    char *text;
    /* A copy in lower case, in which comments are blanked and each statement ends in a zero as it
     * is reached. */
    char *code;
    size_t size;
    place next;
    bool in_comment;
} source;

/* With no space or comment around it. */
typedef struct statement {
    const char *text; /* in the source's `code` */
    place start;
} statement;

/* Reads a file, or standard input for "-". On failure, says why and returns false. */
bool source_open(source *s, const char *path, dwk_arch arch);

/* The same for a command's arguments, with `separator` between them, or for standard input if
 * there are none. */
bool source_open_arguments(source *s, const command_line *command, char separator);

void source_close(source *s);

/* The next statement that is not empty. A line for the C preprocessor is one, with its `#`. */
bool source_next(source *s, statement *next);

/* Where `at`, which points into the statement, is. */
place place_in(const statement *in, const char *at);

/* Prints `name:line:column: severity: message`, then the line and a caret. `id` may be NULL. */
void source_report(const source *s, FILE *stream, place at, const char *severity,
                   const char *message, const char *id);

/* The next character that is not a space. */
const char *skip_spaces(const char *text);

/* The length of the symbol or number that `text` starts with. */
size_t word_length(const char *text);

/* If `*text` starts with the whole word `word`, moves past it and the spaces after it. */
bool take_word(const char **text, const char *word);

/* Exits with a message if `memory` is NULL. */
void *require_memory(void *memory);

#endif
