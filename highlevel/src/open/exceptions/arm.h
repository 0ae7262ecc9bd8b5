/* What ARM's tables point to. */
#ifndef DWKI_EXCEPTIONS_ARM_H
#define DWKI_EXCEPTIONS_ARM_H

#include "sections/frames/exidx.h"

#include <dwarf/highlevel/exceptions.h>

/* The routine of a program that is not compact. Only want of memory is a failure. */
dwk_status dwki_exidx_personality(const dwk_context *context, const dwki_exidx_record *record,
                                  dwk_exception_target *routine, dwk_error *error);

/* Whether a type's word leads to the type's address, and not to the type. The linker decides that,
 * whatever encoding the compiler stated. */
bool dwki_exidx_type_is_indirect(const dwk_context *context, dwk_pointer pointer);

#endif
