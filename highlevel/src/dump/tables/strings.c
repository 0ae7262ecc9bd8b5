/* `.debug_str` and `.debug_line_str`. */
#include "dump/dumper.h"

void dwki_put_string_origin(dwki_text *text, uint32_t form, uint64_t raw, unsigned offset_size)
{
    switch (form) {
    case DWK_FORM_string: break;
    case DWK_FORM_strp:
    case DWK_FORM_line_strp:
        dwki_put(text, form == DWK_FORM_strp ? " .debug_str[" : " .debug_line_str[");
        dwki_put_hex(text, raw, offset_size * 2u);
        DWKI_PUT(text, "] = ");
        break;
    case DWK_FORM_GNU_strp_alt:
    case DWK_FORM_strp_sup:
        DWKI_PUT(text, "alt indirect string, offset: ");
        dwki_put_hex(text, raw, 0);
        DWKI_PUT(text, " = ");
        break;
    default:
        DWKI_PUT(text, "indexed (");
        dwki_put_hex_digits(text, raw, 8);
        DWKI_PUT(text, ") string = ");
    }
}

dwk_status dwki_dump_strings(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwk_reader reader = dwki_section_reader(section, 0);
    while (dwk_reader_left(&reader) > 0 && !dumper->text.failed) {
        uint64_t offset = dwk_reader_offset(&reader);
        const char *string = dwk_read_string(&reader);
        if (!dwk_reader_ok(&reader))
            return dwki_fail_at(error, DWK_E_TRUNCATED, "the last string has no end", offset);
        dwki_put_hex(&dumper->text, offset, 8);
        DWKI_PUT(&dumper->text, ": ");
        dwki_put_quoted(&dumper->text, string);
        dwki_put_char(&dumper->text, '\n');
    }
    return DWK_OK;
}
