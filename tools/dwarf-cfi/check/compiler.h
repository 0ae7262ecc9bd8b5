/* Running the compiler of --cc, with no shell, in a temporary folder. */
#ifndef COMPILER_H
#define COMPILER_H

#include "dwarf-cfi/commands.h"

typedef struct compiler {
    const command_line *command;
    char **words; /* of --cc */
    char *folder;
    char *copy;         /* these are in the folder: source that has no file of its own, */
    char *preprocessed; /* the preprocessor's output */
    char *object;
} compiler;

/* Each call that returns false has said why, or the compiler has. */

/* Also assembles an empty procedure, from which the target can be learnt. */
bool compiler_open(compiler *cc, const command_line *command);
void compiler_close(compiler *cc);

/* Puts text into `copy`, under a line marker for `name`. */
bool compiler_write_copy(const compiler *cc, const char *name, const char *text);

/* As compilers have it, a file goes through the preprocessor unless its name ends in `.s`. */
bool compiler_preprocesses(const char *path);

bool compiler_preprocess(const compiler *cc, const char *path);

/* With -g. */
bool compiler_assemble(const compiler *cc, const char *path);

#endif
