/* From an address in DWARF to where the variable is: in the linked file, and then in the target. */
#ifndef DWKI_QUERY_STATICS_H
#define DWKI_QUERY_STATICS_H

#include <dwarf/highlevel/values.h>

/* The module that a unit describes, or NULL. `likely`, which may be NULL, is tried first. */
const dwk_module *dwki_module_of(const dwk_program *program, const dwk_module *likely,
                                 const dwk_unit *unit);

/* Turns an address that `unit` holds into the target's. `variable` is NULL, or the variable whose
 * location it is in. DWK_NOT_FOUND if the linker dropped what was there. */
dwk_status dwki_static_address(const dwk_program *program, const dwk_module *module,
                               const dwk_unit *unit, const dwk_die *variable, uint64_t *address,
                               dwk_error *error);

#endif
