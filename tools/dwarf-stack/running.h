/* The stacks of a running process. */
#ifndef STACK_RUNNING_H
#define STACK_RUNNING_H

#include "frames.h"

/* Stops the process for as long as it takes to read them. Returns an exit code. */
int print_running_stacks(uint32_t process_id, const dwk_process_options *options,
                         const stack_request *request);

#endif
