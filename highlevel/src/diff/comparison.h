/* One run of dwk_diff. It takes an inventory of each build, pairs their items, lists what differs
 * between partners, and sorts that list. */
#ifndef DWKI_DIFF_COMPARISON_H
#define DWKI_DIFF_COMPARISON_H

#include "diff/inventory.h"

enum {
    DWKI_OLD,
    DWKI_NEW,
    DWKI_SIDES,
};

/* A difference whose names are not spelled yet. */
typedef struct dwki_change {
    dwk_diff_subject subject;
    dwk_diff_effect effect;
    uint64_t weight;       /* the heavier comes first among its like */
    const dwki_item *item; /* it, its file or its type; NULL for a section */
    unsigned side;         /* that the item is of */
    const char *name;      /* of a member, an enumerator or a section */
    dwk_diff_state states[DWKI_SIDES];
    size_t first_line; /* in the comparison's `lines` */
    size_t line_count;
} dwki_change;

typedef struct dwki_comparison {
    dwki_inventory builds[DWKI_SIDES];
    dwki_memory *memory;
    dwk_diff_summary *summary;
    DWKI_ARRAY(dwki_change) changes;
    DWKI_ARRAY(uint32_t) lines;
} dwki_comparison;

static inline bool dwki_comparison_failed(const dwki_comparison *comparison)
{
    return dwki_inventory_failed(&comparison->builds[DWKI_OLD]) ||
           dwki_inventory_failed(&comparison->builds[DWKI_NEW]);
}

static inline void dwki_change_add(dwki_comparison *comparison, const dwki_change *change)
{
    (void)DWKI_PUSH(comparison->memory, &comparison->changes, NULL, *change);
}

static inline uint64_t dwki_excess(uint64_t amount, uint64_t other)
{
    return amount > other ? amount - other : 0;
}

/* Of something that only this side has. */
static inline dwk_diff_effect dwki_effect_of_single(unsigned side)
{
    return side == DWKI_OLD ? DWK_DIFF_LOST : DWK_DIFF_GAINED;
}

/* A change from one item's size to the other's. Either may be NULL. */
dwki_change dwki_size_change(dwk_diff_subject subject, const dwki_item *old, const dwki_item *new);

/* Gives items their partners. */
void dwki_pair_items(dwki_comparison *comparison);

void dwki_compare_lines(dwki_comparison *comparison);
void dwki_compare_types(dwki_comparison *comparison);

#endif
