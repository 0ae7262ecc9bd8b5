/* The first half of dwk_apple_table_read, for a table whose atoms may be at fault. */
#ifndef DWKI_SECTIONS_APPLE_H
#define DWKI_SECTIONS_APPLE_H

#include <dwarf/highlevel/apple.h>

/* Fills in a table that has its context and section. Its buckets and hashes can then be read. */
dwk_status dwki_apple_header_read(dwk_apple_table *table, dwk_error *error);

#endif
