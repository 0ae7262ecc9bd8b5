/* The text of a process's stacks. */
#ifndef STACK_FRAMES_H
#define STACK_FRAMES_H

#include <dwarf/highlevel/process.h>

/* Prints every thread, and returns an exit code. */
int print_stacks(dwk_process *process, bool with_variables);

#endif
