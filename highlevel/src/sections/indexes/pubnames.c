#include <dwarf/highlevel/pubnames.h>

#include "sections/context/record.h"

dwk_status dwk_pubname_set_read(const dwk_section *section, uint64_t offset, dwk_pubname_set *set,
                                dwk_error *error)
{
    *set = (dwk_pubname_set){.section = section, .offset = offset, .next_ = UINT64_MAX};
    set->is_gnu =
        section->id == DWK_SECTION_GNU_PUBNAMES || section->id == DWK_SECTION_GNU_PUBTYPES;
    dwk_reader r;
    DWKI_TRY(dwki_record_open(section, offset, &set->length, &set->end_offset, &set->encoding, &r,
                              error));
    set->unit_offset = dwk_read_offset(&r, set->encoding.offset_size);
    set->unit_size = dwk_read_offset(&r, set->encoding.offset_size);
    DWKI_TRY(dwki_section_status(section, &r, error));
    /* Every standard says 2, but some producers wrote their unit's version. */
    if (set->encoding.version < 2 || set->encoding.version > 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown name table version", offset,
                                 set->encoding.version, error);
    set->next_ = dwk_reader_offset(&r);
    return DWK_OK;
}

dwk_status dwk_pubname_next(dwk_pubname_set *set, dwk_pubname *entry, dwk_error *error)
{
    *entry = (dwk_pubname){.offset = set->next_, .name = ""};
    if (set->next_ == UINT64_MAX)
        return DWK_END;
    dwk_reader r = dwki_section_span(set->section, set->next_, set->end_offset);
    entry->die_offset = dwk_read_offset(&r, set->encoding.offset_size);
    if (dwk_reader_ok(&r) && entry->die_offset == 0)
        return DWK_END;
    if (set->is_gnu) {
        uint8_t flags = dwk_read_u8(&r);
        entry->kind = (flags >> 4) & 7;
        entry->is_static = flags >> 7;
    }
    entry->name = dwk_read_string(&r);
    DWKI_TRY(dwki_section_status(set->section, &r, error));
    set->next_ = dwk_reader_offset(&r);
    return DWK_OK;
}
