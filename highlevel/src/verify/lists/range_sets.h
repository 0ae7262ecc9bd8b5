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

/* gold leaves the functions of a dropped section at their offsets in it, which can be live
 * addresses. Given a dropped range, this raises `*end` to how far such functions may reach. */
static inline void dwki_note_dropped(dwk_range range, unsigned address_size, uint64_t *end)
{
    if (range.begin < dwki_address_mask(address_size) - 1 && range.end > *end)
        *end = range.end;
}

#endif
