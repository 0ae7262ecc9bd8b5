/* A row of a line table (DWARF 5, 6.2.2), as it is both read and written. */
#ifndef DWK_LOWLEVEL_LINE_ROW_H
#define DWK_LOWLEVEL_LINE_ROW_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

enum {
    DWK_LINE_IS_STMT = 1,
    DWK_LINE_BASIC_BLOCK = 2,
    DWK_LINE_END_SEQUENCE = 4,
    DWK_LINE_PROLOGUE_END = 8,
    DWK_LINE_EPILOGUE_BEGIN = 16,
};

/* The registers of the line machine. An operand too large for one is cut to its width, but for
 * `file`, which becomes UINT32_MAX. */
typedef struct dwk_line_row {
    uint64_t address;
    uint32_t line;
    uint32_t file;
    uint32_t column;
    uint32_t discriminator;
    uint16_t flags; /* DWK_LINE_IS_STMT and the like */
    uint8_t op_index;
    uint8_t isa;
    uint32_t reserved_;
} dwk_line_row;

DWK_END_DECLS

#endif
