#include <dwarf/highlevel/aranges.h>

#include "sections/context/record.h"

static uint64_t entry_size(const dwk_arange_set *set)
{
    return 2 * (uint64_t)set->encoding.address_size + set->segment_size;
}

dwk_status dwk_arange_set_read(const dwk_section *section, uint64_t offset, dwk_arange_set *set,
                               dwk_error *error)
{
    *set = (dwk_arange_set){.section = section, .offset = offset, .next_ = UINT64_MAX};
    dwk_reader r;
    DWKI_TRY(dwki_record_open(section, offset, &set->length, &set->end_offset, &set->encoding, &r,
                              error));
    set->unit_offset = dwk_read_offset(&r, set->encoding.offset_size);
    set->encoding.address_size = dwk_read_u8(&r);
    set->segment_size = dwk_read_u8(&r);
    DWKI_TRY(dwki_section_status(section, &r, error));
    /* Every standard says 2, but some DWARF 3 producers wrote 3. */
    if (set->encoding.version != 2 && set->encoding.version != 3)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown address range table version",
                                 offset, set->encoding.version, error);
    DWKI_TRY(dwki_record_check_sizes(section, offset, set->encoding.address_size, set->segment_size,
                                     error));
    uint64_t size = entry_size(set);
    set->next_ = offset + (dwk_reader_offset(&r) - offset + size - 1) / size * size;
    return DWK_OK;
}

dwk_status dwk_arange_next(dwk_arange_set *set, dwk_arange *arange, dwk_error *error)
{
    if (set->next_ == UINT64_MAX)
        return DWK_END;
    dwk_reader r = dwki_section_span(set->section, set->next_, set->end_offset);
    if (dwk_reader_left(&r) < entry_size(set))
        return dwki_section_fail(set->section, DWK_E_TRUNCATED,
                                 "address range table has no end entry", set->offset, set->length,
                                 error);
    *arange = (dwk_arange){.offset = set->next_};
    if (set->segment_size > 0)
        arange->segment = dwk_read_unsigned(&r, set->segment_size);
    arange->address = dwk_read_unsigned(&r, set->encoding.address_size);
    arange->size = dwk_read_unsigned(&r, set->encoding.address_size);
    set->next_ = dwk_reader_offset(&r);
    if ((arange->segment | arange->address | arange->size) != 0 ||
        dwk_reader_left(&r) >= entry_size(set))
        return DWK_OK;
    set->next_ = UINT64_MAX;
    return DWK_END;
}
