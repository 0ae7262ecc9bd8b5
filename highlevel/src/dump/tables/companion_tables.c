/* The sections that join files together: a package's indexes, and `.debug_sup`. */
#include "dump/dumper.h"

#include <dwarf/highlevel/package.h>
#include <dwarf/highlevel/sup.h>

#include <string.h>

/* Offsets of units can pass 4 GiB, so their column is wider. */
static size_t column_digits(const dwk_package_index *index, uint32_t column)
{
    dwk_section_id id = dwk_package_column(index, column, NULL);
    return id == DWK_SECTION_INFO_DWO || id == DWK_SECTION_TYPES_DWO ? 16 : 8;
}

static size_t column_width(const dwk_package_index *index, uint32_t column)
{
    return 2 * column_digits(index, column) + strlen("[0x, 0x)");
}

static void print_column_title(dwki_text *text, const dwk_package_index *index, uint32_t column)
{
    uint32_t code;
    size_t size;
    dwki_put_char(text, ' ');
    dwk_section_id id = dwk_package_column(index, column, &code);
    if (id != DWK_SECTION_NONE) {
        /* ".debug_str_offsets.dwo" is shown as "STR_OFFSETS". */
        const char *name = dwk_section_name(id) + strlen(".debug_");
        for (size = 0; name[size] != '.'; size++)
            dwki_put_char(text, (char)(name[size] == '_' ? '_' : name[size] - 'a' + 'A'));
    } else {
        DWKI_PUT(text, "Unknown: ");
        dwki_put_unsigned(text, code);
        for (size = strlen("Unknown: 0"); code >= 10; code /= 10)
            size++;
    }
    /* LLVM widens the title of INFO alone. */
    dwki_put_repeated(text, ' ', (id == DWK_SECTION_INFO_DWO ? 40 : 24) - size);
}

dwk_status dwki_print_package_index(dwki_dumper *dumper, const dwk_section *section,
                                    dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_package_index index;
    DWKI_TRY(dwk_package_index_read(section, &index, error));
    if (index.slot_count == 0)
        return DWK_OK;
    DWKI_PUT(text, "version = ");
    dwki_put_unsigned(text, index.version);
    DWKI_PUT(text, ", units = ");
    dwki_put_unsigned(text, index.row_count);
    DWKI_PUT(text, ", slots = ");
    dwki_put_unsigned(text, index.slot_count);
    DWKI_PUT(text, "\n\nIndex Signature         ");
    for (uint32_t column = 0; column < index.column_count; column++)
        print_column_title(text, &index, column);
    DWKI_PUT(text, "\n----- ------------------");
    for (uint32_t column = 0; column < index.column_count; column++) {
        dwki_put_char(text, ' ');
        dwki_put_repeated(text, '-', column_width(&index, column));
    }
    dwki_put_char(text, '\n');

    for (uint32_t slot = 0; slot < index.slot_count && !text->failed; slot++) {
        uint64_t signature;
        uint32_t row = dwk_package_slot(&index, slot, &signature);
        if (row > index.row_count) {
            dwki_section_fail(section, DWK_E_MALFORMED, "slot names a row that the index lacks", 0,
                              row, error);
            dwki_dump_report(dumper, error);
        }
        if (row == 0 || row > index.row_count)
            continue;
        dwki_put_unsigned_padded(text, (uint64_t)slot + 1, 5, ' ');
        dwki_put_char(text, ' ');
        dwki_put_hex(text, signature, 16);
        dwki_put_char(text, ' ');
        dwk_package_part part;
        for (uint32_t column = 0; dwk_package_cell(&index, row, column, &part); column++) {
            dwki_put_char(text, '[');
            dwki_put_hex(text, part.offset, column_digits(&index, column));
            DWKI_PUT(text, ", ");
            dwki_put_hex(text, part.offset + part.size, column_digits(&index, column));
            DWKI_PUT(text, ") ");
        }
        dwki_put_char(text, '\n');
    }
    return DWK_OK;
}

dwk_status dwki_print_sup(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_sup sup;
    DWKI_TRY(dwk_sup_read(section, &sup, error));
    DWKI_PUT(text, "version = ");
    dwki_put_hex(text, sup.version, 4);
    DWKI_PUT(text, ", is_supplementary = ");
    dwki_put_unsigned(text, sup.is_supplementary);
    DWKI_PUT(text, ", filename = \"");
    dwki_put_escaped(text, sup.file_name);
    DWKI_PUT(text, "\", checksum = ");
    for (size_t i = 0; i < sup.checksum.size; i++)
        dwki_put_hex_digits(text, sup.checksum.data[i], 2);
    dwki_put_char(text, '\n');
    return DWK_OK;
}
