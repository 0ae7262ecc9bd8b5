/* From an address of data to its variable. */
#ifndef DWK_HIGHLEVEL_STATICS_H
#define DWK_HIGHLEVEL_STATICS_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

/* The global or static variable that holds `address`, and where it starts. DWK_NOT_FOUND if there
 * is none. The first call reads every unit. */
DWK_API dwk_status dwk_address_variable_find(const dwk_context *context, uint64_t address,
                                             dwk_die *variable, uint64_t *start, dwk_error *error);

DWK_END_DECLS

#endif
