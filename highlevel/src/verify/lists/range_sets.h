/* Sets of address ranges. */
#ifndef DWKI_VERIFY_RANGE_SETS_H
#define DWKI_VERIFY_RANGE_SETS_H

#include "verify/verifier.h"

/* A range, and the DIE or unit that it belongs to. */
typedef struct dwki_owned_range {
    dwk_range range;
    uint64_t owner;
} dwki_owned_range;

typedef DWKI_ARRAY(dwki_owned_range) dwki_range_array;

/* The ranges that these search are sorted and merged. */
void dwki_ranges_add(dwki_verifier *v, dwki_range_array *array, dwk_range range, uint64_t owner);
void dwki_ranges_sort(dwki_verifier *v, dwki_owned_range *ranges, size_t count);
size_t dwki_ranges_merge(dwki_owned_range *sorted, size_t count);
const dwki_owned_range *dwki_ranges_holding(const dwki_owned_range *ranges, size_t count,
                                            dwk_range range);

#endif
