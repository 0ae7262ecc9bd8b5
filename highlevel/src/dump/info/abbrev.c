/* `.debug_abbrev`. */
#include "dump/dumper.h"

#include <dwarf/highlevel/abbrev.h>

static void print_abbreviation(dwki_text *text, dwk_abbrev *abbrev)
{
    dwki_put_char(text, '[');
    dwki_put_unsigned(text, abbrev->code);
    DWKI_PUT(text, "] ");
    dwki_put_constant(text, DWK_FAMILY_TAG, "DW_TAG_unknown_", abbrev->tag);
    dwki_put(text, abbrev->children ? "\tDW_CHILDREN_yes\n" : "\tDW_CHILDREN_no\n");
    for (dwk_abbrev_spec spec; dwk_abbrev_spec_next(abbrev, &spec);) {
        dwki_put_char(text, '\t');
        dwki_put_constant(text, DWK_FAMILY_AT, "DW_AT_unknown_", spec.name);
        dwki_put_char(text, '\t');
        dwki_put_constant(text, DWK_FAMILY_FORM, "DW_FORM_unknown_", spec.form);
        if (spec.form == DWK_FORM_implicit_const) {
            dwki_put_char(text, '\t');
            dwki_put_signed(text, spec.implicit_const);
        }
        dwki_put_char(text, '\n');
    }
    dwki_put_char(text, '\n');
}

dwk_status dwki_dump_abbreviations(dwki_dumper *dumper, const dwk_section *section,
                                   dwk_error *error)
{
    dwk_abbrev abbrev = {0};
    while (abbrev.end_offset < section->bytes.size && !dumper->text.failed) {
        dwki_put_field(&dumper->text, "Abbrev table for offset: ", abbrev.end_offset, 8);
        dwki_put_char(&dumper->text, '\n');
        dwk_status status;
        while ((status = dwk_abbrev_read(section, abbrev.end_offset, &abbrev, error)) == DWK_OK)
            print_abbreviation(&dumper->text, &abbrev);
        if (status != DWK_END)
            return status;
    }
    return DWK_OK;
}
