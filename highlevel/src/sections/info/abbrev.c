#include <dwarf/highlevel/abbrev.h>

#include "sections/context/services.h"

DWKI_ALWAYS_INLINE uint32_t read_code(dwk_reader *r)
{
    uint64_t code = dwk_read_uleb128(r);
    if (code > UINT32_MAX)
        dwk_reader_fail(r, DWK_E_OVERFLOW);
    return (uint32_t)code;
}

/* False at the two zeros that end the list, or after a failure. */
DWKI_ALWAYS_INLINE bool read_spec(dwk_reader *r, dwk_abbrev_spec *spec)
{
    *spec = (dwk_abbrev_spec){.offset = dwk_reader_offset(r)};
    spec->name = read_code(r);
    spec->form = read_code(r);
    if (spec->form == DWK_FORM_implicit_const)
        spec->implicit_const = dwk_read_sleb128(r);
    return dwk_reader_ok(r) && (spec->name != 0 || spec->form != 0);
}

dwk_status dwk_abbrev_read(const dwk_section *section, uint64_t offset, dwk_abbrev *abbrev,
                           dwk_error *error)
{
    *abbrev = (dwk_abbrev){.offset = offset, .end_offset = offset, .section_ = section};
    if (offset == section->bytes.size)
        return DWK_END;
    dwk_reader r = dwki_section_reader(section, offset);
    abbrev->code = dwk_read_uleb128(&r);
    if (abbrev->code != 0) {
        abbrev->tag = read_code(&r);
        abbrev->children = dwk_read_u8(&r);
        abbrev->next_spec_ = dwk_reader_offset(&r);
        for (dwk_abbrev_spec spec; read_spec(&r, &spec);)
            abbrev->spec_count++;
    }
    dwk_status status = r.status_;
    if (status != DWK_OK) {
        abbrev->end_offset = section->bytes.size;
        abbrev->next_spec_ = UINT64_MAX;
        const char *what = status == DWK_E_TRUNCATED ? "abbreviation is cut short"
                                                     : "abbreviation has too large a number";
        return dwki_in_section(section, dwki_fail_at(error, status, what, offset), error);
    }
    abbrev->end_offset = dwk_reader_offset(&r);
    return abbrev->code == 0 ? DWK_END : DWK_OK;
}

bool dwk_abbrev_spec_next(dwk_abbrev *abbrev, dwk_abbrev_spec *spec)
{
    dwk_reader r = dwki_section_reader(abbrev->section_, abbrev->next_spec_);
    if (abbrev->code == 0 || !read_spec(&r, spec))
        return false;
    abbrev->next_spec_ = dwk_reader_offset(&r);
    return true;
}
