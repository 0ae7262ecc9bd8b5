#include "verify/tables/tables.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>

void *dwki_tables_allocate(dwki_verifier *v, uint64_t count, size_t size)
{
    void *items = dwki_arena_allocate(&v->arena, count + 1, size, NULL);
    if (!items)
        dwki_verify_out_of_memory(v);
    return items;
}

bool dwki_tables_ok(dwki_verifier *v, dwk_status status)
{
    if (status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(v);
    return status == DWK_OK;
}

size_t dwki_tables_unit_count(dwki_verifier *v)
{
    size_t count;
    return dwki_tables_ok(v, dwk_unit_count(v->context, &count, NULL)) ? count : 0;
}

const dwk_unit *dwki_tables_unit(dwki_verifier *v, size_t index)
{
    const dwk_unit *unit;
    return dwki_tables_ok(v, dwk_unit_by_index(v->context, index, &unit, NULL)) ? unit : NULL;
}

dwk_status dwki_tables_unit_at(dwki_verifier *v, const dwk_section *section, uint64_t field,
                               uint64_t unit_offset, const dwk_unit **unit)
{
    const dwk_section *units;
    DWKI_TRY(dwk_context_section(v->context, DWK_SECTION_INFO, 0, &units, NULL));
    dwki_section_follow(section, field, &units);
    dwk_status status =
        dwk_unit_at(v->context, units->id, units->instance, unit_offset, unit, NULL);
    if (!dwki_tables_ok(v, status))
        return status;
    return dwk_unit_get_info(*unit)->offset == unit_offset ? DWK_OK : DWK_NOT_FOUND;
}

uint32_t dwki_tables_root_tag(const dwk_unit *unit)
{
    dwk_die root;
    return unit && dwk_unit_root(unit, &root, NULL) == DWK_OK ? root.tag : 0;
}

bool dwki_tables_unit_ranges(dwki_verifier *v, const dwk_unit *unit, dwki_range_array *set)
{
    set->count = 0;
    dwk_die root;
    dwk_list_iter iter;
    dwk_range range;
    dwk_status status = dwk_unit_root(unit, &root, NULL);
    if (status == DWK_OK)
        status = dwk_die_ranges(&root, &iter, NULL);
    while (status == DWK_OK && (status = dwk_range_next(&iter, &range, NULL)) == DWK_OK)
        dwki_ranges_add(v, set, range, 0);
    dwki_ranges_sort(v, set->items, set->count);
    set->count = dwki_ranges_merge(set->items, set->count);
    return status == DWK_END && set->count > 0;
}

uint64_t dwki_tables_image_end(const dwki_verifier *v)
{
    const dwk_object *object = dwk_context_object(v->context);
    if (!object || dwk_object_get_info(object)->format == DWK_OBJECT_FORMAT_WASM)
        return UINT64_MAX;
    uint64_t end = 0;
    bool has_code = false;
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)) != NULL; i++) {
        has_code |= (section->flags & DWK_OBJECT_SECTION_CODE) != 0;
        if ((section->flags & DWK_OBJECT_SECTION_ALLOCATED) &&
            section->address + section->size > end)
            end = section->address + section->size;
    }
    /* A file with no code has had sections removed. */
    return has_code ? end : UINT64_MAX;
}
