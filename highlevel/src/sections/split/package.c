#include <dwarf/highlevel/package.h>

#include "sections/context/services.h"

enum {
    HEADER_SIZE = 16,
    MAX_COLUMNS = 64,
    MAX_PROBES = 1024
};

/* By the code in the file. DWARF 5, table 7.1, renumbered GNU's. */
static const uint8_t columns_v2[] = {
    DWK_SECTION_NONE,
    DWK_SECTION_INFO_DWO,
    DWK_SECTION_TYPES_DWO,
    DWK_SECTION_ABBREV_DWO,
    DWK_SECTION_LINE_DWO,
    DWK_SECTION_LOC_DWO,
    DWK_SECTION_STR_OFFSETS_DWO,
    DWK_SECTION_MACINFO_DWO,
    DWK_SECTION_MACRO_DWO,
};
static const uint8_t columns_v5[] = {
    DWK_SECTION_NONE,
    DWK_SECTION_INFO_DWO,
    DWK_SECTION_NONE,
    DWK_SECTION_ABBREV_DWO,
    DWK_SECTION_LINE_DWO,
    DWK_SECTION_LOCLISTS_DWO,
    DWK_SECTION_STR_OFFSETS_DWO,
    DWK_SECTION_MACRO_DWO,
    DWK_SECTION_RNGLISTS_DWO,
};

static uint32_t word_at(const dwk_package_index *index, uint64_t offset)
{
    dwk_reader r = dwki_section_reader(index->section, offset);
    return dwk_read_u32(&r);
}

/* The column codes come first, then a row of offsets for each unit, then a row of sizes. */
static uint64_t cell_offset(const dwk_package_index *index, uint64_t line, uint32_t column)
{
    return HEADER_SIZE + 12 * (uint64_t)index->slot_count +
           4 * (line * index->column_count + column);
}

dwk_status dwk_package_index_read(const dwk_section *section, dwk_package_index *index,
                                  dwk_error *error)
{
    dwk_package_index read = {.section = section};
    *index = read;
    if (section->bytes.size == 0)
        return DWK_OK;

    /* Version 2 is a word, and version 5 a half word with padding. */
    dwk_reader r = dwki_section_reader(section, 0);
    dwk_reader half = r;
    read.version = dwk_read_u32(&r);
    if (dwk_read_u16(&half) == 5)
        read.version = 5;
    read.column_count = dwk_read_u32(&r);
    read.row_count = dwk_read_u32(&r);
    read.slot_count = dwk_read_u32(&r);
    DWKI_TRY(dwki_section_status(section, &r, error));
    if (read.version != 2 && read.version != 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown package index version", 0,
                                 read.version, error);
    if (read.column_count > MAX_COLUMNS)
        return dwki_section_fail(section, DWK_E_LIMIT, "package index has more than 64 columns", 4,
                                 read.column_count, error);
    if ((read.slot_count & (read.slot_count - 1)) != 0 || read.slot_count < read.row_count)
        return dwki_section_fail(section, DWK_E_MALFORMED,
                                 "slot count is not a power of two that holds every unit", 12,
                                 read.slot_count, error);
    read.end_offset = cell_offset(&read, 2 * (uint64_t)read.row_count + 1, 0);
    if (read.end_offset > section->bytes.size)
        return dwki_section_fail(section, DWK_E_TRUNCATED, "package index runs past its section", 0,
                                 read.end_offset, error);
    *index = read;
    return DWK_OK;
}

dwk_section_id dwk_package_column(const dwk_package_index *index, uint32_t column, uint32_t *code)
{
    uint32_t stored =
        column < index->column_count ? word_at(index, cell_offset(index, 0, column)) : 0;
    if (code)
        *code = stored;
    if (stored >= DWKI_COUNT(columns_v5))
        return DWK_SECTION_NONE;
    return index->version == 5 ? columns_v5[stored] : columns_v2[stored];
}

uint32_t dwk_package_slot(const dwk_package_index *index, uint32_t slot, uint64_t *signature)
{
    *signature = 0;
    if (slot >= index->slot_count)
        return 0;
    dwk_reader r = dwki_section_reader(index->section, HEADER_SIZE + 8 * (uint64_t)slot);
    *signature = dwk_read_u64(&r);
    return word_at(index, HEADER_SIZE + 8 * (uint64_t)index->slot_count + 4 * (uint64_t)slot);
}

/* DWARF 5, 7.3.5.3. */
uint32_t dwk_package_find(const dwk_package_index *index, uint64_t signature)
{
    uint32_t mask = index->slot_count - 1;
    uint32_t slot = (uint32_t)signature & mask;
    uint32_t step = ((uint32_t)(signature >> 32) & mask) | 1;
    for (uint32_t probes = 0; probes < index->slot_count && probes < MAX_PROBES; probes++) {
        uint64_t stored;
        uint32_t row = dwk_package_slot(index, slot, &stored);
        if (row == 0 || stored == signature)
            return row <= index->row_count ? row : 0;
        slot = (slot + step) & mask;
    }
    return 0;
}

bool dwk_package_cell(const dwk_package_index *index, uint32_t row, uint32_t column,
                      dwk_package_part *part)
{
    if (row == 0 || row > index->row_count || column >= index->column_count)
        return false;
    part->offset = word_at(index, cell_offset(index, row, column));
    part->size = word_at(index, cell_offset(index, (uint64_t)index->row_count + row, column));
    return true;
}

bool dwk_package_part_of(const dwk_package_index *index, uint32_t row, dwk_section_id id,
                         dwk_package_part *part)
{
    for (uint32_t column = 0; id != DWK_SECTION_NONE && column < index->column_count; column++) {
        if (dwk_package_column(index, column, NULL) == id)
            return dwk_package_cell(index, row, column, part);
    }
    return false;
}
