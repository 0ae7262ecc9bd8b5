/* The check of a unit's line table. */
#ifndef DWKI_VERIFY_LINES_H
#define DWKI_VERIFY_LINES_H

#include "verify/info/unit_state.h"

/* Fills in `s->lines`; the root's ranges must be known. */
void dwki_check_unit_lines(dwki_unit_state *s, const dwk_die *root);

#endif
