/* How each form stores its value (DWARF 5, 7.5.5), from the table of forms. Freestanding. */
#ifndef DWKI_FORM_H
#define DWKI_FORM_H

#include <dwarf/lowlevel/form.h>

enum {
    DWKI_LAYOUT_FIXED, /* a number of `size` bytes, 0 to 8 */
    DWKI_LAYOUT_ULEB,
    DWKI_LAYOUT_SLEB,
    DWKI_LAYOUT_STRING,
    DWKI_LAYOUT_BLOCK, /* its length has `size` bytes, or is a ULEB128 if that is 0 */
    DWKI_LAYOUT_DATA16,
    DWKI_LAYOUT_ADDRX_OFFSET,
    DWKI_LAYOUT_INDIRECT,
    DWKI_LAYOUT_UNKNOWN,
};

typedef struct dwki_layout {
    uint8_t kind;
    uint8_t size;
} dwki_layout;

/* The words of the table's last column. */
#define DWKI_STORED_NOTHING DWKI_LAYOUT_FIXED, 0
#define DWKI_STORED_U1 DWKI_LAYOUT_FIXED, 1
#define DWKI_STORED_U2 DWKI_LAYOUT_FIXED, 2
#define DWKI_STORED_U3 DWKI_LAYOUT_FIXED, 3
#define DWKI_STORED_U4 DWKI_LAYOUT_FIXED, 4
#define DWKI_STORED_U8 DWKI_LAYOUT_FIXED, 8
#define DWKI_STORED_ADDRESS DWKI_LAYOUT_FIXED, encoding.address_size
#define DWKI_STORED_OFFSET DWKI_LAYOUT_FIXED, encoding.offset_size
#define DWKI_STORED_REFERENCE                                                                      \
    DWKI_LAYOUT_FIXED, encoding.version <= 2 ? encoding.address_size : encoding.offset_size
#define DWKI_STORED_ULEB DWKI_LAYOUT_ULEB, 0
#define DWKI_STORED_SLEB DWKI_LAYOUT_SLEB, 0
#define DWKI_STORED_STRING DWKI_LAYOUT_STRING, 0
#define DWKI_STORED_BLOCK DWKI_LAYOUT_BLOCK, 0
#define DWKI_STORED_BLOCK1 DWKI_LAYOUT_BLOCK, 1
#define DWKI_STORED_BLOCK2 DWKI_LAYOUT_BLOCK, 2
#define DWKI_STORED_BLOCK4 DWKI_LAYOUT_BLOCK, 4
#define DWKI_STORED_DATA16 DWKI_LAYOUT_DATA16, 16
#define DWKI_STORED_ADDRX_OFFSET DWKI_LAYOUT_ADDRX_OFFSET, 0
#define DWKI_STORED_INDIRECT DWKI_LAYOUT_INDIRECT, 0

static inline dwki_layout dwki_form_layout(uint32_t form, dwk_encoding encoding)
{
    switch (form) {
#define ROW(value, name, version, vendor, classes, stored)                                         \
    case value: return (dwki_layout){DWKI_STORED_##stored};
#include "../../../lowlevel/tables/form.def"
#undef ROW
    default: return (dwki_layout){DWKI_LAYOUT_UNKNOWN, 0};
    }
}

#endif
