#include "verify/info/supplement.h"

#include <dwarf/highlevel/abbrev.h>
#include <dwarf/highlevel/macro.h>

bool dwki_is_supplement_form(uint32_t form)
{
    return form == DWK_FORM_strp_sup || form == DWK_FORM_GNU_strp_alt ||
           form == DWK_FORM_ref_sup4 || form == DWK_FORM_ref_sup8 || form == DWK_FORM_GNU_ref_alt;
}

/* What cannot be read, and a form that each DIE chooses, may use the file too. */
static bool abbreviations_use(const dwk_section *section)
{
    for (dwk_abbrev abbrev = {0}; abbrev.end_offset < section->bytes.size;) {
        if (dwk_abbrev_read(section, abbrev.end_offset, &abbrev, NULL) < 0)
            return true;
        for (dwk_abbrev_spec spec; abbrev.code != 0 && dwk_abbrev_spec_next(&abbrev, &spec);) {
            if (dwki_is_supplement_form(spec.form) || spec.form == DWK_FORM_indirect)
                return true;
        }
    }
    return false;
}

static bool macros_use(const dwk_context *context, const dwk_section *section)
{
    for (dwk_macro_list list = {0}; list.end_offset < section->bytes.size;) {
        dwk_macro macro;
        dwk_status status = dwk_macro_list_read(context, section, list.end_offset, &list, NULL);
        while (status == DWK_OK && (status = dwk_macro_next(&list, &macro, NULL)) == DWK_OK) {
            if (macro.opcode >= DWK_MACRO_define_sup && macro.opcode <= DWK_MACRO_import_sup)
                return true;
        }
        if (status != DWK_END)
            return true;
    }
    return false;
}

bool dwki_uses_supplement(const dwk_context *context)
{
    const dwk_section *section;
    return (dwk_context_section(context, DWK_SECTION_ABBREV, 0, &section, NULL) == DWK_OK &&
            abbreviations_use(section)) ||
           (dwk_context_section(context, DWK_SECTION_MACRO, 0, &section, NULL) == DWK_OK &&
            macros_use(context, section));
}
