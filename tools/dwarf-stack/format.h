/* What a walk over a process's stacks tells the code that prints it. */
#ifndef STACK_FORMAT_H
#define STACK_FORMAT_H

#include <dwarf/highlevel/process.h>

enum {
    STACK_MAX_FRAME_WARNINGS = 4,
};

typedef struct shown_variable {
    const char *name;
    bool is_argument;
    char *value; /* fit for a terminal */
} shown_variable;

typedef struct shown_frame {
    size_t number;
    const dwk_target *target;
    const dwk_stack_frame *frame;
    const dwk_process_file *file; /* or NULL */
    char *function;               /* fit for a terminal, or NULL */
    shown_variable *variables;    /* NULL unless they were asked for */
    size_t variable_count;
    dwk_error warnings[STACK_MAX_FRAME_WARNINGS]; /* standard error gets each of these once */
    size_t warning_count;
} shown_frame;

typedef struct shown_global {
    size_t number;
    const char *name;  /* as it was asked for */
    char *value;       /* fit for a terminal */
    bool is_ambiguous; /* the name means others too */
    dwk_source_position position;
} shown_global;

/* `begin`, `begin_globals` and `end` may be NULL. */
typedef struct stack_format {
    void (*begin)(dwk_process *process);
    void (*begin_thread)(const dwk_process *process, size_t index);
    void (*frame)(const shown_frame *shown);
    void (*end_thread)(const dwk_error *stop); /* NULL if the stack is complete */
    void (*begin_globals)(void);
    void (*global)(const shown_global *shown);
    void (*end)(void);
} stack_format;

extern const stack_format stack_as_text, stack_as_json;

/* Those of the process's core. For a snapshot, which has none, they are all zeros. */
const dwk_core_info *info_of_process(const dwk_process *process);
const dwk_core_thread *thread_of_process(const dwk_process *process, size_t index);

/* Each flag of a frame, as the two formats call it. */
typedef struct frame_mark {
    const char *text;
    const char *json;
    bool is_set;
} frame_mark;

/* False past the last. */
bool frame_mark_by_index(const dwk_stack_frame *frame, size_t index, frame_mark *mark);

#endif
