/* One pass over a line table, which checks it and gathers what DIEs need to know of it. */
#ifndef DWKI_VERIFY_LINE_SCAN_H
#define DWKI_VERIFY_LINE_SCAN_H

#include "verify/line/line_facts.h"

#include <dwarf/highlevel/line.h>

typedef struct dwki_line_scan {
    dwki_verifier *v;
    const dwk_line_table *table;
    bool quiet;                          /* the table is checked by another task */
    const dwki_owned_range *unit_ranges; /* that its rows should lie in, if there are any */
    size_t unit_range_count;
} dwki_line_scan;

/* The arrays of `facts` come from `arena`. This fails only for want of memory. */
dwk_status dwki_scan_lines(const dwki_line_scan *scan, dwki_arena *arena, dwki_line_facts *facts);

#endif
