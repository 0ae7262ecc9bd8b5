/* Text in the GNU assembler's syntax, cut into statements, and messages that point into it. */
#ifndef SOURCE_H
#define SOURCE_H

#include "commands.h"

/* A character of the text. `file` and `line` are as the line markers before it have them. */
typedef struct place {
    size_t offset;
    size_t line_offset;
    size_t line; /* from 1 */
    const char *file;
} place;

typedef struct source {
    const char *name;
    dialect syntax;
    char *text;
    /* A copy in lower case, in which comments are blanked and each statement ends in a zero as it
     * is reached. */
    char *code;
    size_t size;
    const struct symbol_table *symbols; /* for operands; may be NULL */

    place next;
    size_t physical_line;
    bool in_comment;
    bool is_for_preprocessor; /* so `# if` is no comment, and `\` continues a line */
    bool has_continued_lines;
    tool_strings marked_files; /* the names in line markers, which it owns */
} source;

/* With no space or comment around it. */
typedef struct statement {
    const char *text; /* in the source's `code` */
    place start;
    const source *from;
} statement;

/* Starts on `text`, which it takes. `name` is borrowed. */
void source_begin(source *s, const char *name, char *text, dwk_arch arch);

/* The same on a file, or standard input for "-". On failure, says why and returns false. */
bool source_open(source *s, const char *path, dwk_arch arch);

/* The same for a command's arguments, with `separator` between them, or for standard input if
 * there are none. */
bool source_open_arguments(source *s, const command_line *command, char separator);

/* Goes back to the first statement. */
void source_rewind(source *s);

void source_close(source *s);

/* The next statement that is not empty. A line for the C preprocessor is one, with its `#`. */
bool source_next(source *s, statement *next);

/* Where `at`, which points into the statement, is. */
place place_in(const statement *in, const char *at);

/* The text at `at` in its own letter case. It does not end with the statement. */
const char *as_written(const statement *in, const char *at);

/* A copy of `length` characters of that, but with comments blanked, to be freed. */
char *copy_as_written(const statement *in, const char *at, size_t length);

/* The same character, with its line and column told from its own line of a continued statement. */
place source_settle(const source *s, place at);

/* Prints `name:line:column: severity: message`, then the line and a caret. `id` may be NULL. */
void source_report(const source *s, FILE *stream, place at, const char *severity,
                   const char *message, const char *id);

/* The next character that is not a space. */
const char *skip_spaces(const char *text);

/* What follows the labels that `text` starts with. */
const char *skip_labels(const char *text);

/* The length of the symbol or number that `text` starts with. */
size_t word_length(const char *text);

/* If `*text` starts with the whole word `word`, moves past it and the spaces after it. */
bool take_word(const char **text, const char *word);

/* The same for any word of a list that ends in NULL. */
bool take_any(const char **text, const char *const *words);

/* The same for a preprocessor's directive, such as "define" for `# define`. */
bool take_directive(const char **text, const char *word);

#endif
