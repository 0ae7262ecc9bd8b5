/* Bounds the reading of lists and tables that DIEs share. N DIEs that name one list of N entries
 * take little room in a file, and would take N squared in time and memory. */
#ifndef DWKI_SECTIONS_SHARING_H
#define DWKI_SECTIONS_SHARING_H

#include "sections/context/services.h"

#include <dwarf/highlevel/lists.h>

enum {
    DWKI_MAX_SHARING = 32, /* how often one pass over DIEs may read a whole section */
    DWKI_FREE_BYTES = 256, /* what each list may take besides */
};

/* For one pass over DIEs. Starts zeroed. */
typedef struct dwki_sharing {
    uint64_t spent;
    uint64_t largest_section;
    uint64_t start;
} dwki_sharing;

/* DWK_E_LIMIT if what starts at `offset` must not be read. Else dwki_sharing_leave follows it. */
static inline dwk_status dwki_sharing_enter(dwki_sharing *sharing, const dwk_section *section,
                                            uint64_t offset, dwk_error *error)
{
    sharing->start = offset;
    if (section->bytes.size > sharing->largest_section)
        sharing->largest_section = section->bytes.size;
    if (sharing->spent <= DWKI_MAX_SHARING * sharing->largest_section)
        return DWK_OK;
    dwki_fail_at(error, DWK_E_LIMIT, "past the limit on how often DIEs share lists or line tables",
                 offset);
    return dwki_in_section(section, DWK_E_LIMIT, error);
}

static inline void dwki_sharing_leave(dwki_sharing *sharing, uint64_t end)
{
    if (end > sharing->start + DWKI_FREE_BYTES)
        sharing->spent += end - sharing->start - DWKI_FREE_BYTES;
}

/* The same for a cursor, which has no section if it holds a DIE's one range. */
static inline dwk_status dwki_sharing_enter_list(dwki_sharing *sharing, const dwk_list_iter *list,
                                                 dwk_error *error)
{
    const dwk_section *section = dwk_list_iter_section(list);
    return section ? dwki_sharing_enter(sharing, section, dwk_list_iter_offset(list), error)
                   : DWK_OK;
}

static inline void dwki_sharing_leave_list(dwki_sharing *sharing, const dwk_list_iter *list)
{
    if (dwk_list_iter_section(list))
        dwki_sharing_leave(sharing, dwk_list_iter_offset(list));
}

#endif
