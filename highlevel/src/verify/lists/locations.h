/* Checks of a DIE's expressions and location lists. */
#ifndef DWKI_VERIFY_LOCATIONS_H
#define DWKI_VERIFY_LOCATIONS_H

#include "verify/info/unit_state.h"

/* The DIE's ranges must be known. */
void dwki_check_locations(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *scope);

#endif
