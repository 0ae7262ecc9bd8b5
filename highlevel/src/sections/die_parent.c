/* Parents, from an index of the places in a unit where the parent changes. */
#include "sections/core.h"

#include <string.h>

/* From `start` on, DIEs are children of `parent`. Both count from the start of the unit. */
typedef struct run {
    uint32_t start;
    uint32_t parent;
} run;

typedef struct parent_index {
    uint64_t end;      /* where the walk stopped */
    dwk_error problem; /* why, if it failed */
    size_t count;
    run runs[];
} parent_index;

typedef struct builder {
    dwki_memory *memory;
    DWKI_ARRAY(run) runs;
    DWKI_ARRAY(uint32_t) ancestors; /* by depth */
} builder;

static dwk_status add_die(builder *b, const dwk_die *die, dwk_error *error)
{
    uint32_t offset = (uint32_t)(die->offset - die->unit->info.offset);
    bool is_sibling = die->depth + 1 == b->ancestors.count;
    if (die->depth > 0 && !is_sibling)
        DWKI_TRY(DWKI_PUSH(b->memory, &b->runs, error,
                           (run){offset, b->ancestors.items[die->depth - 1]}));
    b->ancestors.count = die->depth;
    return DWKI_PUSH(b->memory, &b->ancestors, error, offset);
}

static dwk_status collect(builder *b, const dwk_unit *unit, dwki_arena *arena, void **result,
                          dwk_error *error)
{
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    dwk_die dies[16];
    size_t count;
    dwk_error problem;
    dwk_status status;
    while ((status = dwk_die_next_batch(&iter, dies, DWKI_COUNT(dies), &count, &problem)) ==
           DWK_OK) {
        for (size_t i = 0; i < count; i++)
            DWKI_TRY(add_die(b, &dies[i], error));
    }
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);

    size_t size = b->runs.count * sizeof(run);
    parent_index *index = dwki_arena_allocate(arena, 1, sizeof *index + size, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    index->end = dwk_die_iter_offset(&iter);
    if (status < 0)
        index->problem = problem;
    index->count = b->runs.count;
    if (size > 0)
        memcpy(index->runs, b->runs.items, size);
    *result = index;
    return DWK_OK;
}

static dwk_status build_index(const void *unit, dwki_arena *arena, void **result, dwk_error *error)
{
    builder b = {.memory = arena->memory};
    dwk_status status = collect(&b, unit, arena, result, error);
    dwki_release(b.memory, b.runs.items);
    dwki_release(b.memory, b.ancestors.items);
    return status;
}

dwk_status dwk_die_parent(const dwk_die *die, dwk_die *parent, dwk_error *error)
{
    static const dwki_cache cache = {build_index};
    const dwk_unit *unit = die->unit;
    if (die->offset == unit->info.root_offset)
        return DWK_NOT_FOUND;
    if (unit->info.end_offset - unit->info.offset > UINT32_MAX)
        return dwki_unit_fail(unit, DWK_E_LIMIT, "past the limit on a unit's size for parents",
                              unit->info.offset, UINT32_MAX, error);
    void *cached;
    DWKI_TRY(dwki_unit_cached(unit, &cache, &cached, error));
    const parent_index *index = cached;
    if (die->offset >= index->end)
        return index->problem.status < 0 ? dwki_fail_again(error, &index->problem) : DWK_NOT_FOUND;

    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->runs[middle].start <= die->offset - unit->info.offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return DWK_NOT_FOUND;
    return dwk_unit_die_at(unit, unit->info.offset + index->runs[low - 1].parent, parent, error);
}
