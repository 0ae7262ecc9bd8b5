/* How each form stores its value (DWARF 5, 7.5.5). */
#ifndef DWKI_SECTIONS_FORM_H
#define DWKI_SECTIONS_FORM_H

#include "sections/context/services.h"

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

dwki_layout dwki_form_layout(uint32_t form, dwk_encoding encoding);

#endif
