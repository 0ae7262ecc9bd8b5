/* Which unit holds an address. The units' own ranges decide, since `.debug_aranges` may be partial
 * or wrong, and reading a root DIE costs little more than finding its unit. */
#include "query/address/address_index.h"

#include "sections/context/sharing.h"

/* Where units overlap, this many are searched for a function. */
enum {
    MAX_UNITS_TRIED = 16,
};

typedef struct unit_index {
    dwki_intervals ranges; /* to unit indexes */
    dwk_error damage;
} unit_index;

typedef dwk_status add_ranges_function(const dwk_unit *unit, dwki_interval_array *array,
                                       dwki_sharing *sharing, dwk_error *error);

static dwk_status add_declared_ranges(const dwk_unit *unit, dwki_interval_array *array,
                                      dwki_sharing *sharing, dwk_error *error)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwki_memory *memory = dwki_context_memory(info->context);
    dwk_die root;
    dwk_list_iter iter;
    dwk_range range;
    dwk_status status;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    DWKI_TRY(dwk_die_ranges(&root, &iter, error));
    DWKI_TRY(dwki_sharing_enter_list(sharing, &iter, error));
    while ((status = dwk_range_next(&iter, &range, error)) == DWK_OK)
        if (dwki_range_is_live(info->context, unit, range))
            DWKI_TRY(dwki_interval_add(memory, array, range, info->index, error));
    dwki_sharing_leave_list(sharing, &iter);
    return status;
}

/* A unit need not state its ranges. Its line table then tells them. */
static dwk_status add_implied_ranges(const dwk_unit *unit, dwki_interval_array *array,
                                     dwki_sharing *sharing, dwk_error *error)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwk_die root;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    if (root.tag == DWK_TAG_partial_unit || dwk_die_has_attr(&root, DWK_AT_ranges) ||
        dwk_die_has_attr(&root, DWK_AT_high_pc))
        return DWK_OK;
    dwk_line_table table;
    DWKI_TRY(dwk_unit_line_table(unit, &table, error));
    DWKI_TRY(dwki_sharing_enter(sharing, table.section, table.offset, error));
    dwki_sharing_leave(sharing, table.end_offset);
    const dwki_intervals *sequences;
    DWKI_TRY(dwki_unit_sequences(unit, &sequences, error));
    for (size_t i = 0; i < sequences->count; i++) {
        dwk_range range = {sequences->items[i].begin, sequences->items[i].end};
        DWKI_TRY(dwki_interval_add(dwki_context_memory(info->context), array, range, info->index,
                                   error));
    }
    return DWK_OK;
}

static dwk_status build_index(const dwk_context *context, add_ranges_function *add_ranges,
                              dwki_arena *arena, void **result, dwk_error *error)
{
    unit_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    size_t count = 0;
    dwk_error failure;
    DWKI_TRY(dwki_note_damage(dwk_unit_count(context, &count, &failure), &failure, &index->damage,
                              error));
    dwki_interval_array array = {0};
    dwki_sharing sharing = {0};
    dwk_status status = DWK_OK;
    for (size_t i = 0; i < count && status == DWK_OK; i++) {
        const dwk_unit *unit;
        status = dwk_unit_by_index(context, i, &unit, &failure);
        if (status == DWK_OK && dwki_unit_may_hold_code(unit))
            status = add_ranges(unit, &array, &sharing, &failure);
        status = dwki_note_damage(status, &failure, &index->damage, error);
    }
    if (status == DWK_OK)
        status = dwki_intervals_build(&array, arena, &index->ranges, error);
    dwki_release(arena->memory, array.items);
    return status;
}

static dwk_status build_declared(const void *context, dwki_arena *arena, void **result,
                                 dwk_error *error)
{
    return build_index(context, add_declared_ranges, arena, result, error);
}

static dwk_status build_implied(const void *context, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    return build_index(context, add_implied_ranges, arena, result, error);
}

/* With its split unit missing, a skeleton may still describe the functions itself. */
static dwk_status enter_unit(dwki_place *place, dwk_error *error)
{
    dwk_status split = dwk_unit_split(place->unit, &place->full, error);
    if (split != DWK_OK)
        place->full = place->unit;
    dwk_status status =
        dwki_function_at(place->full, place->address, &place->function, split < 0 ? NULL : error);
    if (split < 0)
        return split;
    return status < 0 ? status : DWK_OK;
}

/* A linker keeps the first copy of a COMDAT section, and points the other units' entries at it even
 * if their copies differ. At address 0, though, the first unit's code may have been dropped. */
static bool owns_address(const dwk_unit *unit, const dwki_interval *range, uint64_t address)
{
    const dwki_intervals *sequences;
    return range->begin != 0 && dwki_unit_sequences(unit, &sequences, NULL) == DWK_OK &&
           dwki_interval_first(sequences, address);
}

static dwk_status search(const dwk_context *context, const unit_index *index, dwki_place *place,
                         dwk_error *error)
{
    const dwki_interval *range = dwki_interval_first(&index->ranges, place->address);
    for (unsigned tried = 0; range && !place->function && tried < MAX_UNITS_TRIED; tried++) {
        dwki_place candidate = {.address = place->address};
        DWKI_TRY(dwk_unit_by_index(context, range->value, &candidate.unit, error));
        dwk_status status = enter_unit(&candidate, error);
        if (!place->unit || candidate.function)
            *place = candidate;
        DWKI_TRY(status);
        if (!place->function && owns_address(candidate.unit, range, place->address))
            break;
        range = dwki_interval_next(range, place->address);
    }
    return place->unit ? DWK_OK : DWK_NOT_FOUND;
}

static dwk_status place_in(const dwk_context *context, dwki_place *place, dwk_error *error)
{
    static const dwki_cache declared_ranges = {build_declared};
    static const dwki_cache implied_ranges = {build_implied};
    unit_index *declared, *implied;
    DWKI_TRY(dwki_context_cached(context, &declared_ranges, (void **)&declared, error));
    dwk_status status = search(context, declared, place, error);
    if (status != DWK_NOT_FOUND)
        return status;
    DWKI_TRY(dwki_context_cached(context, &implied_ranges, (void **)&implied, error));
    status = search(context, implied, place, error);
    if (status != DWK_NOT_FOUND)
        return status;
    return dwki_miss(declared->damage.status < 0 ? &declared->damage : &implied->damage, error);
}

dwk_status dwki_place_at(const dwk_context *context, uint64_t address, dwki_place *place,
                         dwk_error *error)
{
    *place = (dwki_place){.address = address};
    dwk_status status =
        dwki_context_is_moved(context) ? DWK_NOT_FOUND : place_in(context, place, error);
    if (status != DWK_NOT_FOUND)
        return status;
    const dwk_context *object;
    DWKI_TRY(dwki_context_map_address(context, address, &object, &place->address, error));
    return place_in(object, place, error);
}

dwk_status dwki_place_from(const dwk_context *context, const dwk_unit *unit, uint64_t address,
                           dwki_place *place, dwk_error *error)
{
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    *place = (dwki_place){.unit = skeleton ? skeleton : unit, .address = address};
    if (dwk_unit_get_info(place->unit)->context == context && dwki_is_overlaid(context, address))
        return enter_unit(place, error);
    return dwki_place_at(context, address, place, error);
}
