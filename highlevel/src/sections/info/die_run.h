/* Tight loops over the DIEs of common shapes. Each stops before any DIE that it is not sure of,
 * near the section's end, and at the entry that ends the walk; the general walk takes those. */
#ifndef DWKI_SECTIONS_DIE_RUN_H
#define DWKI_SECTIONS_DIE_RUN_H

#include "sections/info/compiled_abbrev.h"

typedef struct dwki_die_run {
    const dwk_unit *unit;
    const dwki_abbrev_table *table;
    size_t offset;
    int64_t depth;
    size_t die_count; /* of the batch so far */
    size_t attr_count;
} dwki_die_run;

/* Stops before rising to `stop_depth`. */
void dwki_die_run_skip(dwki_die_run *run, uint32_t stop_depth);

/* These may write anywhere in the room that the batch has. */
void dwki_die_run_keep(dwki_die_run *run, const dwk_die_batch *batch, bool keeps_nulls);
void dwki_die_run_decode(dwki_die_run *run, const dwk_die_batch *batch, bool keeps_nulls);

#endif
