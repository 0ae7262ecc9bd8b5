/* Following an exception table's pointers to names. */
#ifndef DWKI_EXCEPTIONS_TARGETS_H
#define DWKI_EXCEPTIONS_TARGETS_H

#include <dwarf/highlevel/exceptions.h>

/* What `pointer`, which was read from somewhere in `field`, leads to. What cannot be told is left
 * out: only want of memory is a failure. */
dwk_status dwki_exception_follow(const dwk_context *context, dwk_pointer pointer, dwk_range field,
                                 dwk_exception_target *target, dwk_error *error);

/* Sets `mangled_type`, if the target is a C++ type's description. */
dwk_status dwki_exception_name_type(const dwk_context *context, dwk_exception_target *type,
                                    bool is_cxx, dwk_error *error);

#endif
