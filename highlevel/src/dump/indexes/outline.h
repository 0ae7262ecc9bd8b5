/* The indented outline in which name indexes are shown. */
#ifndef DWKI_DUMP_OUTLINE_H
#define DWKI_DUMP_OUTLINE_H

#include "dump/dumper.h"

/* Starts a line at `depth` with a label of the library's own. */
static inline void dwki_outline_start(dwki_text *text, unsigned depth, const char *label)
{
    dwki_put_repeated(text, ' ', 2 * (size_t)depth);
    dwki_put(text, label);
}

/* Upper-case digits with a prefix, as the outline has in its numeric fields. */
static inline void dwki_outline_hex(dwki_text *text, unsigned depth, const char *label,
                                    uint64_t value)
{
    dwki_outline_start(text, depth, label);
    DWKI_PUT(text, ": 0x");
    for (int shift = 60; shift >= 0; shift -= 4) {
        if (value >> shift != 0 || shift == 0)
            dwki_put_char(text, "0123456789ABCDEF"[(value >> shift) & 15]);
    }
    dwki_put_char(text, '\n');
}

static inline void dwki_outline_number(dwki_text *text, unsigned depth, const char *label,
                                       uint64_t value)
{
    dwki_outline_start(text, depth, label);
    DWKI_PUT(text, ": ");
    dwki_put_unsigned(text, value);
    dwki_put_char(text, '\n');
}

/* A line that opens a level, such as "Bucket 3 [". */
static inline void dwki_outline_open(dwki_text *text, unsigned depth, const char *label,
                                     uint64_t number, const char *bracket)
{
    dwki_outline_start(text, depth, label);
    dwki_put_unsigned(text, number);
    dwki_put(text, bracket);
}

static inline void dwki_outline_open_hex(dwki_text *text, unsigned depth, const char *label,
                                         uint64_t number, const char *bracket)
{
    dwki_outline_start(text, depth, label);
    dwki_put_hex(text, number, 0);
    dwki_put(text, bracket);
}

static inline void dwki_outline_string(dwki_text *text, unsigned depth, uint64_t offset,
                                       const char *string)
{
    dwki_outline_start(text, depth, "String: ");
    dwki_put_hex(text, offset, 8);
    DWKI_PUT(text, " \"");
    dwki_put_untrusted(text, string);
    DWKI_PUT(text, "\"\n");
}

/* A constant's name, or as in "DW_TAG_unknown_4c" with `prefix`. */
static inline void dwki_outline_constant(dwki_text *text, dwk_family family, const char *prefix,
                                         uint64_t value)
{
    const char *name = dwk_constant_name(family, value);
    dwki_put(text, name ? name : prefix);
    if (!name)
        dwki_put_hex_digits(text, value, 0);
}

/* A number in the manner of its form. */
static inline void dwki_outline_value(dwki_text *text, uint32_t form, uint64_t value)
{
    switch (form) {
    case DWK_FORM_flag_present: DWKI_PUT(text, "true"); break;
    case DWK_FORM_udata: dwki_put_unsigned(text, value); break;
    case DWK_FORM_sdata: dwki_put_signed(text, (int64_t)value); break;
    case DWK_FORM_flag:
    case DWK_FORM_data1: dwki_put_hex(text, value, 2); break;
    case DWK_FORM_data2: dwki_put_hex(text, value, 4); break;
    case DWK_FORM_data8:
    case DWK_FORM_ref_addr:
    case DWK_FORM_ref_sig8: dwki_put_hex(text, value, 16); break;
    default: dwki_put_hex(text, value, 8);
    }
}

#endif
