/* `.gdb_index`, alone and against the units. */
#include "sections/indexes/name_hash.h"
#include "verify/tables/tables.h"

#include <dwarf/highlevel/gdb_index.h>

#include <string.h>

enum {
    UNIT_SIZE = 16,
    TYPE_UNIT_SIZE = 24,
    ADDRESS_SIZE = 20,
    SLOT_SIZE = 8
};

/* What is known of a listed compilation unit, each part from when it is first needed. */
typedef struct listed_unit {
    const dwk_unit *unit; /* NULL if it is bad */
    dwki_range_array ranges;
    DWKI_ARRAY(uint64_t) functions; /* the hashes of their names, sorted */
    bool ranges_read, has_ranges;
    bool has_tombstone; /* among its ranges */
    bool functions_read, has_functions;
} listed_unit;

typedef struct index_check {
    dwki_verifier *v;
    dwk_gdb_index index;
    listed_unit *units;
} index_check;

static void check_units(index_check *c)
{
    dwki_verifier *v = c->v;
    const dwk_gdb_index *index = &c->index;
    size_t unit_count = dwki_tables_unit_count(v);
    bool *listed = dwki_tables_allocate(v, unit_count, sizeof *listed);
    dwk_gdb_unit entry;
    for (uint32_t i = 0; listed && i < index->unit_count; i++) {
        dwk_gdb_index_unit(index, i, &entry);
        uint64_t offset = index->units_offset + i * UNIT_SIZE;
        const dwk_unit *unit;
        dwk_status status = dwki_tables_unit_at(v, index->section, offset, entry.offset, &unit);
        const dwk_unit_info *info = status == DWK_OK ? dwk_unit_get_info(unit) : NULL;
        if (info && info->end_offset - info->offset == entry.size && !listed[info->index]) {
            c->units[i].unit = unit;
            listed[info->index] = true;
        } else if (status >= 0) {
            dwki_report(v, DWKI_CHECK_GDB_INDEX_UNIT, index->section, offset,
                        "no further unit of " DWKI_HEX " bytes starts at " DWKI_HEX, entry.size,
                        entry.offset);
        }
    }

    bool has_skeletons = false;
    for (size_t i = 0; listed && i < unit_count; i++) {
        const dwk_unit *unit = dwki_tables_unit(v, i);
        uint32_t tag = dwki_tables_root_tag(unit);
        uint64_t id;
        if (tag != DWK_TAG_compile_unit && tag != DWK_TAG_skeleton_unit)
            continue;
        has_skeletons |= dwk_unit_dwo_id(unit, &id, NULL) == DWK_OK;
        if (!listed[i] && !dwk_unit_get_info(unit)->is_split)
            dwki_report(v, DWKI_CHECK_GDB_INDEX_UNIT_MISSING, index->section, index->units_offset,
                        "the unit at " DWKI_HEX " is not listed", dwk_unit_get_info(unit)->offset);
    }

    for (uint32_t i = 0; dwk_gdb_index_unit(index, index->unit_count + i, &entry); i++) {
        const dwk_unit *unit;
        dwk_status status = dwk_unit_by_signature(v->context, entry.signature, &unit, NULL);
        /* A type unit that this file lacks may be in a split file. */
        if (status == DWK_OK ? dwk_unit_get_info(unit)->offset == entry.offset &&
                                   dwk_unit_get_info(unit)->type_offset != entry.type_offset
                             : status == DWK_NOT_FOUND && !has_skeletons)
            dwki_report(v, DWKI_CHECK_GDB_INDEX_UNIT, index->section,
                        index->type_units_offset + i * TYPE_UNIT_SIZE,
                        "no type unit " DWKI_HEX " has its type at " DWKI_HEX, entry.signature,
                        entry.type_offset);
    }
}

static bool has_tombstone(const dwki_verifier *v, const dwk_unit *unit)
{
    dwk_die root;
    dwk_attr attr;
    dwk_list_iter iter;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK ||
        dwk_die_attr(&root, DWK_AT_ranges, &attr, NULL) != DWK_OK ||
        dwk_attr_list(&attr, &iter, NULL) != DWK_OK)
        return false;
    unsigned address_size = dwk_unit_get_info(unit)->encoding.address_size;
    for (dwk_list_entry entry; dwk_list_next(&iter, &entry, NULL) == DWK_OK;) {
        if (entry.role == DWK_LIST_BOUNDED && entry.resolved &&
            (entry.tombstone || dwki_is_dropped(v->context, entry.range.begin, address_size)))
            return true;
    }
    return false;
}

static bool starts_in_unit(index_check *c, listed_unit *listed, uint64_t address)
{
    if (listed->unit && !listed->ranges_read) {
        listed->has_ranges = dwki_tables_unit_ranges(c->v, listed->unit, &listed->ranges);
        listed->has_tombstone = listed->has_ranges && has_tombstone(c->v, listed->unit);
    }
    listed->ranges_read = true;
    return !listed->has_ranges ||
           dwki_tables_holds(&listed->ranges, (dwk_range){address, address + 1});
}

/* lld lists a folded function under its own unit, whose DIE has a tombstone in its place. */
static dwki_check stray_range_check(const listed_unit *listed, dwk_range range)
{
    return listed->has_tombstone && range.begin < range.end ? DWKI_CHECK_CODE_FOLDED
                                                            : DWKI_CHECK_GDB_INDEX_ADDRESS;
}

static void check_addresses(index_check *c)
{
    const dwk_gdb_index *index = &c->index;
    dwk_range range;
    uint32_t unit;
    for (uint32_t i = 0; dwk_gdb_index_address(index, i, &range, &unit) && !c->v->stopped; i++) {
        uint64_t offset = index->addresses_offset + i * ADDRESS_SIZE;
        c->v->summary.index_entries++;
        if (unit >= index->unit_count)
            dwki_report(c->v, DWKI_CHECK_GDB_INDEX_UNIT, index->section, offset,
                        "a range belongs to unit %u of %u", unit, index->unit_count);
        else if (range.begin != range.end && range.begin != 0 &&
                 dwk_context_is_live(c->v->context, range.begin) &&
                 (range.begin > range.end || !starts_in_unit(c, &c->units[unit], range.begin)))
            dwki_report(c->v, stray_range_check(&c->units[unit], range), index->section, offset,
                        "range " DWKI_HEX " to " DWKI_HEX " is not among unit %u's", range.begin,
                        range.end, unit);
    }
}

static dwk_status add_function(dwki_verifier *v, listed_unit *listed, const dwk_die *die)
{
    const char *names[] = {"", ""};
    if (dwk_die_name(die, &names[0], NULL) < 0 || dwk_die_linkage_name(die, &names[1], NULL) < 0)
        return DWK_NOT_FOUND;
    for (size_t i = 0; i < DWKI_COUNT(names); i++) {
        uint32_t hash;
        if (dwki_folded_name_hash(names[i], &hash))
            DWKI_TRY(DWKI_PUSH(v->memory, &listed->functions, NULL, hash));
    }
    return DWK_OK;
}

/* Fails for a unit that imports others, since gdb counts their functions as its own. */
static dwk_status read_functions(dwki_verifier *v, listed_unit *listed)
{
    const dwk_unit *full;
    DWKI_TRY(dwk_unit_split(listed->unit, &full, NULL));
    dwk_die_iter iter = dwk_die_begin(full, 0);
    dwk_die die;
    dwk_status status;
    while ((status = dwk_die_next(&iter, &die, NULL)) == DWK_OK) {
        if (die.tag == DWK_TAG_imported_unit)
            return DWK_NOT_FOUND;
        if (die.tag == DWK_TAG_subprogram || die.tag == DWK_TAG_inlined_subroutine ||
            die.tag == DWK_TAG_entry_point)
            DWKI_TRY(add_function(v, listed, &die));
    }
    if (status != DWK_END)
        return status;
    return dwki_sort(v->memory, listed->functions.items, listed->functions.count, sizeof(uint64_t),
                     dwki_compare_first_words, NULL);
}

static bool has_function(dwki_verifier *v, listed_unit *listed, uint32_t hash)
{
    if (listed->unit && !listed->functions_read)
        listed->has_functions = dwki_tables_ok(v, read_functions(v, listed));
    listed->functions_read = true;
    const uint64_t *hashes = listed->functions.items;
    size_t rank = dwki_count_up_to(hashes, listed->functions.count, sizeof *hashes, 0, hash);
    return !listed->has_functions || (rank > 0 && hashes[rank - 1] == hash);
}

/* gdb respells other names, such as those with scopes or template arguments. */
static bool is_identifier(const char *name)
{
    return name[strspn(name, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")] ==
               '\0' &&
           !strstr(name, "__");
}

static void check_uses(index_check *c, const dwk_gdb_symbol *symbol, uint64_t offset)
{
    const dwk_gdb_index *index = &c->index;
    uint32_t hash = 0;
    bool comparable = dwki_verify_wants(c->v, DWKI_CHECK_GDB_INDEX_NAME) &&
                      is_identifier(symbol->name) && dwki_folded_name_hash(symbol->name, &hash);
    dwk_gdb_use use;
    for (uint32_t i = 0; dwk_gdb_symbol_use(index, symbol, i, &use); i++) {
        if (use.unit >= index->unit_count + index->type_unit_count) {
            dwki_report(c->v, DWKI_CHECK_GDB_INDEX_UNIT, index->section, offset,
                        "\"%s\" belongs to unit %u, which is not listed", symbol->name, use.unit);
            return;
        }
        if (comparable && use.kind == DWK_GDB_KIND_FUNCTION && use.unit < index->unit_count &&
            !has_function(c->v, &c->units[use.unit], hash))
            dwki_report(c->v, DWKI_CHECK_GDB_INDEX_NAME, index->section, offset,
                        "unit %u has no function \"%s\"", use.unit, symbol->name);
    }
}

static void check_symbols(index_check *c)
{
    const dwk_gdb_index *index = &c->index;
    /* Symbols share lists of uses, so a small index could ask for any amount of work. */
    uint64_t uses_left = 64 * (uint64_t)index->section->bytes.size;
    for (uint32_t slot = 0; slot < index->slot_count && !c->v->stopped; slot++) {
        uint64_t offset = index->slots_offset + slot * SLOT_SIZE;
        dwk_gdb_symbol symbol;
        dwk_gdb_symbol found;
        dwk_error error;
        dwk_status status = dwk_gdb_index_slot(index, slot, &symbol, &error);
        if (status < 0)
            dwki_report_error(c->v, DWKI_CHECK_GDB_INDEX_MALFORMED, index->section, offset, &error);
        if (status != DWK_OK)
            continue;
        c->v->summary.index_entries++;
        status = dwk_gdb_index_find(index, symbol.name, &found, &error);
        if (status == DWK_NOT_FOUND || (status == DWK_OK && found.slot != slot))
            dwki_report(c->v, DWKI_CHECK_GDB_INDEX_HASH, index->section, offset,
                        "a search for \"%s\" does not reach slot %u", symbol.name, slot);
        if (symbol.use_count > uses_left)
            status = dwki_fail(&error, DWK_E_LIMIT, "more than 64 uses of symbols for each byte");
        if (status == DWK_E_LIMIT) {
            dwki_report_error(c->v, DWKI_CHECK_GDB_INDEX_MALFORMED, index->section, offset, &error);
            return;
        }
        uses_left -= symbol.use_count;
        check_uses(c, &symbol, offset);
    }
}

void dwki_verify_gdb_index(dwki_verifier *v)
{
    const dwk_section *section = dwki_verify_section(v, DWK_SECTION_GDB_INDEX, 0);
    if (!section || section->bytes.size == 0)
        return;
    index_check c = {.v = v};
    dwk_error error;
    if (dwk_gdb_index_read(section, &c.index, &error) != DWK_OK) {
        dwki_report_error(v, DWKI_CHECK_GDB_INDEX_MALFORMED, section, 0, &error);
        return;
    }
    c.units = dwki_tables_allocate(v, c.index.unit_count, sizeof *c.units);
    if (!c.units)
        return;
    check_units(&c);
    check_addresses(&c);
    check_symbols(&c);
    for (uint32_t i = 0; i < c.index.unit_count; i++) {
        dwki_release(v->memory, c.units[i].ranges.items);
        dwki_release(v->memory, c.units[i].functions.items);
    }
}
