/* Checks of types, and their sizes. */
#ifndef DWKI_VERIFY_TYPES_H
#define DWKI_VERIFY_TYPES_H

#include "verify/info/unit_state.h"

void dwki_check_type_cycle(dwki_unit_state *s, const dwki_entry *entry);
void dwki_check_member(dwki_unit_state *s, const dwki_entry *entry);

/* The same for a DW_TAG_member that is no bit field, whose type starts `type` bytes into the unit.
 */
void dwki_check_whole_member(dwki_unit_state *s, const dwk_die *die, dwki_die_scope *parent,
                             uint64_t offset, uint64_t type);
void dwki_check_template_name(dwki_unit_state *s, const dwki_entry *entry, const char *name);

/* The size in bytes of the type that `type` refers to, or DWKI_UNKNOWN_SIZE. */
uint64_t dwki_referenced_size(dwki_unit_state *s, const dwk_attr *type);

#endif
