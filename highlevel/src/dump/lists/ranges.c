/* Range lists, `.debug_ranges` and `.debug_rnglists`. */
#include "dump/lists/list_printer.h"
#include "dump/owners.h"

#include <string.h>

static uint64_t indexed_address(const dwk_unit *unit, uint64_t index, uint64_t stand_in)
{
    uint64_t address;
    return unit && dwk_unit_address(unit, index, &address, NULL) == DWK_OK ? address : stand_in;
}

/* An entry's range where there is no base address to start from, and perhaps no `.debug_addr`.
 * As in LLVM, a start that cannot be read is 0, and such a base is its own index. */
static dwk_range partial_range(const dwk_list_entry *entry, const dwk_unit *unit, uint64_t *base)
{
    uint64_t first = entry->operands[0], second = entry->operands[1];
    switch (entry->kind) {
    case DWK_RLE_base_addressx: *base = indexed_address(unit, first, first); break;
    case DWK_RLE_base_address: *base = first; break;
    case DWK_RLE_offset_pair: return (dwk_range){*base + first, *base + second};
    case DWK_RLE_startx_endx:
        return (dwk_range){indexed_address(unit, first, 0), indexed_address(unit, second, 0)};
    case DWK_RLE_startx_length:
        first = indexed_address(unit, first, 0);
        return (dwk_range){first, first + second};
    }
    return entry->range;
}

bool dwki_dump_range_list(dwki_dumper *dumper, dwk_list_iter *list, const dwki_list_style *style)
{
    uint64_t base = 0;
    dwk_list_entry entry;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_list_next(list, &entry, &error)) == DWK_OK && entry.role != DWK_LIST_END &&
           dwki_list_goes_on(dumper, list, entry.offset, style)) {
        if (!entry.resolved) {
            dwki_dump_unresolved(dumper, list, &entry, style->unit);
            entry.range = partial_range(&entry, NULL, &base);
        }
        if (entry.role != DWK_LIST_BOUNDED || entry.tombstone)
            continue;
        dwki_put_char(&dumper->text, '\n');
        dwki_put_spaces(&dumper->text, style->column);
        dwki_dump_range(dumper, entry.range, style->encoding.address_size);
        dwki_dump_section_of(dumper, entry.range.begin);
    }
    return dwki_dump_check(dumper, status, &error);
}

static void print_pair(dwki_dumper *dumper, const dwk_list_entry *entry, unsigned address_size)
{
    uint64_t first = dwki_dump_address(dumper, entry->operands[0]);
    uint64_t second = entry->operands[1] - (entry->operands[0] - first);
    bool is_base = entry->role == DWK_LIST_BASE;
    dwki_put_hex_digits(&dumper->text, is_base ? dwki_address_mask(address_size) : first,
                        address_size * 2);
    dwki_put_char(&dumper->text, ' ');
    dwki_put_hex_digits(&dumper->text, is_base ? first : second, address_size * 2);
}

static dwk_status print_ranges(dwki_dumper *dumper, const dwk_section *section,
                               const dwki_owners *owners, dwk_error *error)
{
    dwk_list_entry entry;
    for (uint64_t offset = 0; offset < section->bytes.size && !dumper->text.failed;
         offset = entry.end_offset) {
        dwk_list_iter list = dwk_list_begin(section, offset, owners->fallback, NULL);
        do {
            DWKI_TRY(dwk_list_next(&list, &entry, error));
            dwki_put_hex_digits(&dumper->text, offset, 8);
            dwki_put_char(&dumper->text, ' ');
            if (entry.role == DWK_LIST_END)
                DWKI_PUT(&dumper->text, "<End of list>");
            else
                print_pair(dumper, &entry, owners->fallback.address_size);
            dwki_put_char(&dumper->text, '\n');
        } while (entry.role != DWK_LIST_END);
    }
    return DWK_OK;
}

dwk_status dwki_dump_ranges(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_ranges, error);
}

/* One table of `.debug_rnglists` being printed. */
typedef struct range_table {
    dwk_table_header header;
    const dwk_unit *unit; /* whose addresses it indexes, or NULL */
    size_t kind_width;
    uint64_t base;
} range_table;

/* The entry at the cursor, which moves on to the next list at the end of one. */
static dwk_status next_in_table(const dwk_table_header *table, dwk_list_iter *list,
                                dwk_list_entry *entry, dwk_error *error)
{
    if (dwk_list_iter_offset(list) >= table->end_offset)
        return DWK_END;
    DWKI_TRY(dwk_list_next(list, entry, error));
    if (entry->role == DWK_LIST_END)
        *list = dwk_list_begin(table->section, entry->end_offset, table->encoding, NULL);
    else if (entry->end_offset >= table->end_offset)
        return dwki_section_fail(table->section, DWK_E_TRUNCATED,
                                 "a list does not end within its table", entry->offset,
                                 table->end_offset, error);
    return DWK_OK;
}

static dwk_list_iter first_list(const dwk_table_header *table)
{
    return dwk_list_begin(table->section, table->lists_offset, table->encoding, NULL);
}

static size_t longest_kind(const dwk_table_header *table)
{
    size_t longest = 0;
    dwk_list_entry entry;
    for (dwk_list_iter list = first_list(table);
         next_in_table(table, &list, &entry, NULL) == DWK_OK;) {
        size_t size = strlen(dwk_constant_name(DWK_FAMILY_RLE, entry.kind));
        longest = size > longest ? size : longest;
    }
    return longest;
}

static void print_stored_entry(dwki_dumper *dumper, const range_table *table,
                               const dwk_list_entry *entry)
{
    dwki_text *text = &dumper->text;
    size_t digits = table->header.encoding.address_size * 2u;
    const char *name = dwk_constant_name(DWK_FAMILY_RLE, entry->kind);
    dwki_put_hex(text, entry->offset, 8);
    DWKI_PUT(text, ": [");
    dwki_put(text, name);
    dwki_put_spaces(text, table->kind_width - strlen(name));
    dwki_put(text, entry->role == DWK_LIST_END ? "]" : "]: ");
    if (entry->role == DWK_LIST_BASE) {
        dwki_put_field(text, " ",
                       entry->kind == DWK_RLE_base_address ? dwki_dump_address(dumper, table->base)
                                                           : entry->operands[0],
                       digits);
    } else if (entry->role == DWK_LIST_BOUNDED && entry->kind != DWK_RLE_start_end) {
        uint64_t first = entry->operands[0];
        dwki_put_field(
            text, " ",
            entry->kind == DWK_RLE_start_length ? dwki_dump_address(dumper, first) : first, digits);
        dwki_put_field(text, ", ", entry->operands[1], digits);
        DWKI_PUT(text, " => ");
    }
}

static void print_table_entry(dwki_dumper *dumper, range_table *table, const dwk_list_entry *entry)
{
    unsigned address_size = table->header.encoding.address_size;
    dwk_range range = partial_range(entry, table->unit, &table->base);
    if (dumper->verbose)
        print_stored_entry(dumper, table, entry);
    else if (entry->role == DWK_LIST_BASE)
        return;
    else if (entry->role == DWK_LIST_END)
        DWKI_PUT(&dumper->text, "<End of list>");
    if (entry->kind == DWK_RLE_offset_pair && table->base == dwki_address_mask(address_size))
        DWKI_PUT(&dumper->text, "dead code");
    else if (entry->role == DWK_LIST_BOUNDED)
        dwki_dump_range(dumper, range, address_size);
    dwki_put_char(&dumper->text, '\n');
    if (entry->role == DWK_LIST_END)
        table->base = 0;
}

static dwk_status print_rnglists(dwki_dumper *dumper, const dwk_section *section,
                                 const dwki_owners *owners, dwk_error *error)
{
    range_table table = {0};
    for (uint64_t offset = 0; offset < section->bytes.size && !dumper->text.failed;
         offset = table.header.end_offset) {
        if (!dwki_dump_table_header(dumper, section, offset, "range list", &table.header))
            continue;
        const dwki_owner *owner = dwki_owner_before(owners, table.header.end_offset - 1);
        table.unit = owner && owner->offset >= offset ? owner->unit : NULL;
        table.kind_width = dumper->verbose ? longest_kind(&table.header) : 0;
        table.base = 0;
        DWKI_PUT(&dumper->text, "ranges:\n");
        dwk_list_entry entry;
        dwk_list_iter list = first_list(&table.header);
        while (dwki_dump_check(dumper, next_in_table(&table.header, &list, &entry, error), error))
            print_table_entry(dumper, &table, &entry);
    }
    return DWK_OK;
}

dwk_status dwki_dump_rnglists(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_rnglists, error);
}
