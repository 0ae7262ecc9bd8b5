/* The headers of version 5 tables, `.debug_addr` and `.debug_str_offsets`. */
#include "dump/lists/list_printer.h"
#include "dump/owners.h"

static void print_list_offsets(dwki_dumper *dumper, const dwk_table_header *table)
{
    dwki_text *text = &dumper->text;
    DWKI_PUT(text, "offsets: [");
    uint64_t offset;
    for (uint64_t i = 0; dwk_table_entry(table, i, &offset, NULL) == DWK_OK; i++) {
        dwki_put_field(text, "\n", offset, table->encoding.offset_size * 2u);
        if (dumper->verbose)
            dwki_put_field(text, " => ", table->base + offset, 8);
    }
    DWKI_PUT(text, "\n]\n");
}

bool dwki_dump_table_header(dwki_dumper *dumper, const dwk_section *section, uint64_t offset,
                            const char *title, dwk_table_header *table)
{
    dwki_text *text = &dumper->text;
    dwk_error error;
    if (!dwki_dump_check(dumper, dwk_table_header_read(section, offset, table, &error), &error))
        return false;
    if (dumper->verbose) {
        dwki_put_hex(text, offset, 8);
        DWKI_PUT(text, ": ");
    }
    dwki_put(text, title);
    dwki_put_field(text, " header: length = ", table->length, table->encoding.offset_size * 2u);
    DWKI_PUT(text, ", format = ");
    dwki_put(text, dwki_format_name(table->encoding.offset_size));
    dwki_put_field(text, ", version = ", table->encoding.version, 4);
    dwki_put_field(text, ", addr_size = ", table->encoding.address_size, 2);
    dwki_put_field(text, ", seg_size = ", table->segment_size, 2);
    bool has_lists = section->id != DWK_SECTION_ADDR;
    if (has_lists)
        dwki_put_field(text, ", offset_entry_count = ", table->count, 8);
    dwki_put_char(text, '\n');
    if (has_lists && table->count > 0)
        print_list_offsets(dumper, table);
    return true;
}

static dwk_encoding encoding_at(const dwki_owners *owners, uint64_t offset)
{
    return dwk_unit_get_info(dwki_owner_at(owners, offset))->encoding;
}

/* Where the table starts whose entries a unit has at `base`. GNU's split DWARF 4 has no headers. */
static uint64_t table_start(const dwki_owners *owners, uint64_t base)
{
    dwk_encoding encoding = encoding_at(owners, base);
    uint64_t header_size = encoding.version < 5 ? 0 : encoding.offset_size == 8 ? 16 : 8;
    return base < header_size ? 0 : base - header_size;
}

/* Where entries with no header stop: at the next version 5 table, or at the section's end. */
static uint64_t end_of_headless(const dwki_owners *owners, uint64_t offset, uint64_t end)
{
    while ((offset = dwki_owner_after(owners, offset, end)) < end)
        if (encoding_at(owners, offset).version >= 5)
            return table_start(owners, offset);
    return end;
}

/* The encoding of the version 4 unit whose entries start at `offset`. False if a header does. */
static bool is_headless(const dwki_owners *owners, uint64_t offset, dwk_encoding *encoding)
{
    bool is_owned = dwki_owner_at(owners, offset) != NULL;
    *encoding = is_owned ? encoding_at(owners, offset) : owners->fallback;
    return is_owned && encoding->version < 5;
}

/* The same for addresses, which may also lie before any unit's base, or in a file whose units give
 * none. */
static bool has_headless_addresses(const dwki_owners *owners, const dwk_section *section,
                                   uint64_t offset, dwk_encoding *encoding)
{
    if (is_headless(owners, offset, encoding))
        return true;
    uint64_t next = dwki_owner_after(owners, offset, section->bytes.size);
    dwk_table_header table;
    if (next < section->bytes.size && is_headless(owners, next, encoding))
        return dwk_table_header_read(section, offset, &table, NULL) != DWK_OK ||
               table.end_offset > next;
    return owners->newest_version > 0 && owners->newest_version < 5;
}

static dwk_status print_address_values(dwki_dumper *dumper, const dwk_table_header *table,
                                       dwk_error *error)
{
    if (table->count == 0)
        return DWK_OK;
    DWKI_PUT(&dumper->text, "Addrs: [\n");
    uint64_t address;
    dwk_status status;
    for (uint64_t i = 0; (status = dwk_table_entry(table, i, &address, error)) == DWK_OK; i++) {
        dwki_put_hex(&dumper->text, dwki_dump_address(dumper, address),
                     table->encoding.address_size * 2u);
        dwki_put_char(&dumper->text, '\n');
    }
    DWKI_PUT(&dumper->text, "]\n");
    return status;
}

static dwk_table_header headless_table(const dwk_section *section, uint64_t offset, uint64_t end,
                                       dwk_encoding encoding, unsigned entry_size)
{
    end = end > offset && end <= section->bytes.size ? end : section->bytes.size;
    return (dwk_table_header){.section = section,
                              .offset = offset,
                              .length = end - offset,
                              .base = offset,
                              .count = (end - offset) / entry_size,
                              .end_offset = end,
                              .encoding = encoding};
}

static dwk_status print_addresses(dwki_dumper *dumper, const dwk_section *section,
                                  const dwki_owners *owners, dwk_error *error)
{
    dwk_table_header table;
    for (uint64_t offset = 0; offset < section->bytes.size; offset = table.end_offset) {
        dwk_encoding encoding;
        if (has_headless_addresses(owners, section, offset, &encoding)) {
            table = headless_table(section, offset,
                                   end_of_headless(owners, offset, section->bytes.size), encoding,
                                   encoding.address_size);
            if (dumper->verbose) {
                dwki_put_hex(&dumper->text, offset, 8);
                DWKI_PUT(&dumper->text, ": ");
            }
        } else if (!dwki_dump_table_header(dumper, section, offset, "Address table", &table)) {
            continue;
        }
        dwki_dump_check(dumper, print_address_values(dumper, &table, error), error);
    }
    return DWK_OK;
}

dwk_status dwki_dump_addresses(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_addresses, error);
}

static dwk_status print_string_table(dwki_dumper *dumper, const dwk_table_header *table,
                                     dwk_error *error)
{
    dwki_text *text = &dumper->text;
    unsigned size = table->encoding.offset_size;
    dwk_section_id strings =
        table->section->id == DWK_SECTION_STR_OFFSETS ? DWK_SECTION_STR : DWK_SECTION_STR_DWO;
    dwki_put_hex(text, table->offset, 8);
    DWKI_PUT(text, ": Contribution size = ");
    dwki_put_unsigned(text, table->length);
    DWKI_PUT(text, ", Format = ");
    dwki_put(text, dwki_format_name(size));
    DWKI_PUT(text, ", Version = ");
    dwki_put_unsigned(text, table->encoding.version);
    dwki_put_char(text, '\n');
    for (uint64_t i = 0; !text->failed; i++) {
        uint64_t offset;
        const char *string;
        DWKI_TRY(dwk_table_entry(table, i, &offset, error));
        dwki_put_hex(text, table->base + i * size, 8);
        DWKI_PUT(text, ": ");
        dwki_put_hex_digits(text, offset, size * 2);
        dwki_put_char(text, ' ');
        dwk_status status = dwk_context_string(dumper->context, strings, offset, &string, error);
        if (status == DWK_OK) {
            dwki_put_char(text, '"');
            dwki_put_untrusted(text, string);
            dwki_put_char(text, '"');
        }
        dwki_put_char(text, '\n');
        dwki_dump_check(dumper, status, error);
    }
    return DWK_OK;
}

/* How many bytes from `offset` are padding: no unit uses them, and they hold no table. */
static uint64_t gap_at(const dwki_owners *owners, const dwk_section *section, uint64_t offset)
{
    if (owners->list.count == 0 || dwki_owner_at(owners, offset))
        return 0;
    uint64_t next = dwki_owner_after(owners, offset, section->bytes.size + 1);
    uint64_t end = next > section->bytes.size ? section->bytes.size : table_start(owners, next);
    dwk_table_header table;
    bool is_table =
        dwk_table_header_read(section, offset, &table, NULL) == DWK_OK && table.end_offset <= end;
    return is_table || end < offset ? 0 : end - offset;
}

static dwk_status print_string_offsets(dwki_dumper *dumper, const dwk_section *section,
                                       const dwki_owners *owners, dwk_error *error)
{
    dwk_table_header table;
    for (uint64_t offset = 0; offset < section->bytes.size; offset = table.end_offset) {
        uint64_t gap = gap_at(owners, section, offset);
        if (gap > 0) {
            dwki_put_hex(&dumper->text, offset, 8);
            DWKI_PUT(&dumper->text, ": Gap, length = ");
            dwki_put_unsigned(&dumper->text, gap);
            dwki_put_char(&dumper->text, '\n');
            table.end_offset = offset + gap;
            continue;
        }
        dwk_encoding encoding;
        if (is_headless(owners, offset, &encoding))
            table = headless_table(section, offset,
                                   dwki_owner_after(owners, offset, section->bytes.size), encoding,
                                   encoding.offset_size);
        else if (!dwki_dump_check(dumper, dwk_table_header_read(section, offset, &table, error),
                                  error))
            continue;
        dwki_dump_check(dumper, print_string_table(dumper, &table, error), error);
    }
    return DWK_OK;
}

dwk_status dwki_dump_string_offsets(dwki_dumper *dumper, const dwk_section *section,
                                    dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_string_offsets, error);
}
