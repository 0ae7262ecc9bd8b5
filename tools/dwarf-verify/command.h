/* The state of a run, which finding files and checking objects share. */
#ifndef COMMAND_H
#define COMMAND_H

#include "baseline.h"
#include "options.h"

#include <dwarf/object/object.h>

typedef struct command {
    command_options options;
    baseline known;
    run_totals totals;
    int exit_code;
    bool in_directory;
    bool failed_to_open; /* in the current path, other than by being no object */
    bool fell_short;
    file_result in_path; /* what was checked in the current path, and in all of them */
    file_result in_run;
    const dwk_context *context;
    file_result file;
    json_t *ordinals; /* of the current object's findings */
    double progress_time;
    bool progress_shown;
} command;

/* Checks one object and reports on it. `user` is the command. */
int check_object(void *user, const dwk_object *object);

/* For a file that could not be read. */
void report_failure(command *c, const dwk_error *error);

/* Holds an object, or a sum of them, to --require. */
void require(command *c, const file_result *checked);

#endif
