/* The headers of DWARF 5, 7.26 to 7.29. */
#include <dwarf/highlevel/lists.h>

#include "sections/context/record.h"

static bool holds_strings(const dwk_section *section)
{
    return section->id == DWK_SECTION_STR_OFFSETS || section->id == DWK_SECTION_STR_OFFSETS_DWO;
}

static uint64_t entry_size(const dwk_table_header *table)
{
    if (table->section->id == DWK_SECTION_ADDR)
        return (uint64_t)table->segment_size + table->encoding.address_size;
    return table->encoding.offset_size;
}

dwk_status dwk_table_header_read(const dwk_section *section, uint64_t offset,
                                 dwk_table_header *table, dwk_error *error)
{
    *table = (dwk_table_header){.section = section, .offset = offset};
    dwk_reader r;
    DWKI_TRY(dwki_record_open(section, offset, &table->length, &table->end_offset, &table->encoding,
                              &r, error));
    bool holds_lists = !holds_strings(section) && section->id != DWK_SECTION_ADDR;
    if (holds_strings(section)) {
        dwk_reader_skip(&r, 2);
    } else {
        table->encoding.address_size = dwk_read_u8(&r);
        table->segment_size = dwk_read_u8(&r);
    }
    uint64_t count = holds_lists ? dwk_read_u32(&r) : 0;
    DWKI_TRY(dwki_section_status(section, &r, error));
    table->base = table->lists_offset = dwk_reader_offset(&r);

    if (table->encoding.version != 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown table version", offset,
                                 table->encoding.version, error);
    if (!holds_strings(section))
        DWKI_TRY(dwki_record_check_sizes(section, offset, table->encoding.address_size,
                                         table->segment_size, error));
    uint64_t room = dwk_reader_left(&r) / entry_size(table);
    if (count > room)
        return dwki_section_fail(section, DWK_E_TRUNCATED, "list offsets run past their table",
                                 offset, count, error);
    table->count = holds_lists ? count : room;
    table->lists_offset += table->count * entry_size(table);
    return DWK_OK;
}

dwk_status dwk_table_entry(const dwk_table_header *table, uint64_t index, uint64_t *value,
                           dwk_error *error)
{
    if (index >= table->count)
        return DWK_END;
    dwk_reader r = dwki_section_reader(table->section, table->base + index * entry_size(table));
    if (table->section->id == DWK_SECTION_ADDR) {
        dwk_reader_skip(&r, table->segment_size);
        *value = dwk_read_unsigned(&r, table->encoding.address_size);
    } else {
        *value = dwk_read_offset(&r, table->encoding.offset_size);
    }
    return dwki_section_status(table->section, &r, error);
}
