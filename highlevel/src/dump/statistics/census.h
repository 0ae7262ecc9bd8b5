/* One run of dwk_statistics_collect. */
#ifndef DWKI_DUMP_CENSUS_H
#define DWKI_DUMP_CENSUS_H

#include "dump/output_limit.h"
#include "query/variables/scope_coverage.h"
#include "sections/context/hash_set.h"

#include <dwarf/highlevel/statistics.h>

/* Tells functions, variables or lines apart by a 64-bit hash of what names them. Unlike a
 * dwki_hash_set, it never forgets one. Starts zeroed. */
typedef struct dwki_key_set {
    struct dwki_key_slot {
        uint64_t key;
        size_t number; /* from 1, in order of arrival; 0 in a free slot */
    } *slots;
    size_t capacity;
    size_t count;
} dwki_key_set;

/* All copies of one source function. */
typedef struct dwki_function_tally {
    uint64_t copies;
    uint64_t variables;
    bool has_source_position;
} dwki_function_tally;

typedef struct dwki_census {
    dwk_statistics *totals;
    dwk_statistics_options options;
    dwki_memory *memory;
    dwki_output_limit work;
    bool unit_had_problem;
    dwki_key_set function_keys;
    DWKI_ARRAY(dwki_function_tally) functions; /* by their number in `function_keys`, less 1 */
    dwki_key_set variable_keys;
    dwki_key_set line_keys;
} dwki_census;

static inline void dwki_tally(uint64_t *total, uint64_t amount)
{
    *total = dwki_add_saturating(*total, amount);
}

/* Counts work that the size of the file does not bound. False once there has been too much. */
static inline bool dwki_census_charge(dwki_census *census, uint64_t steps)
{
    return dwki_output_limit_charge(&census->work, steps);
}

/* Passes a failure on to the caller's `skipped`. True for DWK_OK alone. */
bool dwki_census_check(dwki_census *census, dwk_status status, const dwk_error *error);

/* Adds a key if it is new, and gives its number. 0 if there is no memory for it. */
size_t dwki_census_number(dwki_census *census, dwki_key_set *set, uint64_t key);

/* Mixes a string, which may be NULL, into a key. */
uint64_t dwki_census_mix_text(dwki_census *census, uint64_t key, const char *text);

void dwki_census_count_dies(dwki_census *census, const dwk_unit *unit);
void dwki_census_count_lines(dwki_census *census, const dwk_unit *unit);

#endif
