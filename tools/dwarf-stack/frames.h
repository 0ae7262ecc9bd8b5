/* The walk over a process's stacks. */
#ifndef STACK_FRAMES_H
#define STACK_FRAMES_H

#include "format.h"

typedef struct stack_request {
    const stack_format *format;
    bool variables;
    const char **globals; /* with any, stacks are printed only if `variables` is set */
    size_t global_count;
} stack_request;

/* Prints every thread, and returns an exit code. */
int print_stacks(dwk_process *process, const stack_request *request);

#endif
