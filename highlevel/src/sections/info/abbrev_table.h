/* Building the table of a unit's abbreviations. */
#ifndef DWKI_SECTIONS_ABBREV_TABLE_H
#define DWKI_SECTIONS_ABBREV_TABLE_H

#include "sections/info/compiled_abbrev.h"

/* A reader at the start of the unit's table. */
dwk_status dwki_abbrev_table_locate(const dwk_unit *unit, const dwk_section **section,
                                    dwk_reader *r, dwk_error *error);

/* With the store's lock held: builds the table at the reader in `arena`, which is the store's own
 * or a loan's. */
dwk_status dwki_abbrev_table_build(dwki_abbrev_store *store, dwki_arena *arena,
                                   const dwk_section *section, dwk_reader r, dwk_encoding encoding,
                                   const dwki_abbrev_table **result, dwk_error *error);

#endif
