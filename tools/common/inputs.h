/* The objects that a command line's FILE stands for. */
#ifndef TOOL_INPUTS_H
#define TOOL_INPUTS_H

#include <dwarf/highlevel/open.h>

#include <argp.h>

/* The options that every command that opens files has, as children for its parser. */
extern const struct argp_child tool_input_parsers[];

/* What those options say. */
dwk_context_options tool_context_options(void);

/* Has every file opened with DWK_OBJECT_CODE_AT_ZERO. */
void tool_place_code_at_zero(void);

/* As `--debug-file-directory` does. The string is kept. False if there is no memory. */
bool tool_add_debug_directory(const char *directory);

typedef struct tool_inputs {
    /* The names given with `--arch`. If there are any, other Mach-O files are passed over. */
    const char *const *archs;
    size_t arch_count;
    /* Returns an exit code. The object is closed afterwards. */
    int (*visit)(void *user, const dwk_object *object);
    /* Takes each failure to open a file or a member. If NULL, they go to standard error. */
    void (*report)(void *user, const dwk_error *error);
    void *user;
} tool_inputs;

/* Visits a file, each member of an archive, each slice of a universal file, or each file in a
 * `.dSYM` bundle. "-" is standard input. Returns the worst exit code. */
int tool_visit_inputs(const char *path, const tool_inputs *inputs);

/* Whether the path leads to an object file or an archive, even a damaged one. Any of those may be
 * an input's companion, so no command writes its output over one. */
bool tool_is_object_file(const char *path);

/* Opens the one object that a command reads, or reports why not and returns NULL. `arch`, which
 * may be NULL, picks a slice. */
dwk_object *tool_open_input(const char *path, const char *arch);

/* The same, with the architectures and the `report` of `inputs`. */
dwk_object *tool_open_one(const char *path, const tool_inputs *inputs);

#endif
