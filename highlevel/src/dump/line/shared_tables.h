/* Which units share a line table, so that a dump reads its files once and not once for each. */
#ifndef DWKI_DUMP_SHARED_TABLES_H
#define DWKI_DUMP_SHARED_TABLES_H

#include "sections/line/line_internal.h"

/* A table as seen from one compilation directory, on which its paths depend. */
typedef struct dwki_shared_table {
    const dwk_section *section;
    uint64_t offset;
    uint64_t end_offset;
    const char *directory;
    const dwk_unit *unit; /* stands for all that use it; a type unit only if all are */
    bool is_past_limit;
    _Atomic(void *) files; /* a slot for file_names.c */
} dwki_shared_table;

/* The entry for a table from dwk_unit_line_table. The first call indexes the table's context.
 * DWK_E_LIMIT if tables that overlap, or one in many directories, add up to too much. */
dwk_status dwki_shared_table_of(const dwk_line_table *table, dwki_shared_table **shared,
                                dwk_error *error);

#endif
