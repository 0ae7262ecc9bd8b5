#include "query/nesting.h"

void dwki_nesting_index(dwki_nesting *nesting, const dwk_unit *unit, dwki_memory *memory)
{
    nesting->unit = NULL;
    nesting->nests.count = 0;
    size_t open = SIZE_MAX, count;
    dwk_die dies[128];
    dwk_die_iter walk = dwk_die_begin(unit, DWK_WALK_NULLS);
    while (dwk_die_next_batch(&walk, dies, DWKI_COUNT(dies), &count, NULL) == DWK_OK) {
        if (DWKI_RESERVE(memory, &nesting->nests, count, NULL) != DWK_OK)
            return;
        dwki_nest *nests = nesting->nests.items;
        for (const dwk_die *die = dies; die < dies + count; die++) {
            if (die->tag == 0 && open != SIZE_MAX) {
                nests[open].end_offset = die->offset;
                open = nests[open].outer;
            } else if (die->tag != 0 && dwk_die_has_children(die)) {
                nests[nesting->nests.count] = (dwki_nest){die->offset, UINT64_MAX, open};
                open = nesting->nests.count++;
            }
        }
    }
    nesting->unit = unit;
}

dwk_status dwki_nesting_parent(const dwki_nesting *nesting, const dwk_die *die, dwk_die *parent,
                               dwk_error *error)
{
    enum {
        MAX_CLIMB = 64
    }; /* past this, the context's index is the faster way */
    if (!nesting || nesting->unit != die->unit)
        return dwk_die_parent(die, parent, error);
    const dwki_nest *nests = nesting->nests.items;
    size_t before = dwki_count_up_to(nests, nesting->nests.count, sizeof *nests,
                                     offsetof(dwki_nest, offset), die->offset - 1);
    size_t index = before > 0 ? before - 1 : SIZE_MAX;
    for (int climbed = 0; index != SIZE_MAX && nests[index].end_offset < die->offset; climbed++) {
        if (climbed == MAX_CLIMB)
            return dwk_die_parent(die, parent, error);
        index = nests[index].outer;
    }
    return index == SIZE_MAX ? DWK_NOT_FOUND
                             : dwk_unit_die_at(die->unit, nests[index].offset, parent, error);
}
