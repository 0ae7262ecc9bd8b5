/* Matching the units of a .dwp file to the rows of its indexes (DWARF 5, 7.3.5). */
#include "sections/context/layout.h"

#include <dwarf/highlevel/package.h>

/* The index keeps only the low 32 bits of offsets, so a row is known by those and its size. */
typedef struct row_place {
    uint64_t key;
    uint64_t signature;
    uint32_t row;
    bool taken;
} row_place;

typedef struct package {
    const dwk_package_index *index;
    row_place *places;
    size_t count;
} package;

static uint64_t place_key(uint64_t offset, uint64_t size)
{
    return offset << 32 | (size & UINT32_MAX);
}

/* Of rows with one key, the first sorts last, where the search lands. */
static int compare_places(const void *left, const void *right)
{
    const row_place *a = left, *b = right;
    return a->key != b->key ? dwki_compare_u64(a->key, b->key) : dwki_compare_u64(b->row, a->row);
}

static dwk_status read_package(const dwk_context *context, dwk_section_id id, dwki_arena *arena,
                               package *result, dwk_error *error)
{
    const dwk_section *section;
    DWKI_TRY(dwk_context_section(context, id, 0, &section, error));
    dwk_package_index *index = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(dwk_package_index_read(section, index, error));
    row_place *places = dwki_arena_allocate(arena, index->slot_count, sizeof *places, error);
    if (!places)
        return DWK_E_NO_MEMORY;

    size_t count = 0;
    for (uint32_t slot = 0; slot < index->slot_count; slot++) {
        row_place *place = &places[count];
        dwk_package_part part;
        place->row = dwk_package_slot(index, slot, &place->signature);
        if (dwk_package_part_of(index, place->row, DWK_SECTION_TYPES_DWO, &part) && part.size > 0)
            places[count++].key = place_key(part.offset, part.size);
        else if (dwk_package_part_of(index, place->row, DWK_SECTION_INFO_DWO, &part))
            places[count++].key = place_key(part.offset, part.size);
    }
    *result = (package){index, places, count};
    return dwki_sort(arena->memory, places, count, sizeof *places, compare_places, error);
}

static void attach(const package *from, dwk_unit *unit)
{
    const dwk_unit_info *info = &unit->info;
    unit->package_id = info->id;
    /* Only a version 4 compile unit has no id in its header. */
    if (info->type != DWK_UT_compile)
        unit->package_row = dwk_package_find(from->index, info->id);
    if (unit->package_row == 0) {
        uint64_t key = place_key(info->offset, info->end_offset - info->offset);
        size_t i = dwki_count_up_to(from->places, from->count, sizeof(row_place),
                                    offsetof(row_place, key), key);
        /* Units that share a key lie 4 GiB apart, so this loop is short. */
        while (i > 0 && from->places[i - 1].key == key && from->places[i - 1].taken)
            i--;
        if (i == 0 || from->places[i - 1].key != key)
            return;
        from->places[i - 1].taken = true;
        unit->package_row = from->places[i - 1].row;
        unit->package_id = from->places[i - 1].signature;
    }
    unit->package = from->index;
}

static dwk_status attach_all(const dwk_context *context, dwk_section_id id, dwki_unit_table *table,
                             dwki_arena *arena, dwk_error *error)
{
    package from = {0};
    dwk_error problem;
    dwk_status status = read_package(context, id, arena, &from, &problem);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    for (size_t i = 0; i < table->count; i++) {
        dwk_unit *unit = &table->units[i];
        if (unit->problem || !unit->info.is_split ||
            dwki_is_type_unit(unit) != (id == DWK_SECTION_TU_INDEX))
            continue;
        if (status == DWK_OK)
            attach(&from, unit);
        if (unit->package)
            continue;
        /* With no row, the unit would be read with another's abbreviations and strings. */
        dwk_error *kept = dwki_arena_allocate(arena, 1, sizeof *kept, error);
        if (!kept)
            return DWK_E_NO_MEMORY;
        if (status >= 0)
            dwki_unit_fail(unit, DWK_E_MALFORMED, "the package's index has no row for the unit",
                           unit->info.offset, unit->info.id, &problem);
        *kept = problem;
        unit->problem = kept;
    }
    return DWK_OK;
}

dwk_status dwki_package_attach(const dwk_context *context, dwki_unit_table *table,
                               dwki_arena *arena, dwk_error *error)
{
    bool has_split_units = false;
    for (size_t i = 0; i < table->count; i++)
        has_split_units |= table->units[i].info.is_split;
    if (!has_split_units)
        return DWK_OK;
    /* Either index makes the file a package, in which every unit needs a row. */
    const dwk_section *index;
    dwk_error problem;
    dwk_status status = dwk_context_section(context, DWK_SECTION_CU_INDEX, 0, &index, &problem);
    if (status == DWK_NOT_FOUND)
        status = dwk_context_section(context, DWK_SECTION_TU_INDEX, 0, &index, &problem);
    if (status == DWK_NOT_FOUND || status == DWK_E_NO_MEMORY)
        return status == DWK_NOT_FOUND ? DWK_OK : dwki_fail_again(error, &problem);
    DWKI_TRY(attach_all(context, DWK_SECTION_CU_INDEX, table, arena, error));
    return attach_all(context, DWK_SECTION_TU_INDEX, table, arena, error);
}

bool dwki_package_unit_part(const dwk_unit *unit, dwk_section_id id, uint64_t *offset,
                            uint64_t *size)
{
    dwk_package_part part = {unit->info.offset, unit->info.end_offset - unit->info.offset};
    if (id != unit->info.section->id &&
        !dwk_package_part_of(unit->package, unit->package_row, id, &part))
        return false;
    *offset = part.offset;
    *size = part.size;
    return true;
}
