/* Checks of the addresses of units, functions, blocks and call sites. */
#ifndef DWKI_VERIFY_RANGES_H
#define DWKI_VERIFY_RANGES_H

#include "verify/info/unit_state.h"

static inline bool dwki_scope_holds(const dwki_unit_state *s, const dwki_die_scope *scope,
                                    dwk_range range)
{
    return dwki_ranges_holding(s->ranges.items + scope->first_range,
                               scope->end_range - scope->first_range, range);
}

void dwki_check_ranges(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope);
void dwki_check_child_ranges(dwki_unit_state *s, const dwki_die_scope *scope);
void dwki_check_call_site(dwki_unit_state *s, const dwki_entry *entry);
void dwki_check_functions(dwki_unit_state *s);

#endif
