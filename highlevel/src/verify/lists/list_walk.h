/* A list's entries, with its failures reported and its bytes counted as used. */
#ifndef DWKI_VERIFY_LIST_WALK_H
#define DWKI_VERIFY_LIST_WALK_H

#include "verify/info/unit_state.h"

#include <dwarf/highlevel/lists.h>

typedef struct dwki_list_walk {
    dwk_list_iter iter;
    const dwk_attr *attr;
    const dwk_section *section;
    uint64_t start;
    bool failed;
} dwki_list_walk;

bool dwki_list_walk_begin(dwki_unit_state *s, const dwk_attr *attr, dwki_list_walk *walk);
bool dwki_list_walk_next(dwki_unit_state *s, dwki_list_walk *walk, dwk_list_entry *entry);
void dwki_list_bytes_use(dwki_unit_state *s, const dwk_section *section, uint64_t begin,
                         uint64_t end);
uint64_t dwki_list_budget(const dwki_unit_state *s);

#endif
