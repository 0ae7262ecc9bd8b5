#include "sections/compiled_abbrev.h"

#include <dwarf/highlevel/abbrev.h>

#include <string.h>

enum {
    /* Attributes can take no bytes, so this bounds the work per byte of DIEs. */
    MAX_ATTRIBUTES = 1024,
    /* Tables may overlap, so their sum is bounded by a multiple of the section. */
    MAX_TABLE_OVERLAP = 64,
    /* Codes up to this far above a table's size are still indexed directly. */
    DENSE_SLACK = 128,
};

struct dwki_hash_slot {
    uint64_t hash;
    const void *item;
};

static const dwki_abbrev null_abbrev;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* All of an encoding that the sizes of forms depend on. */
static uint64_t encoding_key(dwk_encoding encoding)
{
    return (uint64_t)encoding.address_size << 16 | (uint64_t)encoding.offset_size << 8 |
           (encoding.version <= 2);
}

static uint64_t hash_bytes(dwk_bytes bytes, uint64_t hash)
{
    uint64_t word = 0;
    if (bytes.size < sizeof word) {
        for (size_t i = 0; i < bytes.size; i++)
            word = word << 8 | bytes.data[i];
        return mix(hash, word);
    }
    for (size_t i = 0; i + sizeof word < bytes.size; i += sizeof word) {
        memcpy(&word, bytes.data + i, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, bytes.data + bytes.size - sizeof word, sizeof word);
    return mix(hash, word);
}

static struct dwki_hash_slot *first_slot(const dwki_hash_set *set, uint64_t hash)
{
    return &set->slots[hash & (set->capacity - 1)];
}

static struct dwki_hash_slot *next_slot(const dwki_hash_set *set, const struct dwki_hash_slot *slot)
{
    return first_slot(set, (uint64_t)(slot - set->slots) + 1);
}

/* Makes room for one more item. */
static dwk_status reserve_slot(dwki_memory *memory, dwki_hash_set *set, dwk_error *error)
{
    if (set->count < set->capacity / 2)
        return DWK_OK;
    dwki_hash_set grown = {NULL, set->capacity ? set->capacity * 2 : 64, set->count};
    grown.slots = dwki_allocate(memory, grown.capacity, sizeof *grown.slots, error);
    if (!grown.slots)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < set->capacity; i++) {
        if (!set->slots[i].item)
            continue;
        struct dwki_hash_slot *slot = first_slot(&grown, set->slots[i].hash);
        while (slot->item)
            slot = next_slot(&grown, slot);
        *slot = set->slots[i];
    }
    dwki_release(memory, set->slots);
    *set = grown;
    return DWK_OK;
}

/* One abbreviation's place in its section. */
typedef struct declaration {
    uint64_t offset;
    uint64_t code;
    dwk_bytes bytes; /* after the code */
} declaration;

/* Finds the extent of the next abbreviation, without decoding what it need not. False at the
 * table's end or after a failure. */
static bool scan_declaration(dwk_reader *r, declaration *found)
{
    found->offset = dwk_reader_offset(r);
    found->code = dwk_reader_left(r) > 0 ? dwk_read_uleb128(r) : 0;
    if (found->code == 0)
        return false;
    found->bytes = dwk_reader_rest(r);
    dwk_read_uleb128(r);
    dwk_read_u8(r);
    for (uint64_t name = 1, form = 1; (name | form) != 0;) {
        name = dwk_read_uleb128(r);
        form = dwk_read_uleb128(r);
        if (form == DWK_FORM_implicit_const)
            dwk_read_sleb128(r);
    }
    found->bytes.size -= dwk_reader_left(r);
    return dwk_reader_ok(r);
}

static void compile_specs(dwk_abbrev *source, dwki_abbrev *abbrev, dwki_skip_step *steps)
{
    uint16_t *fixed_run = &abbrev->prefix_size;
    for (dwk_abbrev_spec read; dwk_abbrev_next_spec(source, &read); abbrev->spec_count++) {
        dwki_layout layout = dwki_form_layout(read.form, abbrev->encoding);
        abbrev->specs[abbrev->spec_count] = (dwki_spec){
            .name = read.name,
            .form = read.form,
            .mask = dwki_address_mask(layout.size),
            .constant = read.form == DWK_FORM_flag_present ? 1 : (uint64_t)read.implicit_const,
            .layout = layout,
            .prefix_offset = abbrev->prefix_size,
        };
        if (layout.kind == DWKI_LAYOUT_FIXED) {
            *fixed_run = (uint16_t)(*fixed_run + layout.size);
            if (abbrev->step_count == 0)
                abbrev->prefix_count++;
        } else {
            steps[abbrev->step_count] = (dwki_skip_step){abbrev->spec_count, 0, layout};
            fixed_run = &steps[abbrev->step_count++].fixed_after;
        }
    }
}

static dwk_status compile(dwki_arena *arena, const dwk_section *section, const declaration *found,
                          dwk_encoding encoding, const dwki_abbrev **result, dwk_error *error)
{
    dwk_abbrev source;
    DWKI_TRY(dwk_abbrev_read(section, found->offset, &source, error));
    if (source.tag == 0)
        return dwki_section_fail(section, DWK_E_MALFORMED, "abbreviation has no tag", found->offset,
                                 found->code, error);
    if (source.spec_count > MAX_ATTRIBUTES)
        return dwki_section_fail(section, DWK_E_LIMIT, "past the limit on attributes in a DIE",
                                 found->offset, MAX_ATTRIBUTES, error);
    size_t size = source.spec_count * (sizeof(dwki_spec) + sizeof(dwki_skip_step));
    dwki_abbrev *abbrev = dwki_arena_allocate(arena, 1, sizeof *abbrev + size, error);
    if (!abbrev)
        return DWK_E_NO_MEMORY;
    dwki_skip_step *steps = (dwki_skip_step *)(abbrev->specs + source.spec_count);
    abbrev->tag = source.tag;
    abbrev->has_children = source.children != 0;
    abbrev->steps = steps;
    abbrev->encoding = encoding;
    abbrev->declaration = found->bytes;
    compile_specs(&source, abbrev, steps);
    *result = abbrev;
    return DWK_OK;
}

/* With the lock held. */
static dwk_status intern(dwki_abbrev_store *store, const dwk_section *section,
                         const declaration *found, dwk_encoding encoding,
                         const dwki_abbrev **result, dwk_error *error)
{
    DWKI_TRY(reserve_slot(store->arena.memory, &store->abbrevs, error));
    uint64_t key = encoding_key(encoding), hash = hash_bytes(found->bytes, key);
    struct dwki_hash_slot *slot = first_slot(&store->abbrevs, hash);
    for (; slot->item; slot = next_slot(&store->abbrevs, slot)) {
        const dwki_abbrev *known = slot->item;
        if (slot->hash == hash && known->declaration.size == found->bytes.size &&
            encoding_key(known->encoding) == key &&
            memcmp(known->declaration.data, found->bytes.data, found->bytes.size) == 0) {
            *result = known;
            return DWK_OK;
        }
    }
    DWKI_TRY(compile(&store->arena, section, found, encoding, result, error));
    *slot = (struct dwki_hash_slot){hash, *result};
    store->abbrevs.count++;
    return DWK_OK;
}

static dwki_abbrev_entry entry_for(const dwki_abbrev *abbrev)
{
    return (dwki_abbrev_entry){abbrev, abbrev->tag, abbrev->prefix_size,
                               (int8_t)abbrev->has_children, abbrev->step_count > 0};
}

typedef DWKI_ARRAY(dwki_sparse_abbrev) entry_list;

/* Collects the abbreviations before the table's end or its first fault. */
static dwk_status collect_entries(dwki_abbrev_store *store, const dwk_section *section,
                                  dwk_reader *r, dwk_encoding encoding, entry_list *list,
                                  dwk_error *error)
{
    declaration found;
    while (scan_declaration(r, &found)) {
        const dwki_abbrev *abbrev = NULL;
        DWKI_TRY(intern(store, section, &found, encoding, &abbrev, error));
        DWKI_TRY(DWKI_PUSH(store->arena.memory, list, error,
                           (dwki_sparse_abbrev){found.code, entry_for(abbrev)}));
    }
    dwk_abbrev broken;
    return dwk_reader_ok(r) ? DWK_OK : dwk_abbrev_read(section, found.offset, &broken, error);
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
    dense[0] = (dwki_abbrev_entry){.abbrev = &null_abbrev, .depth_change = -1};
    for (size_t code = 1; code < dense_count; code++)
        dense[code].irregular = true;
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
    DWKI_TRY(reserve_slot(store->arena.memory, &store->tables, error));
    const uint8_t *start = dwk_reader_rest(r).data;
    uint64_t offset = dwk_reader_offset(r), key = encoding_key(encoding), hash = mix(key, offset);
    struct dwki_hash_slot *slot = first_slot(&store->tables, hash);
    for (; slot->item; slot = next_slot(&store->tables, slot)) {
        *result = slot->item;
        if ((*result)->start == start && encoding_key((*result)->encoding) == key)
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
    *slot = (struct dwki_hash_slot){hash, table};
    store->tables.count++;
    *result = table;
    return DWK_OK;
}

static dwk_status find_table(const dwk_unit *unit, const dwk_section **section, dwk_reader *r,
                             dwk_error *error)
{
    const dwk_unit_info *info = &unit->info;
    dwk_contribution part;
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
    pthread_mutex_lock(&store->lock);
    dwk_status status = shared_table(store, section, &r, unit->info.encoding, table, error);
    pthread_mutex_unlock(&store->lock);
    if (status == DWK_OK)
        atomic_store_explicit(&dwki_mutable_unit(unit)->abbrevs, *table, memory_order_release);
    return status;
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
    declaration found;
    bool more;
    do
        more = scan_declaration(&r, &found);
    while (more && found.code != code);
    atomic_fetch_add(&store->root_search_bytes, (size_t)(dwk_reader_offset(&r) - start));
    if (!more)
        return DWK_NOT_FOUND;
    pthread_mutex_lock(&store->lock);
    dwk_status status = intern(store, section, &found, unit->info.encoding, abbrev, error);
    pthread_mutex_unlock(&store->lock);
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
