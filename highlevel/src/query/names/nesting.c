#include "query/names/nesting.h"

#define NO_NEST UINT32_MAX

static bool is_indexable(const dwk_unit *unit)
{
    return dwk_unit_get_info(unit)->length < UINT32_MAX;
}

static void add_parameter(dwki_nest *nest, const dwk_die *parameter)
{
    nest->last_parameter = (uint32_t)(parameter->offset - nest->offset);
    if (nest->first_parameter == 0)
        nest->first_parameter = nest->last_parameter;
}

void dwki_nesting_index(dwki_nesting *nesting, const dwk_unit *unit, dwki_memory *memory)
{
    nesting->unit = NULL;
    nesting->nests.count = 0;
    if (!is_indexable(unit))
        return;
    uint32_t open = NO_NEST;
    size_t count;
    dwk_die dies[128];
    dwk_die_iter walk = dwk_die_begin(unit, DWK_WALK_NULLS);
    while (dwk_die_next_batch(&walk, dies, DWKI_COUNT(dies), &count, NULL) == DWK_OK) {
        if (DWKI_RESERVE(memory, &nesting->nests, count, NULL) != DWK_OK)
            return;
        dwki_nest *nests = nesting->nests.items;
        for (const dwk_die *die = dies; die < dies + count; die++) {
            if (dwki_is_template_parameter(die->tag) && open != NO_NEST)
                add_parameter(&nests[open], die);
            if (die->tag == 0 && open != NO_NEST) {
                nests[open].end = (uint32_t)(die->offset - nests[open].offset);
                open = nests[open].outer;
            } else if (die->tag != 0 && dwk_die_has_children(die)) {
                nests[nesting->nests.count] = (dwki_nest){die->offset, UINT32_MAX, open, 0, 0};
                open = (uint32_t)nesting->nests.count++;
            }
        }
    }
    nesting->unit = unit;
}

/* The index of the last nest that starts by `offset`, or NO_NEST. */
static uint32_t last_up_to(const dwki_nesting *nesting, uint64_t offset)
{
    size_t count = dwki_count_up_to(nesting->nests.items, nesting->nests.count, sizeof(dwki_nest),
                                    offsetof(dwki_nest, offset), offset);
    return count > 0 ? (uint32_t)(count - 1) : NO_NEST;
}

/* False if the DIE is not indexed. */
static bool look_up_parameters(const dwki_nesting *nesting, const dwk_die *die, dwk_range *offsets)
{
    uint32_t index =
        nesting && nesting->unit == die->unit ? last_up_to(nesting, die->offset) : NO_NEST;
    if (index == NO_NEST || nesting->nests.items[index].offset != die->offset)
        return false;
    const dwki_nest *nest = &nesting->nests.items[index];
    *offsets = nest->first_parameter == 0 ? (dwk_range){0, 0}
                                          : (dwk_range){die->offset + nest->first_parameter,
                                                        die->offset + nest->last_parameter + 1};
    return true;
}

static dwk_status build_kept(const void *unit, dwki_arena *arena, void **result, dwk_error *error)
{
    dwki_nesting built = {0};
    dwki_nesting_index(&built, unit, arena->memory);
    dwki_nesting *kept = *result = dwki_arena_allocate(arena, 1, sizeof *kept, error);
    dwki_nest *nests =
        dwki_arena_keep(arena, built.nests.items, built.nests.count, sizeof *nests, error);
    if (kept && nests) {
        *kept = built;
        kept->nests.items = nests;
    }
    dwki_release(arena->memory, built.nests.items);
    return kept && nests ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status search_parameters(const dwk_die *die, dwk_range *offsets, dwk_error *error)
{
    enum {
        MAX_SEARCHED = 64
    };
    static const dwki_cache cache = {build_kept};
    *offsets = (dwk_range){0, 0};
    dwk_die child;
    dwk_status status = dwk_die_child(die, &child, error);
    uint64_t most = is_indexable(die->unit) ? MAX_SEARCHED : UINT64_MAX;
    for (uint64_t searched = 0; status == DWK_OK && searched < most; searched++) {
        if (dwki_is_template_parameter(child.tag))
            *offsets = (dwk_range){offsets->end ? offsets->begin : child.offset, child.offset + 1};
        status = dwk_die_sibling(&child, &child, error);
    }
    if (status != DWK_OK)
        return status < 0 ? status : DWK_OK;
    void *kept;
    DWKI_TRY(dwki_unit_cached(die->unit, &cache, &kept, error));
    look_up_parameters(kept, die, offsets);
    return DWK_OK;
}

dwk_status dwki_nesting_parameters(const dwki_nesting *nesting, const dwk_die *die,
                                   dwk_range *offsets, dwk_error *error)
{
    if (!look_up_parameters(nesting, die, offsets))
        DWKI_TRY(search_parameters(die, offsets, error));
    return offsets->end == 0 ? DWK_NOT_FOUND : DWK_OK;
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
    uint32_t index = last_up_to(nesting, die->offset - 1);
    for (int climbed = 0; index != NO_NEST && nests[index].end < die->offset - nests[index].offset;
         climbed++) {
        if (climbed == MAX_CLIMB)
            return dwk_die_parent(die, parent, error);
        index = nests[index].outer;
    }
    return index == NO_NEST ? DWK_NOT_FOUND
                            : dwk_unit_die_at(die->unit, nests[index].offset, parent, error);
}
