/* Functions whose frames mean more than their unwind rules say. */
#ifndef DWKI_QUERY_FUNCTION_ROLES_H
#define DWKI_QUERY_FUNCTION_ROLES_H

#include "query/unwind/unwind_step.h"

typedef enum dwki_function_role {
    DWKI_ROLE_NONE,
    DWKI_ROLE_ENTRY,          /* it has the program's entry point, and may not say so */
    DWKI_ROLE_STARTS_STACK,   /* what it calls is the first frame of a stack */
    DWKI_ROLE_SWITCHES_STACK, /* what it calls runs on another stack than its caller */
    DWKI_ROLE_FAKED_CALL, /* a signal handler made it seem that the interrupted code called it */
    DWKI_ROLE_GO_HANDLER, /* its rules may say that it has no caller, though a signal called it */
} dwki_function_role;

/* By the name of the symbol at `address`, which is the file's own. */
dwki_function_role dwki_function_role_at(const dwk_context *context, uint64_t address);

/* Whether that address is in the C library's `clone`, which has no rules on some machines. */
bool dwki_address_is_in_clone(const dwk_context *context, uint64_t address);

/* Whether a frame that has no rules is in the module's entry function. */
bool dwki_frame_is_at_entry(const dwk_module *module, const dwk_unwind_frame *frame);

/* Makes the seeming caller of a DWKI_ROLE_FAKED_CALL the interrupted frame that it is. */
void dwki_undo_faked_call(const dwki_unwind_machine *machine, dwk_memory memory,
                          dwk_unwind_frame *caller);

#endif
