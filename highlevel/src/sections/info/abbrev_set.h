/* The distinct abbreviations of a context, each compiled once. The store's lock must be held. */
#ifndef DWKI_SECTIONS_ABBREV_SET_H
#define DWKI_SECTIONS_ABBREV_SET_H

#include "sections/info/compiled_abbrev.h"

/* The compiled form of the abbreviation at the reader, which is moved past it. DWK_END at the
 * table's end. */
dwk_status dwki_abbrev_intern(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                              dwk_encoding encoding, uint64_t *code, const dwki_abbrev **abbrev,
                              dwk_error *error);

/* Sets `store->parsed` to the abbreviations before the table's end or its first fault. */
dwk_status dwki_abbrev_intern_table(dwki_abbrev_store *store, const dwk_section *section,
                                    dwk_reader *r, dwk_encoding encoding, dwk_error *error);

#endif
