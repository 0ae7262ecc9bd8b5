/* The sections that have a set of entries for each unit: address ranges and public names. */
#include "dump/dumper.h"

#include <dwarf/highlevel/aranges.h>
#include <dwarf/highlevel/pubnames.h>

static void print_set_start(dwki_text *text, uint64_t length, dwk_encoding encoding)
{
    DWKI_PUT(text, "length = ");
    dwki_put_hex(text, length, 2 * (size_t)encoding.offset_size);
    DWKI_PUT(text, ", format = ");
    dwki_put(text, dwki_format_name(encoding.offset_size));
    DWKI_PUT(text, ", version = ");
    dwki_put_hex(text, encoding.version, 4);
}

dwk_status dwki_print_aranges(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_arange_set set = {0};
    while (!text->failed && set.end_offset < section->bytes.size) {
        if (!dwki_dump_check(dumper, dwk_arange_set_read(section, set.end_offset, &set, error),
                             error))
            continue;
        DWKI_PUT(text, "Address Range Header: ");
        print_set_start(text, set.length, set.encoding);
        DWKI_PUT(text, ", cu_offset = ");
        dwki_put_hex(text, set.unit_offset, 2 * (size_t)set.encoding.offset_size);
        DWKI_PUT(text, ", addr_size = ");
        dwki_put_hex(text, set.encoding.address_size, 2);
        DWKI_PUT(text, ", seg_size = ");
        dwki_put_hex(text, set.segment_size, 2);
        dwki_put_char(text, '\n');

        size_t width = 2 * (size_t)set.encoding.address_size;
        dwk_arange arange;
        while (dwki_dump_check(dumper, dwk_arange_next(&set, &arange, error), error)) {
            uint64_t address = dwki_dump_address(dumper, arange.address);
            dwki_put_char(text, '[');
            dwki_put_hex(text, address, width);
            DWKI_PUT(text, ", ");
            dwki_put_hex(text, address + arange.size, width);
            DWKI_PUT(text, ")\n");
        }
    }
    return DWK_OK;
}

dwk_status dwki_print_pubnames(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    static const char *const kinds[] = {"NONE     ", "TYPE     ", "VARIABLE ", "FUNCTION ",
                                        "OTHER    ", "UNUSED5  ", "UNUSED6  ", "UNUSED7  "};
    dwki_text *text = &dumper->text;
    dwk_pubname_set set = {0};
    while (!text->failed && set.end_offset < section->bytes.size) {
        if (!dwki_dump_check(dumper, dwk_pubname_set_read(section, set.end_offset, &set, error),
                             error))
            continue;
        size_t width = 2 * (size_t)set.encoding.offset_size;
        print_set_start(text, set.length, set.encoding);
        DWKI_PUT(text, ", unit_offset = ");
        dwki_put_hex(text, set.unit_offset, width);
        DWKI_PUT(text, ", unit_size = ");
        dwki_put_hex(text, set.unit_size, width);
        dwki_put(text,
                 set.is_gnu ? "\nOffset     Linkage  Kind     Name\n" : "\nOffset     Name\n");

        dwk_pubname entry;
        while (dwki_dump_check(dumper, dwk_pubname_next(&set, &entry, error), error)) {
            dwki_put_hex(text, entry.die_offset, width);
            dwki_put_char(text, ' ');
            if (set.is_gnu) {
                dwki_put(text, entry.is_static ? "STATIC   " : "EXTERNAL ");
                dwki_put(text, kinds[entry.kind]);
            }
            dwki_put_char(text, '"');
            dwki_put_untrusted(text, entry.name);
            DWKI_PUT(text, "\"\n");
        }
    }
    return DWK_OK;
}
