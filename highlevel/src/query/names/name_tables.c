/* Look-up in `.debug_names` and Apple's tables, as far as they can be trusted. */
#include "query/names/names.h"

#include <dwarf/highlevel/apple.h>
#include <dwarf/highlevel/debug_names.h>

#include <string.h>

static const dwk_section_id apple_ids[] = {DWK_SECTION_APPLE_NAMES, DWK_SECTION_APPLE_TYPES,
                                           DWK_SECTION_APPLE_NAMESPACES};

typedef struct usable_tables {
    bool *covered; /* by unit */
    const dwk_name_index **indexes;
    size_t index_count;
    dwk_apple_table apple[DWKI_COUNT(apple_ids)];
    size_t apple_count;
} usable_tables;

/* gdb's indexes list other names than the standard's, and in gdb 13 no DIEs. */
static bool is_usable(const dwk_name_index *index)
{
    if (index->augmentation.size >= 3 && memcmp(index->augmentation.data, "GDB", 3) == 0)
        return false;
    const dwk_name_abbrev *abbrev;
    for (size_t i = 0; (abbrev = dwk_name_index_abbrev(index, i)) != NULL; i++) {
        bool has_offset = false;
        for (uint32_t s = 0; s < abbrev->spec_count; s++)
            has_offset |= abbrev->specs[s].name == DWK_IDX_die_offset;
        if (!has_offset)
            return false;
    }
    return true;
}

static void cover_listed_units(usable_tables *tables, const dwk_name_index *index)
{
    uint64_t count = (uint64_t)index->compile_unit_count + index->local_type_unit_count;
    for (uint64_t i = 0; i < count; i++) {
        const dwk_section *section;
        if (dwk_context_section(index->context, DWK_SECTION_INFO, 0, &section, NULL) != DWK_OK)
            return;
        dwki_section_follow(index->section, index->units_offset + i * index->encoding.offset_size,
                            &section);
        uint64_t offset = dwk_name_index_unit(index, i);
        const dwk_unit *unit;
        if (dwk_unit_at(index->context, section->id, section->instance, offset, &unit, NULL) !=
            DWK_OK)
            continue;
        const dwk_unit_info *info = dwk_unit_get_info(unit);
        bool is_type = info->type == DWK_UT_type;
        if (info->offset == offset && is_type == (i >= index->compile_unit_count))
            tables->covered[info->index] = true;
    }
}

static dwk_status add_name_indexes(usable_tables *tables, const dwk_context *context,
                                   dwki_arena *arena, dwk_error *error)
{
    const dwk_name_index *index;
    size_t count = 0;
    dwk_status status;
    for (; (status = dwk_name_index_by_index(context, count, &index, error)) != DWK_END; count++) {
        if (status == DWK_E_NO_MEMORY)
            return status;
    }
    tables->indexes = dwki_arena_allocate(arena, count + 1, sizeof(void *), error);
    if (!tables->indexes)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (dwk_name_index_by_index(context, i, &index, NULL) == DWK_OK && is_usable(index)) {
            tables->indexes[tables->index_count++] = index;
            cover_listed_units(tables, index);
        }
    }
    return DWK_OK;
}

static dwk_status apple_die(const dwk_apple_table *table, const dwk_apple_name *name,
                            uint32_t entry, dwk_die *die)
{
    uint64_t offset;
    if (!dwk_apple_name_die_offset(table, name, entry, &offset) ||
        dwk_die_at(table->context, offset, die, NULL) != DWK_OK || !dwki_name_fits(die, name->text))
        return DWK_NOT_FOUND;
    return DWK_OK;
}

/* Apple's tables do not say which units they cover, and an ELF linker joins them into ones that
 * cover the first unit at best. So a unit counts once an entry is seen to lead into it. */
static void cover_apple_units(usable_tables *tables, const dwk_apple_table *table,
                              size_t *uncovered)
{
    uint32_t hash;
    uint64_t offset;
    for (uint32_t i = 0; *uncovered > 0 && dwk_apple_table_hash(table, i, &hash, &offset); i++) {
        dwk_apple_name name;
        const dwk_unit *unit;
        dwk_die die;
        if (dwk_apple_name_read(table, offset, &name, NULL) != DWK_OK ||
            !dwk_apple_name_die_offset(table, &name, 0, &offset) ||
            dwk_unit_at(table->context, DWK_SECTION_INFO, 0, offset, &unit, NULL) != DWK_OK)
            continue;
        bool *covered = &tables->covered[dwk_unit_get_info(unit)->index];
        if (!*covered && apple_die(table, &name, 0, &die) == DWK_OK) {
            *covered = true;
            --*uncovered;
        }
    }
}

static dwk_status build_tables(const void *context, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    size_t unit_count;
    DWKI_TRY(dwk_unit_count(context, &unit_count, error));
    usable_tables *tables = dwki_arena_allocate(arena, 1, sizeof *tables, error);
    bool *covered = dwki_arena_allocate(arena, unit_count + 1, sizeof *covered, error);
    if (!tables || !covered)
        return DWK_E_NO_MEMORY;
    tables->covered = covered;
    *result = tables;
    DWKI_TRY(add_name_indexes(tables, context, arena, error));

    for (size_t i = 0; i < DWKI_COUNT(apple_ids); i++) {
        const dwk_section *section;
        if (dwk_context_section(context, apple_ids[i], 0, &section, NULL) != DWK_OK ||
            dwk_apple_table_read(context, section, &tables->apple[i], NULL) != DWK_OK)
            return DWK_OK;
    }
    tables->apple_count = DWKI_COUNT(apple_ids);
    for (size_t i = 0; i < tables->apple_count; i++)
        cover_apple_units(tables, &tables->apple[i], &unit_count);
    return DWK_OK;
}

static const dwki_cache tables_cache = {build_tables};

dwk_status dwki_name_tables_coverage(const dwk_context *context, const bool **covered,
                                     dwk_error *error)
{
    void *tables;
    DWKI_TRY(dwki_context_cached(context, &tables_cache, &tables, error));
    *covered = ((const usable_tables *)tables)->covered;
    return DWK_OK;
}

static dwk_status add_entry(dwki_name_search *search, const dwk_name_index *index,
                            const dwk_name_entry *entry, const char *text, dwk_error *error)
{
    dwk_die die;
    dwk_error failure;
    dwk_status status = dwk_name_entry_die(index, entry, &die, &failure);
    if (status == DWK_E_MISSING || status == DWK_E_NO_MEMORY)
        return dwki_name_skip(search, &failure, error);
    if (status == DWK_OK && die.tag == entry->abbrev->tag && dwki_name_fits(&die, text))
        return DWKI_PUSH(search->memory, &search->found, error, die);
    /* The entry may be for a copy of a type unit that was dropped in favour of another. */
    uint64_t type_unit;
    return dwk_name_entry_value(index, entry, DWK_IDX_type_unit, &type_unit) ? DWK_OK
                                                                             : DWK_NOT_FOUND;
}

static dwk_status find_in_index(dwki_name_search *search, const dwk_name_index *index,
                                const char *text, dwk_error *error)
{
    dwk_indexed_name name;
    dwk_status status = dwk_name_index_find(index, text, &name, NULL);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : DWK_NOT_FOUND;
    dwk_name_entry entry = {.end_offset = name.entry_offset};
    while ((status = dwk_name_entry_read(index, entry.end_offset, &entry, NULL)) == DWK_OK)
        DWKI_TRY(add_entry(search, index, &entry, text, error));
    return status == DWK_END ? DWK_OK : DWK_NOT_FOUND;
}

static dwk_status find_in_apple(dwki_name_search *search, const dwk_apple_table *table,
                                const char *text, dwk_error *error)
{
    dwk_apple_name name;
    dwk_status status = dwk_apple_table_find(table, text, &name, NULL);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : DWK_NOT_FOUND;
    for (uint32_t i = 0; i < name.entry_count; i++) {
        dwk_die die;
        DWKI_TRY(apple_die(table, &name, i, &die));
        DWKI_TRY(DWKI_PUSH(search->memory, &search->found, error, die));
    }
    return DWK_OK;
}

dwk_status dwki_name_tables_find(dwki_name_search *search, const dwk_context *context,
                                 const char *text, dwk_error *error)
{
    void *cached;
    DWKI_TRY(dwki_context_cached(context, &tables_cache, &cached, error));
    const usable_tables *tables = cached;
    for (size_t i = 0; i < tables->index_count; i++)
        DWKI_TRY(find_in_index(search, tables->indexes[i], text, error));
    for (size_t i = 0; i < tables->apple_count; i++)
        DWKI_TRY(find_in_apple(search, &tables->apple[i], text, error));
    return DWK_OK;
}
