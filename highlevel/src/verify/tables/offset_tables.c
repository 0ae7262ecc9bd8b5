/* `.debug_str_offsets`, its `.dwo` form, and `.debug_addr`. */
#include "sections/context/record.h"
#include "verify/tables/tables.h"

#include <dwarf/highlevel/lists.h>

/* How much of a string section is searched for signs that it was not tail-merged. */
enum {
    SAMPLE_SIZE = 1 << 18,
    SAMPLE_SLOTS = 1 << 18
};

enum {
    LARGEST_FUNCTION = 1 << 24,
    MAX_BAD_HEADERS = 4 /* in a row */
};

typedef struct table_extent {
    uint64_t base;
    uint64_t end;
    unsigned entry_size;
    size_t users; /* the units whose base is at one of its entries */
} table_extent;

typedef struct table_check {
    dwki_verifier *v;
    const dwk_section *section;
    const dwk_section *strings; /* NULL for addresses */
    uint64_t strings_end;       /* just past the last terminator */
    dwki_check inside;          /* for an offset inside a string; DWKI_CHECK_COUNT until known */
    uint64_t image_end;
    DWKI_ARRAY(table_extent) tables;
    bool all_read; /* `tables` has every one */
} table_check;

/* Hashes each string from its end, so that every ending's hash appears on the way. The first pass
 * stores whole strings, and the second looks for one among the endings. */
static bool scan_endings(dwk_bytes strings, uint64_t *slots, bool storing)
{
    uint64_t hash = 0;
    for (size_t i = strings.size; i-- > 0;) {
        if (strings.data[i] == 0) {
            hash = 0;
            continue;
        }
        hash = (hash + strings.data[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
        uint64_t *slot = &slots[hash % SAMPLE_SLOTS];
        bool is_whole = i == 0 || strings.data[i - 1] == 0;
        if (storing && is_whole)
            *slot = hash;
        if (!storing && !is_whole && *slot == hash)
            return true;
    }
    return false;
}

/* A linker that merges tails stores no string that is the ending of another. */
static dwki_check inside_check(table_check *c)
{
    if (c->inside != DWKI_CHECK_COUNT)
        return c->inside;
    dwk_bytes sample = c->strings->bytes;
    sample.size = sample.size < SAMPLE_SIZE ? sample.size : SAMPLE_SIZE;
    while (sample.size > 0 && sample.data[sample.size - 1] != 0)
        sample.size--;
    uint64_t *slots = dwki_tables_allocate(c->v, SAMPLE_SLOTS, sizeof *slots);
    bool unmerged =
        slots && !scan_endings(sample, slots, true) && scan_endings(sample, slots, false);
    return c->inside = unmerged ? DWKI_CHECK_STRING_OFFSET_INSIDE : DWKI_CHECK_STRING_OFFSET_MERGED;
}

static void check_string_offsets(table_check *c, uint64_t begin, uint64_t end, unsigned size)
{
    dwk_reader r = dwki_section_span(c->section, begin, end);
    uint64_t zeros = 0;
    while (dwk_reader_left(&r) >= size && !c->v->stopped) {
        uint64_t at = dwk_reader_offset(&r);
        uint64_t offset = dwk_read_offset(&r, size);
        zeros = offset == 0 ? zeros + 1 : 0;
        if (offset >= c->strings_end)
            dwki_report(c->v, DWKI_CHECK_STRING_OFFSET_BOUNDS, c->section, at,
                        "string offset " DWKI_HEX
                        " is past the last string, which ends at " DWKI_HEX,
                        offset, c->strings_end);
        else if (offset > 0 && c->strings->bytes.data[offset - 1] != 0)
            dwki_report(c->v, inside_check(c), c->section, at,
                        "string offset " DWKI_HEX " is inside a string", offset);
        else if (zeros == 3)
            dwki_report(c->v, DWKI_CHECK_STRING_OFFSET_ZERO, c->section, at - 2 * size,
                        "three or more string offsets in a row are zero");
    }
}

static void check_addresses(table_check *c, const dwk_table_header *table)
{
    unsigned size = table->encoding.address_size;
    uint64_t address;
    /* gold leaves dropped code at 0 and its inner parts at their offsets, which may well be past
     * the end of a small program. */
    uint64_t limit = c->image_end;
    for (uint64_t i = 0; dwk_table_entry(table, i, &address, NULL) == DWK_OK; i++) {
        if (address == 0 && limit < LARGEST_FUNCTION)
            limit = LARGEST_FUNCTION;
    }
    for (uint64_t i = 0; dwk_table_entry(table, i, &address, NULL) == DWK_OK; i++) {
        if (dwki_tables_is_wild(address, size, limit))
            dwki_report(c->v, DWKI_CHECK_ADDRESS_OUTSIDE, c->section,
                        table->base + i * (size + table->segment_size),
                        "address " DWKI_ADDRESS " is past the program's end at " DWKI_ADDRESS,
                        address, c->image_end);
    }
}

static void check_tables(table_check *c, uint64_t begin, uint64_t end)
{
    dwki_verifier *v = c->v;
    dwk_table_header table = {.end_offset = begin};
    for (int failures = 0; table.end_offset < end && !v->stopped;) {
        dwk_error error;
        if (dwk_table_header_read(c->section, table.end_offset, &table, &error) != DWK_OK) {
            dwki_report_error(v, DWKI_CHECK_TABLE_HEADER, c->section, table.offset, &error);
            c->all_read = false;
            /* Its length still leads to the next, unless the tables seem lost altogether. */
            if (++failures == MAX_BAD_HEADERS)
                return;
            continue;
        }
        failures = 0;
        unsigned entry_size = c->strings ? table.encoding.offset_size : table.encoding.address_size;
        dwki_tables_ok(v, DWKI_PUSH(v->memory, &c->tables, NULL,
                                    (table_extent){table.base, table.end_offset, entry_size, 0}));
        if (table.lists_offset != table.end_offset || table.end_offset > end)
            dwki_report(v, DWKI_CHECK_TABLE_HEADER, c->section, table.offset,
                        "length " DWKI_HEX " is not that of whole entries in the unit's part",
                        table.length);
        if (!c->strings) {
            check_addresses(c, &table);
            continue;
        }
        if (dwki_section_number(c->section, table.base - 2, 2) != 0)
            dwki_report(v, DWKI_CHECK_TABLE_PADDING, c->section, table.base - 2,
                        "padding after the version is not zero");
        check_string_offsets(c, table.base, table.end_offset, table.encoding.offset_size);
    }
}

static bool root_attr(const dwk_unit *unit, uint32_t name, dwk_attr *attr)
{
    dwk_die root;
    return unit && dwk_unit_root(unit, &root, NULL) == DWK_OK &&
           dwk_die_attr(&root, name, attr, NULL) == DWK_OK;
}

/* The table in which an entry starts at `base`, or that ends there. NULL if there is none. */
static table_extent *table_at(const table_check *c, uint64_t base)
{
    size_t before = dwki_count_up_to(c->tables.items, c->tables.count, sizeof(table_extent),
                                     offsetof(table_extent, base), base);
    table_extent *table = before > 0 ? &c->tables.items[before - 1] : NULL;
    return table && base <= table->end && (base - table->base) % table->entry_size == 0 ? table
                                                                                        : NULL;
}

static bool own_base(const table_check *c, size_t unit_index, uint32_t name, dwk_attr *base)
{
    return root_attr(dwki_tables_unit(c->v, unit_index), name, base) &&
           !dwk_unit_get_info(base->unit)->is_split;
}

static void check_bases(table_check *c, uint32_t name)
{
    size_t count = c->all_read ? dwki_tables_unit_count(c->v) : 0;
    bool all_at_start = true;
    dwk_attr base;
    for (size_t i = 0; i < count; i++) {
        if (!own_base(c, i, name, &base))
            continue;
        table_extent *table = table_at(c, base.raw);
        all_at_start &= table && table->base == base.raw;
        if (table)
            table->users++;
    }
    for (size_t i = 0; i < count && !all_at_start; i++) {
        if (!own_base(c, i, name, &base))
            continue;
        const table_extent *table = table_at(c, base.raw);
        if (table && table->base == base.raw)
            continue;
        const dwk_unit_info *unit = dwk_unit_get_info(base.unit);
        c->v->unit = base.unit;
        c->v->die_offset = unit->root_offset;
        dwki_report(c->v,
                    table && table->users > 1 ? DWKI_CHECK_TABLE_SHARED : DWKI_CHECK_TABLE_BASE,
                    unit->section, base.offset, "%s " DWKI_HEX " does not follow a header of %s",
                    dwk_constant_name(DWK_FAMILY_AT, name), base.raw, c->section->name);
    }
    c->v->unit = NULL;
    c->v->die_offset = 0;
}

static bool begin_strings(table_check *c, dwki_verifier *v, dwk_section_id offsets,
                          dwk_section_id strings)
{
    static const dwk_section no_strings = {0};
    *c = (table_check){.v = v, .inside = DWKI_CHECK_COUNT, .all_read = true};
    c->section = dwki_verify_section(v, offsets, 0);
    if (!c->section)
        return false;
    dwk_status status = dwk_context_section(v->context, strings, 0, &c->strings, NULL);
    if (status != DWK_OK)
        c->strings = &no_strings;
    c->strings_end = c->strings->bytes.size;
    while (c->strings_end > 0 && c->strings->bytes.data[c->strings_end - 1] != 0)
        c->strings_end--;
    return status >= 0;
}

typedef struct split_part {
    uint64_t offset;
    uint64_t end;
    dwk_encoding encoding;
} split_part;

static int compare_parts(const void *left, const void *right)
{
    return dwki_compare_u64(((const split_part *)left)->offset,
                            ((const split_part *)right)->offset);
}

/* A split unit's version tells whether its part has a header, and a package can hold both. */
static void check_split_parts(table_check *c)
{
    size_t unit_count = dwki_tables_unit_count(c->v);
    split_part *parts = dwki_tables_allocate(c->v, unit_count, sizeof *parts);
    size_t count = 0;
    for (size_t i = 0; parts && i < unit_count; i++) {
        const dwk_unit *unit = dwki_tables_unit(c->v, i);
        dwki_contribution part;
        if (unit && dwk_unit_get_info(unit)->is_split &&
            dwki_unit_contribution(unit, DWK_SECTION_STR_OFFSETS, &part, NULL) == DWK_OK)
            parts[count++] = (split_part){part.offset, part.end, dwk_unit_get_info(unit)->encoding};
    }
    if (!dwki_tables_ok(c->v,
                        dwki_sort(c->v->memory, parts, count, sizeof *parts, compare_parts, NULL)))
        return;
    uint64_t checked = 0;
    for (size_t i = 0; i < count; i++) {
        split_part part = parts[i];
        if (part.offset < checked)
            continue;
        checked = part.end;
        if (part.encoding.version >= 5) {
            check_tables(c, part.offset, part.end);
            continue;
        }
        if ((part.end - part.offset) % part.encoding.offset_size != 0)
            dwki_report(c->v, DWKI_CHECK_TABLE_HEADER, c->section, part.offset,
                        "size " DWKI_HEX " is not that of whole entries", part.end - part.offset);
        check_string_offsets(c, part.offset, part.end, part.encoding.offset_size);
    }
}

void dwki_verify_string_offsets(dwki_verifier *v)
{
    table_check c;
    if (begin_strings(&c, v, DWK_SECTION_STR_OFFSETS, DWK_SECTION_STR)) {
        check_tables(&c, 0, c.section->bytes.size);
        check_bases(&c, DWK_AT_str_offsets_base);
        dwki_release(v->memory, c.tables.items);
    }
    if (begin_strings(&c, v, DWK_SECTION_STR_OFFSETS_DWO, DWK_SECTION_STR_DWO)) {
        check_split_parts(&c);
        dwki_release(v->memory, c.tables.items);
    }
}

/* GNU's tables have no headers, so together they are one run of addresses. */
static void check_gnu_addresses(table_check *c, dwk_encoding encoding)
{
    uint64_t size = c->section->bytes.size;
    const dwk_table_header table = {
        .section = c->section, .count = size / encoding.address_size, .encoding = encoding};
    if (size % encoding.address_size != 0)
        dwki_report(c->v, DWKI_CHECK_TABLE_HEADER, c->section, 0,
                    "size " DWKI_HEX " is not that of whole entries", size);
    check_addresses(c, &table);
}

void dwki_verify_address_tables(dwki_verifier *v)
{
    table_check c = {.v = v, .section = dwki_verify_section(v, DWK_SECTION_ADDR, 0)};
    if (!c.section)
        return;
    c.image_end = dwki_tables_image_end(v);
    c.all_read = true;
    const dwk_unit_info *gnu_user = NULL;
    bool has_headers = false;
    size_t count = dwki_tables_unit_count(v);
    for (size_t i = 0; i < count; i++) {
        const dwk_unit *unit = dwki_tables_unit(v, i);
        dwk_attr base;
        if (!root_attr(unit, DWK_AT_addr_base, &base) &&
            !root_attr(unit, DWK_AT_GNU_addr_base, &base))
            continue;
        if (dwk_unit_get_info(unit)->encoding.version < 5)
            gnu_user = dwk_unit_get_info(unit);
        else
            has_headers = true;
    }
    /* A section with both kinds cannot be walked. Its entries are checked where DIEs use them. */
    if (gnu_user && !has_headers)
        check_gnu_addresses(&c, gnu_user->encoding);
    if (gnu_user)
        return;
    check_tables(&c, 0, c.section->bytes.size);
    check_bases(&c, DWK_AT_addr_base);
    dwki_release(v->memory, c.tables.items);
}
