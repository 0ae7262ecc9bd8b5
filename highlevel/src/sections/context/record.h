/* Reading the length-prefixed records that most sections are made of. */
#ifndef DWKI_SECTIONS_RECORD_H
#define DWKI_SECTIONS_RECORD_H

#include "sections/context/services.h"

/* A reader from `offset` up to `end`. */
static inline dwk_reader dwki_section_span(const dwk_section *section, uint64_t offset,
                                           uint64_t end)
{
    dwk_bytes bytes = section->bytes;
    if (end < bytes.size)
        bytes.size = (size_t)end;
    dwk_reader reader = dwk_reader_begin(bytes, section->big_endian);
    dwk_reader_seek(&reader, offset);
    return reader;
}

/* The number of `size` bytes at `offset`, or 0 outside the section. */
static inline uint64_t dwki_section_number(const dwk_section *section, uint64_t offset,
                                           unsigned size)
{
    dwk_reader reader = dwki_section_reader(section, offset);
    return dwk_read_unsigned(&reader, size);
}

/* Reads the length and version that start the record at `offset`, and leaves `body` on the rest.
 * DWK_END at the section's end. `*end_offset` is always set: if the length is unusable, to the
 * section's end. */
static inline dwk_status dwki_record_open(const dwk_section *section, uint64_t offset,
                                          uint64_t *length, uint64_t *end_offset,
                                          dwk_encoding *encoding, dwk_reader *body,
                                          dwk_error *error)
{
    *end_offset = section->bytes.size;
    if (offset >= section->bytes.size)
        return DWK_END;
    dwk_reader r = dwki_section_reader(section, offset);
    encoding->big_endian = section->big_endian;
    *length = dwk_read_initial_length(&r, &encoding->offset_size);
    DWKI_TRY(dwki_section_status(section, &r, error));
    if (*length > dwk_reader_left(&r))
        return dwki_section_fail(section, DWK_E_TRUNCATED, "table runs past its section", offset,
                                 *length, error);
    *body = dwk_reader_split(&r, *length);
    *end_offset = dwk_reader_offset(&r);
    encoding->version = dwk_read_u16(body);
    return dwki_section_status(section, body, error);
}

/* Checks the sizes that the header at `offset` states. */
static inline dwk_status dwki_record_check_sizes(const dwk_section *section, uint64_t offset,
                                                 uint8_t address_size, uint8_t segment_size,
                                                 dwk_error *error)
{
    if (address_size == 0 || address_size > 8)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unsupported address size", offset,
                                 address_size, error);
    if (segment_size > 8)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unsupported segment selector size",
                                 offset, segment_size, error);
    return DWK_OK;
}

#endif
