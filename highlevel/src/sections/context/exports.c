#include "sections/context/exports.h"

#include "sections/context/layout.h"

static int compare_exports(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_export *)left)->address,
                            ((const dwki_export *)right)->address);
}

static dwk_status build_exports(const void *owner, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    const dwk_context *context = owner;
    dwki_export_table *table = *result = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    if (context->source->exports)
        DWKI_TRY(context->source->exports(context->state, arena, table, error));
    return dwki_sort(arena->memory, table->items, table->count, sizeof *table->items,
                     compare_exports, error);
}

dwk_status dwki_context_exports(const dwk_context *context, const dwki_export_table **table,
                                dwk_error *error)
{
    static const dwki_cache cache = {build_exports};
    void *cached;
    DWKI_TRY(dwki_context_cached(context, &cache, &cached, error));
    *table = cached;
    return DWK_OK;
}
