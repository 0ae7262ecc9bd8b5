/* A decoded DIE, as the checks are given it. */
#ifndef DWKI_VERIFY_ENTRY_H
#define DWKI_VERIFY_ENTRY_H

#include "verify/info/die_plan.h"

#include <dwarf/highlevel/die.h>

typedef struct dwki_entry {
    const dwk_die *die;
    const dwk_attr *attrs;
    size_t attr_count;
    uint32_t kind;
    const dwki_die_plan *plan;
} dwki_entry;

/* The entry's attribute with that key, or NULL. */
static inline const dwk_attr *dwki_keyed(const dwki_entry *entry, dwki_key key)
{
    size_t position = entry->plan->keys[key];
    return position != 0 ? &entry->attrs[position - 1] : NULL;
}

/* Whether `attr`, which may be NULL, is a constant. */
static inline bool dwki_is_constant(const dwk_attr *attr)
{
    return attr && dwk_attr_kind_of(attr) == DWK_ATTR_CONSTANT;
}

#endif
