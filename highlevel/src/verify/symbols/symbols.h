/* Checks of debug and unwind information against the program's symbols and headers. */
#ifndef DWKI_VERIFY_SYMBOLS_H
#define DWKI_VERIFY_SYMBOLS_H

#include "verify/info/unit_state.h"

#include <dwarf/lowlevel/eh_frame_hdr.h>

void dwki_check_function_symbol(dwki_unit_state *s, const dwki_entry *entry);
void dwki_check_variable_symbol(dwki_unit_state *s, const dwki_entry *entry);

/* Judges the functions that were at no live address. The unit's `functions` are sorted. */
void dwki_check_absent_functions(dwki_unit_state *s);

/* For an entry of the search table, at `place` in its section, whose FDE covers nothing. */
void dwki_check_empty_fde(dwki_verifier *v, const dwk_section *section, const dwk_eh_frame_hdr *hdr,
                          const dwk_eh_frame_hdr_entry *entry, uint64_t place);

#endif
