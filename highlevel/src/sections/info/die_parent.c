/* Parents and distant siblings, from an index of the places in a unit where the parent changes. */
#include "sections/context/layout.h"

#include <string.h>

/* From `start` on, DIEs are children of `parent`. Offsets count from the start of the unit. */
typedef struct run {
    uint32_t start;
    uint32_t parent;
    uint32_t after; /* in the run of a first child: the entry after the parent, 0 or BROKEN */
} run;

/* The walk failed among the parent's children. No DIE is at this offset. */
enum {
    BROKEN = 1
};

typedef struct ancestor {
    uint32_t offset;
    uint32_t first_run; /* of its children, if it has any */
} ancestor;

typedef struct parent_index {
    uint64_t end;      /* where the walk stopped */
    dwk_error problem; /* why, if it failed */
    size_t count;
    run runs[];
} parent_index;

typedef struct builder {
    dwki_memory *memory;
    DWKI_ARRAY(run) runs;
    DWKI_ARRAY(ancestor) ancestors; /* by depth */
} builder;

/* Notes what follows the children of the last DIE at `depth`, if it had any. */
static void set_after(builder *b, size_t depth, uint32_t after)
{
    if (depth + 1 < b->ancestors.count)
        b->runs.items[b->ancestors.items[depth].first_run].after = after;
}

static dwk_status add_die(builder *b, const dwk_die *die, dwk_error *error)
{
    uint32_t offset = (uint32_t)(die->offset - die->unit->info.offset);
    bool is_sibling = die->depth + 1 == b->ancestors.count;
    if (die->depth > 0 && !is_sibling)
        DWKI_TRY(DWKI_PUSH(b->memory, &b->runs, error,
                           (run){offset, b->ancestors.items[die->depth - 1].offset, 0}));
    set_after(b, die->depth, offset);
    b->ancestors.count = die->depth;
    return DWKI_PUSH(b->memory, &b->ancestors, error, (ancestor){offset, (uint32_t)b->runs.count});
}

static dwk_status collect(builder *b, const dwk_unit *unit, dwki_arena *arena, void **result,
                          dwk_error *error)
{
    dwk_die_iter iter = dwk_die_begin(unit, DWK_WALK_NULLS);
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

    if (status < 0) {
        uint32_t depth = dwk_die_iter_depth(&iter);
        for (uint32_t above = 0; above < depth; above++)
            set_after(b, above, BROKEN);
        set_after(b, depth, (uint32_t)(dwk_die_iter_offset(&iter) - unit->info.offset));
    }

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

static dwk_status get_index(const dwk_unit *unit, const parent_index **index, dwk_error *error)
{
    static const dwki_cache cache = {build_index};
    if (unit->info.end_offset - unit->info.offset > UINT32_MAX)
        return dwki_unit_fail(unit, DWK_E_LIMIT, "past the limit on a unit's size for parents",
                              unit->info.offset, UINT32_MAX, error);
    void *cached;
    DWKI_TRY(dwki_unit_cached(unit, &cache, &cached, error));
    *index = cached;
    return DWK_OK;
}

/* The last run that starts at or before `offset`, or NULL. */
static const run *find_run(const parent_index *index, uint64_t offset)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->runs[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &index->runs[low - 1] : NULL;
}

dwk_status dwk_die_parent(const dwk_die *die, dwk_die *parent, dwk_error *error)
{
    const dwk_unit *unit = die->unit;
    if (die->offset == unit->info.root_offset)
        return DWK_NOT_FOUND;
    const parent_index *index = NULL;
    DWKI_TRY(get_index(unit, &index, error));
    if (die->offset >= index->end)
        return index->problem.status < 0 ? dwki_fail_again(error, &index->problem) : DWK_NOT_FOUND;
    const run *found = find_run(index, die->offset - unit->info.offset);
    return found ? dwk_unit_die_at(unit, unit->info.offset + found->parent, parent, error)
                 : DWK_NOT_FOUND;
}

dwk_status dwki_die_indexed_sibling(const dwk_die *die, uint64_t first_child, uint64_t *offset,
                                    dwk_error *error)
{
    const parent_index *index = NULL;
    DWKI_TRY(get_index(die->unit, &index, error));
    uint64_t start = die->unit->info.offset;
    const run *found = find_run(index, first_child - start);
    if (!found || start + found->start != first_child || start + found->parent != die->offset)
        return DWK_NOT_FOUND;
    if (found->after == BROKEN)
        return dwki_fail_again(error, &index->problem);
    *offset = found->after ? start + found->after : 0;
    return DWK_OK;
}
