/* Abbreviation tables: from a unit's codes to compiled abbreviations. */
#include "sections/info/abbrev_table.h"

#include "sections/info/abbrev_set.h"

#include <dwarf/highlevel/abbrev.h>

enum {
    /* Codes up to this far above a table's size are still indexed directly. */
    DENSE_SLACK = 128,
};

static const union {
    dwki_abbrev abbrev;
    char with_specs[sizeof(dwki_abbrev) + DWKI_SPEC_GROUP * sizeof(dwki_spec)];
} null = {
    {.entry = {.abbrev = &null.abbrev, .shape = DWKI_SHAPE_FIXED, .size = 1, .depth_change = -1}}};

static uint8_t hint_for(const dwki_abbrev_entry *entry)
{
    if (entry->shape == DWKI_SHAPE_FIXED && entry->size < DWKI_HINT_TWO_BLOCKS)
        return DWKI_HINT_FIXED + entry->size;
    if (entry->shape == DWKI_SHAPE_TWO_BLOCKS &&
        DWKI_HINT_TWO_BLOCKS + entry->variable < DWKI_HINT_STRING)
        return (uint8_t)(DWKI_HINT_TWO_BLOCKS + entry->variable);
    if (entry->shape == DWKI_SHAPE_STRING && DWKI_HINT_STRING + entry->variable < DWKI_HINT_END)
        return (uint8_t)(DWKI_HINT_STRING + entry->variable);
    return 0;
}

static void set_dense(dwki_abbrev_table *table, dwki_abbrev_entry *dense, size_t code,
                      const dwki_abbrev *abbrev)
{
    dense[code] = abbrev->entry;
    if (code < 0x80)
        table->hints[code] = hint_for(&abbrev->entry);
}

/* Of two abbreviations with one code, the first counts. */
static dwk_status index_codes(dwki_arena *arena, const dwki_coded_abbrev *items, size_t count,
                              dwki_abbrev_table *table, dwk_error *error)
{
    size_t dense_count = 1, sparse_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].code > count + DENSE_SLACK)
            sparse_count++;
        else if (items[i].code >= dense_count)
            dense_count = (size_t)items[i].code + 1;
    }
    dwki_abbrev_entry *dense = dwki_arena_allocate(arena, dense_count, sizeof *dense, error);
    dwki_coded_abbrev *sparse = dwki_arena_allocate(arena, sparse_count, sizeof *sparse, error);
    if (!dense || !sparse)
        return DWK_E_NO_MEMORY;
    set_dense(table, dense, 0, &null.abbrev);
    for (size_t i = count; i-- > 0;) {
        if (items[i].code < dense_count)
            set_dense(table, dense, (size_t)items[i].code, items[i].abbrev);
        else
            sparse[table->sparse_count++] = items[i];
    }
    table->dense = dense;
    table->dense_count = dense_count;
    table->sparse = sparse;
    table->size = sizeof *table + dense_count * sizeof *dense + sparse_count * sizeof *sparse;
    return dwki_sort(arena->memory, sparse, sparse_count, sizeof *sparse, dwki_compare_first_words,
                     error);
}

dwk_status dwki_abbrev_table_build(dwki_abbrev_store *store, dwki_arena *arena,
                                   const dwk_section *section, dwk_reader r, dwk_encoding encoding,
                                   const dwki_abbrev_table **result, dwk_error *error)
{
    dwki_abbrev_table *table = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    table->start = dwk_reader_rest(&r).data;
    table->encoding = encoding;
    uint64_t offset = dwk_reader_offset(&r);
    dwk_error problem;
    dwk_status status = dwki_abbrev_intern_table(store, section, &r, encoding, &problem);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    table->input_size = dwk_reader_offset(&r) - offset;
    if (status != DWK_OK) {
        table->problem = dwki_arena_keep(arena, &problem, 1, sizeof problem, error);
        if (!table->problem)
            return DWK_E_NO_MEMORY;
        /* The reader stops at the start of a faulty abbreviation, which was read too. */
        dwk_abbrev faulty;
        (void)dwk_abbrev_read(section, problem.offset, &faulty, NULL);
        table->input_size += faulty.end_offset - faulty.offset;
    }
    *result = table;
    return index_codes(arena, store->parsed.items, store->parsed.count, table, error);
}

dwk_status dwki_abbrev_table_locate(const dwk_unit *unit, const dwk_section **section,
                                    dwk_reader *r, dwk_error *error)
{
    const dwk_unit_info *info = &unit->info;
    dwki_contribution part;
    DWKI_TRY(dwki_unit_part(unit, DWK_SECTION_ABBREV, &part, error));
    if (info->abbrev_offset >= part.end - part.offset)
        return dwki_unit_fail(unit, DWK_E_MALFORMED, "abbreviation offset is past the section",
                              info->offset, info->abbrev_offset, error);
    *section = part.section;
    *r = dwki_section_reader(part.section, part.offset + info->abbrev_offset);
    return DWK_OK;
}

/* Moves to the abbreviation with that code, if the table has it. */
static bool seek_code(dwk_reader *table, uint64_t wanted)
{
    for (dwk_reader r = *table;; *table = r) {
        uint64_t code = dwk_read_uleb128(&r);
        if (code == wanted || code == 0)
            return code != 0;
        dwk_read_uleb128(&r);
        dwk_read_u8(&r);
        for (uint64_t name = 1, form = 1; (name | form) != 0;) {
            name = dwk_read_uleb128(&r);
            form = dwk_read_uleb128(&r);
            if (form == DWK_FORM_implicit_const)
                dwk_read_sleb128(&r);
        }
    }
}

dwk_status dwki_abbrev_search(const dwk_unit *unit, uint64_t code, const dwki_abbrev **abbrev,
                              dwk_error *error)
{
    const dwk_section *section = NULL;
    dwk_reader r;
    DWKI_TRY(dwki_abbrev_table_locate(unit, &section, &r, error));
    /* Searching more than the whole section means that units share tables. */
    dwki_abbrev_store *store = &dwki_mutable_context(unit->info.context)->abbrevs;
    if (atomic_load(&store->root_search_bytes) > section->bytes.size)
        return DWK_NOT_FOUND;

    uint64_t start = dwk_reader_offset(&r);
    bool found = seek_code(&r, code);
    atomic_fetch_add(&store->root_search_bytes, (size_t)(dwk_reader_offset(&r) - start));
    if (!found)
        return DWK_NOT_FOUND;
    dwki_context_lock(unit->info.context, &store->lock);
    dwk_status status =
        dwki_abbrev_intern(store, section, &r, unit->info.encoding, &code, abbrev, error);
    dwki_context_unlock(unit->info.context, &store->lock);
    /* A faulty abbreviation may have been read to the section's end. */
    atomic_fetch_add(&store->root_search_bytes,
                     status == DWK_OK ? (*abbrev)->declaration.size : dwk_reader_left(&r));
    return status;
}

dwk_status dwki_abbrev_find(const dwk_unit *unit, const dwki_abbrev_table *table, uint64_t code,
                            uint64_t offset, const dwki_abbrev **abbrev, dwk_error *error)
{
    if (code < table->dense_count && table->dense[code].abbrev) {
        *abbrev = table->dense[code].abbrev;
        return DWK_OK;
    }
    size_t before = dwki_count_up_to(table->sparse, table->sparse_count, sizeof *table->sparse,
                                     offsetof(dwki_coded_abbrev, code), code);
    if (before > 0 && table->sparse[before - 1].code == code) {
        *abbrev = table->sparse[before - 1].abbrev;
        return DWK_OK;
    }
    if (table->problem)
        return dwki_fail_again(error, table->problem);
    return dwki_unit_fail(unit, DWK_E_MALFORMED, "unknown abbreviation code", offset, code, error);
}
