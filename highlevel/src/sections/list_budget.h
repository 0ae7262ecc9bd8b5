/* Bounds the reading of lists that DIEs share. N DIEs that name one list of N entries take little
 * room in a file, and would take N squared in time and memory. */
#ifndef DWKI_SECTIONS_LIST_BUDGET_H
#define DWKI_SECTIONS_LIST_BUDGET_H

#include "sections/internal.h"

#include <dwarf/highlevel/lists.h>

enum {
    DWKI_MAX_LIST_SHARING = 32, /* how often one pass over DIEs may read a whole section */
    DWKI_FREE_LIST_BYTES = 256, /* what each list may take besides */
};

/* For one pass over DIEs. Starts zeroed. */
typedef struct dwki_list_budget {
    uint64_t spent;
    uint64_t largest_section;
    uint64_t list_start;
} dwki_list_budget;

/* DWK_E_LIMIT if the list at `list` must not be read. Else dwki_list_budget_leave follows it. */
static inline dwk_status dwki_list_budget_enter(dwki_list_budget *budget, const dwk_list_iter *list,
                                                dwk_error *error)
{
    const dwk_section *section = dwk_list_iter_section(list);
    budget->list_start = dwk_list_iter_offset(list);
    if (!section)
        return DWK_OK;
    if (section->bytes.size > budget->largest_section)
        budget->largest_section = section->bytes.size;
    if (budget->spent <= DWKI_MAX_LIST_SHARING * budget->largest_section)
        return DWK_OK;
    dwki_fail_at(error, DWK_E_LIMIT, "past the limit on how often DIEs share lists",
                 budget->list_start);
    return dwki_in_section(section, DWK_E_LIMIT, error);
}

static inline void dwki_list_budget_leave(dwki_list_budget *budget, const dwk_list_iter *list)
{
    uint64_t end = dwk_list_iter_offset(list);
    if (dwk_list_iter_section(list) && end > budget->list_start + DWKI_FREE_LIST_BYTES)
        budget->spent += end - budget->list_start - DWKI_FREE_LIST_BYTES;
}

#endif
