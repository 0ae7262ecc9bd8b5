#include "query/names/nesting.h"

static void widen(dwk_range *span, const dwk_die *parameter)
{
    *span = (dwk_range){span->end ? span->begin : parameter->offset, parameter->offset + 1};
}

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
            if (dwki_is_template_parameter(die->tag) && open != SIZE_MAX)
                widen(&nests[open].parameters, die);
            if (die->tag == 0 && open != SIZE_MAX) {
                nests[open].end_offset = die->offset;
                open = nests[open].outer;
            } else if (die->tag != 0 && dwk_die_has_children(die)) {
                nests[nesting->nests.count] = (dwki_nest){die->offset, UINT64_MAX, open, {0, 0}};
                open = nesting->nests.count++;
            }
        }
    }
    nesting->unit = unit;
}

/* The index of the last nest that starts by `offset`, or SIZE_MAX. */
static size_t last_up_to(const dwki_nesting *nesting, uint64_t offset)
{
    size_t count = dwki_count_up_to(nesting->nests.items, nesting->nests.count, sizeof(dwki_nest),
                                    offsetof(dwki_nest, offset), offset);
    return count > 0 ? count - 1 : SIZE_MAX;
}

/* False if the DIE is not indexed. */
static bool look_up_parameters(const dwki_nesting *nesting, const dwk_die *die, dwk_range *offsets)
{
    size_t index =
        nesting && nesting->unit == die->unit ? last_up_to(nesting, die->offset) : SIZE_MAX;
    if (index == SIZE_MAX || nesting->nests.items[index].offset != die->offset)
        return false;
    *offsets = nesting->nests.items[index].parameters;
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
    for (int searched = 0; status == DWK_OK && searched < MAX_SEARCHED; searched++) {
        if (dwki_is_template_parameter(child.tag))
            widen(offsets, &child);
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
    size_t index = last_up_to(nesting, die->offset - 1);
    for (int climbed = 0; index != SIZE_MAX && nests[index].end_offset < die->offset; climbed++) {
        if (climbed == MAX_CLIMB)
            return dwk_die_parent(die, parent, error);
        index = nests[index].outer;
    }
    return index == SIZE_MAX ? DWK_NOT_FOUND
                             : dwk_unit_die_at(die->unit, nests[index].offset, parent, error);
}
