/* Abbreviation tables: from a unit's codes to compiled abbreviations. */
#include "sections/info/compiled_abbrev.h"

#include <dwarf/highlevel/abbrev.h>

enum {
    /* Tables may overlap, so their sum is bounded by a multiple of the section. */
    MAX_TABLE_OVERLAP = 64,
    /* Codes up to this far above a table's size are still indexed directly. */
    DENSE_SLACK = 128,
};

static const dwki_abbrev null_abbrev = {
    .entry = {.abbrev = &null_abbrev, .shape = DWKI_SHAPE_FIXED, .size = 1, .depth_change = -1}};

typedef DWKI_ARRAY(dwki_sparse_abbrev) entry_list;

/* Collects the abbreviations before the table's end or its first fault. */
static dwk_status collect_entries(dwki_abbrev_store *store, const dwk_section *section,
                                  dwk_reader *r, dwk_encoding encoding, entry_list *list,
                                  dwk_error *error)
{
    uint64_t code;
    const dwki_abbrev *abbrev;
    dwk_status status;
    while ((status = dwki_abbrev_intern(store, section, r, encoding, &code, &abbrev, error)) ==
           DWK_OK)
        DWKI_TRY(
            DWKI_PUSH(store->arena.memory, list, error, (dwki_sparse_abbrev){code, abbrev->entry}));
    return status == DWK_END ? DWK_OK : status;
}

static int compare_codes(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_sparse_abbrev *)left)->code,
                            ((const dwki_sparse_abbrev *)right)->code);
}

/* Of two abbreviations with one code, the first counts. */
static dwk_status index_entries(dwki_arena *arena, const entry_list *list, dwki_abbrev_table *table,
                                dwk_error *error)
{
    size_t dense_count = 1, sparse_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t code = list->items[i].code;
        if (code > list->count + DENSE_SLACK)
            sparse_count++;
        else if (code >= dense_count)
            dense_count = (size_t)code + 1;
    }
    dwki_abbrev_entry *dense = dwki_arena_allocate(arena, dense_count, sizeof *dense, error);
    dwki_sparse_abbrev *sparse = dwki_arena_allocate(arena, sparse_count, sizeof *sparse, error);
    if (!dense || !sparse)
        return DWK_E_NO_MEMORY;
    dense[0] = null_abbrev.entry;
    for (size_t code = 1; code < dense_count; code++)
        dense[code].shape = DWKI_SHAPE_OTHER;
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i].code < dense_count)
            dense[list->items[i].code] = list->items[i].entry;
        else
            sparse[table->sparse_count++] = list->items[i];
    }
    table->dense = dense;
    table->dense_count = dense_count;
    table->sparse = sparse;
    return dwki_sort(arena->memory, sparse, sparse_count, sizeof *sparse, compare_codes, error);
}

static dwk_status fill_table(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                             dwki_abbrev_table *table, entry_list *list, dwk_error *error)
{
    dwk_error problem;
    dwk_status status = collect_entries(store, section, r, table->encoding, list, &problem);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    if (status != DWK_OK) {
        dwk_error *kept = dwki_arena_allocate(&store->arena, 1, sizeof *kept, error);
        if (!kept)
            return DWK_E_NO_MEMORY;
        *kept = problem;
        table->problem = kept;
    }
    return index_entries(&store->arena, list, table, error);
}

/* With the lock held. */
static dwk_status shared_table(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                               dwk_encoding encoding, const dwki_abbrev_table **result,
                               dwk_error *error)
{
    const uint8_t *start = dwk_reader_rest(r).data;
    uint32_t key = dwki_encoding_key(encoding);
    uint64_t offset = dwk_reader_offset(r), hash = dwki_hash_mix(key, offset);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&store->tables, hash, &probe));) {
        *result = slot->item;
        if ((*result)->start == start && dwki_encoding_key((*result)->encoding) == key)
            return DWK_OK;
    }
    if (section->bytes.size > store->section_size)
        store->section_size = section->bytes.size;
    if (store->table_bytes / MAX_TABLE_OVERLAP > store->section_size)
        return dwki_section_fail(section, DWK_E_LIMIT,
                                 "past the limit on how often abbreviation tables overlap", offset,
                                 MAX_TABLE_OVERLAP, error);

    dwki_abbrev_table *table = dwki_arena_allocate(&store->arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    *table = (dwki_abbrev_table){.start = start, .encoding = encoding};
    entry_list list = {0};
    dwk_status status = fill_table(store, section, r, table, &list, error);
    dwki_release(store->arena.memory, list.items);
    DWKI_TRY(status);
    store->table_bytes += dwk_reader_offset(r) - offset;
    /* The reader stops at the start of a faulty abbreviation, which was read too. */
    if (table->problem) {
        dwk_abbrev faulty;
        (void)dwk_abbrev_read(section, table->problem->offset, &faulty, NULL);
        store->table_bytes += faulty.end_offset - faulty.offset;
    }
    *result = table;
    return dwki_hash_add(store->arena.memory, &store->tables, hash, table, error);
}

static dwk_status find_table(const dwk_unit *unit, const dwk_section **section, dwk_reader *r,
                             dwk_error *error)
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

dwk_status dwki_unit_load_abbrevs(const dwk_unit *unit, const dwki_abbrev_table **table,
                                  dwk_error *error)
{
    const dwk_section *section = NULL;
    dwk_reader r;
    DWKI_TRY(find_table(unit, &section, &r, error));
    dwki_abbrev_store *store = &dwki_mutable_context(unit->info.context)->abbrevs;
    dwki_context_lock(unit->info.context, &store->lock);
    dwk_status status = shared_table(store, section, &r, unit->info.encoding, table, error);
    dwki_context_unlock(unit->info.context, &store->lock);
    if (status == DWK_OK)
        atomic_store_explicit(&dwki_mutable_unit(unit)->abbrevs, *table, memory_order_release);
    return status;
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
    DWKI_TRY(find_table(unit, &section, &r, error));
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
                            uint64_t offset, const dwki_abbrev_entry **entry, dwk_error *error)
{
    if (code < table->dense_count && table->dense[code].abbrev) {
        *entry = &table->dense[code];
        return DWK_OK;
    }
    size_t before = dwki_count_up_to(table->sparse, table->sparse_count, sizeof *table->sparse,
                                     offsetof(dwki_sparse_abbrev, code), code);
    if (before > 0 && table->sparse[before - 1].code == code) {
        *entry = &table->sparse[before - 1].entry;
        return DWK_OK;
    }
    if (table->problem)
        return dwki_fail_again(error, table->problem);
    return dwki_unit_fail(unit, DWK_E_MALFORMED, "unknown abbreviation code", offset, code, error);
}
