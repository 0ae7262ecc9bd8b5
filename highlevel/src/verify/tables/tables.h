/* What the checks of tables and indexes share. */
#ifndef DWKI_VERIFY_TABLES_H
#define DWKI_VERIFY_TABLES_H

#include "verify/info/unit_state.h"

#include <dwarf/highlevel/lists.h>

/* Zeroed items that last until the task ends. NULL stops the run. */
void *dwki_tables_allocate(dwki_verifier *v, uint64_t count, size_t size);

/* Stops the run if `status` is want of memory. True for DWK_OK alone. */
bool dwki_tables_ok(dwki_verifier *v, dwk_status status);

/* How many units the file has, or 0 if that cannot be told. */
size_t dwki_tables_unit_count(dwki_verifier *v);

/* The unit at `index`, or NULL if it is bad, which is reported elsewhere. */
const dwk_unit *dwki_tables_unit(dwki_verifier *v, size_t index);

/* The unit of `.debug_info` at `unit_offset`, which `section` stores at `field`. DWK_NOT_FOUND if
 * none starts there; a failure means a bad unit, which is reported elsewhere. */
dwk_status dwki_tables_unit_at(dwki_verifier *v, const dwk_section *section, uint64_t field,
                               uint64_t unit_offset, const dwk_unit **unit);

/* The tag of a unit's root, or 0 if it cannot be read. */
uint32_t dwki_tables_root_tag(const dwk_unit *unit);

/* Fills `set` with a unit's addresses, sorted and merged. False if it states none, or they cannot
 * be read. */
bool dwki_tables_unit_ranges(dwki_verifier *v, const dwk_unit *unit, dwki_range_array *set);

static inline bool dwki_tables_holds(const dwki_range_array *set, dwk_range range)
{
    return dwki_ranges_holding(set->items, set->count, range) != NULL;
}

/* The end of the program's last section, or UINT64_MAX if that is not known. */
uint64_t dwki_tables_image_end(const dwki_verifier *v);

/* Whether an address lies past `image_end`, and is neither a tombstone nor a small negative
 * offset of a thread-local variable. For a string that it drops, mold writes 32 ones. */
static inline bool dwki_tables_is_wild(uint64_t address, unsigned size, uint64_t image_end)
{
    uint64_t mask = dwki_address_mask(size);
    return address > image_end && address != UINT32_MAX && address < mask - (mask >> 12 & 0xfffff);
}

#endif
