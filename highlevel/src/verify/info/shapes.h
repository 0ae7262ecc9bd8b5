/* Checks that follow from a DIE's abbreviation, and from its parent's tag. */
#ifndef DWKI_VERIFY_SHAPES_H
#define DWKI_VERIFY_SHAPES_H

#include "verify/info/unit_state.h"

void dwki_check_shape(dwki_unit_state *s, const dwki_entry *entry);
uint32_t dwki_parent_kinds(uint32_t kind);
void dwki_check_placement(dwki_unit_state *s, const dwki_entry *entry,
                          const dwki_die_scope *parent);

#endif
