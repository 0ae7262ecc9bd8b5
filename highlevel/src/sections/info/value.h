/* Reading and skipping the values of DIEs. The inline paths take what is common and sound; they
 * leave all else, and every error, to the bounded reader. */
#ifndef DWKI_SECTIONS_VALUE_H
#define DWKI_SECTIONS_VALUE_H

#include "sections/info/compiled_abbrev.h"

#include <string.h>

/* Reads the value at `*offset`, in any form and byte order, and moves past it. */
dwk_status dwki_value_read(const dwk_unit *unit, const dwki_spec *spec, size_t *offset,
                           dwk_attr *attr, dwk_error *error);

/* Moves past all of a DIE's values. */
dwk_status dwki_values_skip(const dwk_unit *unit, const dwki_abbrev *abbrev, size_t *offset,
                            dwk_error *error);

DWKI_ALWAYS_INLINE uint64_t dwki_load_le64(const uint8_t *p)
{
    return (uint64_t)p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24 |
           (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 | (uint64_t)p[6] << 48 |
           (uint64_t)p[7] << 56;
}

/* The lowest bit that is set is the top bit of the word's first zero byte, if it has one. */
DWKI_ALWAYS_INLINE uint64_t dwki_zero_bytes(uint64_t word)
{
    return (word - 0x0101010101010101) & ~word & 0x8080808080808080;
}

/* Decodes a value of variable size that starts before `end`, if it is short and plain. Returns
 * the offset after it, which may be past `end`, or else SIZE_MAX. */
DWKI_ALWAYS_INLINE size_t dwki_value_try(const uint8_t *data, size_t offset, size_t end,
                                         dwki_layout layout, uint64_t *raw)
{
    size_t first = data[offset];
    if (layout.kind == DWKI_LAYOUT_BLOCK) {
        *raw = first;
        return layout.size == 1 || (layout.size == 0 && first < 0x80) ? offset + 1 + first
                                                                      : SIZE_MAX;
    }
    if (layout.kind == DWKI_LAYOUT_STRING) {
        uint64_t zeros = end - offset >= 8 ? dwki_zero_bytes(dwki_load_le64(data + offset)) : 0;
        if (zeros) {
            *raw = (unsigned)__builtin_ctzll(zeros) / 8;
            return offset + (size_t)*raw + 1;
        }
        const uint8_t *zero = memchr(data + offset, 0, end - offset);
        *raw = zero ? (size_t)(zero - data) - offset : 0;
        return zero ? (size_t)(zero - data) + 1 : SIZE_MAX;
    }
    if (layout.kind > DWKI_LAYOUT_SLEB)
        return SIZE_MAX;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63 && offset < end; shift += 7) {
        uint64_t byte = data[offset++];
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            uint64_t sign = layout.kind == DWKI_LAYOUT_SLEB ? (uint64_t)0x40 << shift : 0;
            *raw = (value ^ sign) - sign;
            return offset;
        }
    }
    return SIZE_MAX;
}

/* The offset after a DIE's values, which may be past `end`; SIZE_MAX if they are not plain. */
DWKI_ALWAYS_INLINE size_t dwki_values_try_skip(const uint8_t *data, size_t offset, size_t end,
                                               const dwki_abbrev *abbrev)
{
    offset += abbrev->prefix_size;
    for (size_t i = 0; i < abbrev->step_count; i++) {
        uint64_t raw;
        if (offset >= end)
            return SIZE_MAX;
        offset = dwki_value_try(data, offset, end, abbrev->steps[i].layout, &raw);
        if (offset > end)
            return SIZE_MAX;
        offset += abbrev->steps[i].fixed_after;
    }
    return offset;
}

/* Where values must start for dwki_values_read's inline path: 8 bytes before the unit's end, and
 * nowhere in a big-endian file. */
static inline size_t dwki_unit_plain_end(const dwk_unit *unit)
{
    size_t end = (size_t)unit->info.end_offset;
    return unit->info.encoding.big_endian || end < 8 ? 0 : end - 7;
}

/* Reads `count` values from `*offset`. Returns how many were sound; if not all, `*status` says
 * why. */
DWKI_ALWAYS_INLINE size_t dwki_values_read(const dwk_unit *unit, const uint8_t *data,
                                           size_t plain_end, const dwki_spec *specs, size_t count,
                                           size_t *offset, dwk_attr *attrs, dwk_status *status,
                                           dwk_error *error)
{
    size_t at = *offset, i = 0;
    for (; i < count; i++) {
        const dwki_spec *spec = &specs[i];
        dwk_attr *attr = &attrs[i];
        attr->unit = unit;
        attr->offset = at;
        attr->name = spec->name;
        attr->form = spec->form;
        if (DWKI_LIKELY(at < plain_end)) {
            if (DWKI_LIKELY(spec->layout.kind == DWKI_LAYOUT_FIXED)) {
                attr->raw = (dwki_load_le64(data + at) & spec->mask) | spec->constant;
                at += spec->layout.size;
                continue;
            }
            size_t after = dwki_value_try(data, at, plain_end, spec->layout, &attr->raw);
            if (DWKI_LIKELY(after <= plain_end)) {
                at = after;
                continue;
            }
        }
        size_t after = at;
        *status = dwki_value_read(unit, spec, &after, attr, error);
        if (*status != DWK_OK)
            break;
        at = after;
    }
    *offset = at;
    return i;
}

#endif
