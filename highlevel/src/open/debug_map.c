/* Addresses between a Mach-O program and the objects of its debug map. */
#include "open/file_source.h"

/* A symbol's extent, on one side of the map. */
typedef struct extent {
    uint64_t address;
    uint64_t size;
    const dwk_debug_map_symbol *symbol;
    size_t entry;
} extent;

typedef struct extents {
    extent *items;
    size_t count;
} extents;

typedef struct mapped_object {
    dwk_context *context;
    dwk_error problem; /* if there is no context */
} mapped_object;

typedef struct map_slot {
    dwki_file_source *file;
    size_t index;
    _Atomic(void *) object;
} map_slot;

typedef struct debug_map {
    map_slot *slots;
    size_t slot_count;
    extents linked;
} debug_map;

static int compare_extents(const void *left, const void *right)
{
    return dwki_compare_u64(((const extent *)left)->address, ((const extent *)right)->address);
}

static const extent *find_extent(const extents *sorted, uint64_t address)
{
    size_t before = dwki_count_up_to(sorted->items, sorted->count, sizeof(extent),
                                     offsetof(extent, address), address);
    const extent *found = before > 0 ? &sorted->items[before - 1] : NULL;
    bool covers = found && (address == found->address || address - found->address < found->size);
    return covers ? found : NULL;
}

static dwk_status count_map(const dwki_file_source *file, size_t *entry_count, size_t *symbol_count,
                            dwk_error *error)
{
    const dwk_debug_map_entry *entry;
    dwk_status status;
    for (; (status = dwk_object_debug_map_by_index(file->object, *entry_count, &entry, error)) ==
           DWK_OK;
         ++*entry_count)
        *symbol_count += entry->symbol_count;
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status build_map(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    dwki_file_source *file = (dwki_file_source *)owner;
    size_t entry_count = 0, symbol_count = 0;
    DWKI_TRY(count_map(file, &entry_count, &symbol_count, error));
    const dwk_object *dsym;
    dwk_error problem;
    dwk_status status =
        entry_count > 0 ? dwki_file_debug_file(file, &dsym, &problem) : DWK_NOT_FOUND;
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    if (status == DWK_OK)
        entry_count = symbol_count = 0;

    debug_map *map = dwki_arena_allocate(arena, 1, sizeof *map, error);
    map_slot *slots = dwki_arena_allocate(arena, entry_count, sizeof *slots, error);
    extent *linked = dwki_arena_allocate(arena, symbol_count, sizeof *linked, error);
    if (!map || !slots || !linked)
        return DWK_E_NO_MEMORY;
    *map = (debug_map){slots, entry_count, {linked, 0}};
    for (size_t i = 0; i < entry_count; i++) {
        const dwk_debug_map_entry *entry;
        DWKI_TRY(dwk_object_debug_map_by_index(file->object, i, &entry, error));
        slots[i].file = file;
        slots[i].index = i;
        for (size_t j = 0; j < entry->symbol_count; j++) {
            const dwk_debug_map_symbol *symbol = &entry->symbols[j];
            linked[map->linked.count++] = (extent){symbol->address, symbol->size, symbol, i};
        }
    }
    *result = map;
    return dwki_sort(arena->memory, linked, symbol_count, sizeof *linked, compare_extents, error);
}

static dwk_status get_map(dwki_file_source *file, const debug_map **map, dwk_error *error)
{
    static const dwki_cache cache = {build_map};
    void *cached;
    DWKI_TRY(dwki_slot_cached(file->context, &file->debug_map, &cache, file, &cached, error));
    *map = cached;
    return DWK_OK;
}

static dwk_status open_mapped(const map_slot *slot, mapped_object *mapped)
{
    dwki_file_source *file = slot->file;
    dwk_object *object;
    dwk_context *context;
    DWKI_TRY(dwk_companion_open_mapped_object(file->object, slot->index, &file->search, &object,
                                              &mapped->problem));
    dwk_status status = dwki_file_context_open_child(file, object, &context, &mapped->problem);
    if (status != DWK_OK) {
        dwk_object_close(object);
        return status;
    }
    dwki_file_context_own(context, object);
    DWKI_TRY(dwki_file_keep_child(file, context, &mapped->problem));
    DWKI_TRY(dwk_object_debug_map_by_index(file->object, slot->index,
                                           &dwki_file_of(context)->map_entry, &mapped->problem));
    mapped->context = context;
    return DWK_OK;
}

static dwk_status build_mapped(const void *slot, dwki_arena *arena, void **result, dwk_error *error)
{
    mapped_object *mapped = dwki_arena_allocate(arena, 1, sizeof *mapped, error);
    if (!mapped)
        return DWK_E_NO_MEMORY;
    *result = mapped;
    return open_mapped(slot, mapped) == DWK_E_NO_MEMORY ? dwki_fail_again(error, &mapped->problem)
                                                        : DWK_OK;
}

dwk_status dwki_file_mapped_object(void *state, size_t index, const dwk_context **object,
                                   dwk_error *error)
{
    static const dwki_cache cache = {build_mapped};
    dwki_file_source *file = state;
    if (dwki_context_is_moved(file->context))
        return index == 0 ? dwki_file_moved_context(file, object, error) : DWK_END;
    const debug_map *map;
    dwk_error problem;
    dwk_status status = get_map(file, &map, &problem);
    /* A map that cannot be read counts as one bad object, so that a loop over them ends. */
    if (status < 0)
        return index == 0 || status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &problem) : DWK_END;
    if (status != DWK_OK)
        return status;
    if (index >= map->slot_count)
        return DWK_END;
    map_slot *slot = &map->slots[index];
    void *cached;
    DWKI_TRY(dwki_slot_cached(file->context, &slot->object, &cache, slot, &cached, error));
    const mapped_object *mapped = cached;
    *object = mapped->context;
    return mapped->context ? DWK_OK : dwki_fail_again(error, &mapped->problem);
}

dwk_status dwki_file_map_address(void *state, uint64_t address, const dwk_context **object,
                                 uint64_t *object_address, dwk_error *error)
{
    dwki_file_source *file = state;
    if (dwki_context_is_moved(file->context)) {
        *object_address = dwki_moved_address(file->object, file->debug_file.object,
                                             0 - file->debug_file.bias, address);
        return dwki_file_moved_context(file, object, error);
    }
    const debug_map *map;
    DWKI_TRY(get_map(file, &map, error));
    const extent *found = find_extent(&map->linked, address);
    if (!found)
        return DWK_NOT_FOUND;
    const dwk_symbol *symbol;
    DWKI_TRY(dwki_file_mapped_object(state, found->entry, object, error));
    DWKI_TRY(dwk_object_symbol_by_name(dwk_context_object(*object), found->symbol->name, &symbol,
                                       error));
    *object_address = symbol->address + (address - found->address);
    return DWK_OK;
}

/* The extents of a mapped object's symbols, by their addresses in that object. */
static dwk_status build_unlinked(const void *context, dwki_arena *arena, void **result,
                                 dwk_error *error)
{
    const dwki_file_source *file = dwki_file_of(context);
    const dwk_debug_map_entry *entry = file->map_entry;
    extents *sorted = dwki_arena_allocate(arena, 1, sizeof *sorted, error);
    extent *items = dwki_arena_allocate(arena, entry->symbol_count, sizeof *items, error);
    if (!sorted || !items)
        return DWK_E_NO_MEMORY;
    sorted->items = items;
    for (size_t i = 0; i < entry->symbol_count; i++) {
        const dwk_debug_map_symbol *linked = &entry->symbols[i];
        const dwk_symbol *symbol;
        dwk_status status = dwk_object_symbol_by_name(file->object, linked->name, &symbol, error);
        if (status < 0)
            return status;
        if (status == DWK_OK)
            items[sorted->count++] = (extent){symbol->address, linked->size, linked, 0};
    }
    *result = sorted;
    return dwki_sort(arena->memory, items, sorted->count, sizeof *items, compare_extents, error);
}

dwk_status dwki_file_unmap_address(void *state, const dwk_context *object, uint64_t object_address,
                                   uint64_t *address, dwk_error *error)
{
    static const dwki_cache cache = {build_unlinked};
    const dwki_file_source *program = state;
    if (dwki_context_is_moved(program->context)) {
        const dwk_object *debug_file = program->debug_file.object;
        *address = dwki_moved_address(debug_file, program->object, program->debug_file.bias,
                                      object_address);
        return dwk_object_section_at(debug_file, object_address) ? DWK_OK : DWK_NOT_FOUND;
    }
    const dwki_file_source *file = dwki_file_of(object);
    if (!file || !file->map_entry)
        return dwki_fail(error, DWK_E_ARGUMENT, "the context is not that of a mapped object");
    void *cached;
    DWKI_TRY(dwki_context_cached(object, &cache, &cached, error));
    const extent *found = find_extent(cached, object_address);
    if (!found)
        return DWK_NOT_FOUND;
    *address = found->symbol->address + (object_address - found->address);
    return DWK_OK;
}
