/* One run of dwk_statistics_collect. */
#ifndef DWKI_DUMP_CENSUS_H
#define DWKI_DUMP_CENSUS_H

#include "dump/key_set.h"
#include "query/variables/scope_coverage.h"

#include <dwarf/highlevel/statistics.h>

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

/* Passes a unit's first failure on to the caller's `skipped`. */
void dwki_census_report(dwki_census *census, const dwk_error *error);

/* True for DWK_OK alone. */
static inline bool dwki_census_check(dwki_census *census, dwk_status status, const dwk_error *error)
{
    if (status < 0)
        dwki_census_report(census, error);
    return status == DWK_OK;
}

void dwki_census_count_dies(dwki_census *census, const dwk_unit *unit);
void dwki_census_count_lines(dwki_census *census, const dwk_unit *unit);

#endif
