#include "sections/context/layout.h"

/* DWARF 5, 7.5.1; DWARF 4, 7.5.1.1 and 7.5.1.2. */
static void read_fields(dwk_reader *r, dwk_unit_info *info)
{
    dwk_encoding *encoding = &info->encoding;
    if (encoding->version >= 5) {
        info->type = dwk_read_u8(r);
        encoding->address_size = dwk_read_u8(r);
        info->abbrev_offset = dwk_read_offset(r, encoding->offset_size);
    } else {
        dwk_section_id id = info->section->id;
        bool in_types = id == DWK_SECTION_TYPES || id == DWK_SECTION_TYPES_DWO;
        info->type = in_types ? DWK_UT_type : DWK_UT_compile;
        info->abbrev_offset = dwk_read_offset(r, encoding->offset_size);
        encoding->address_size = dwk_read_u8(r);
    }
    bool is_type = info->type == DWK_UT_type || info->type == DWK_UT_split_type;
    if (is_type || info->type == DWK_UT_skeleton || info->type == DWK_UT_split_compile)
        info->id = dwk_read_u64(r);
    if (is_type)
        info->type_offset = dwk_read_offset(r, encoding->offset_size);
    info->root_offset = dwk_reader_offset(r);
}

static dwk_status read_header(dwk_reader *section, dwk_unit_info *info, dwk_error *error)
{
    dwk_encoding *encoding = &info->encoding;
    uint64_t offset = info->offset;
    info->length = dwk_read_initial_length(section, &encoding->offset_size);
    if (!dwk_reader_ok(section))
        return dwki_fail_at(error, dwk_reader_status(section, NULL),
                            "unit length is cut short or reserved", offset);
    dwk_reader r = dwk_reader_split(section, info->length);
    if (!dwk_reader_ok(&r))
        return dwki_fail_value(error, DWK_E_TRUNCATED, "unit length runs past the section", offset,
                               info->length);
    info->end_offset = dwk_reader_offset(section);
    if (info->length == 0) {
        /* A run of zeros is one fault, not one for each word. */
        while (dwk_reader_left(section) > 0 && dwk_read_u32(section) == 0)
            info->end_offset = dwk_reader_offset(section);
        return dwki_fail_at(error, DWK_E_MALFORMED, "unit length is zero", offset);
    }

    encoding->version = dwk_read_u16(&r);
    if (dwk_reader_ok(&r) && (encoding->version < 2 || encoding->version > 5))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown unit version", offset,
                               encoding->version);
    read_fields(&r, info);
    if (!dwk_reader_ok(&r))
        return dwki_fail_at(error, DWK_E_TRUNCATED, "unit header is cut short", offset);
    if (info->type < DWK_UT_compile || info->type > DWK_UT_split_type)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown unit type", offset, info->type);
    if (encoding->address_size < 1 || encoding->address_size > 8)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unit address size is not 1 to 8", offset,
                               encoding->address_size);
    return DWK_OK;
}

dwk_status dwki_unit_header_read(const dwk_section *section, uint64_t offset, dwk_unit_info *info,
                                 dwk_error *error)
{
    *info = (dwk_unit_info){
        .section = section,
        .offset = offset,
        .end_offset = section->bytes.size,
        .encoding = {.big_endian = section->big_endian},
        .is_split = section->id == DWK_SECTION_INFO_DWO || section->id == DWK_SECTION_TYPES_DWO,
    };
    dwk_reader reader = dwki_section_reader(section, offset);
    return dwki_in_section(section, read_header(&reader, info, error), error);
}
