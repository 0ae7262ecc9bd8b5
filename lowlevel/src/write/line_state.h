/* What the writers of a line table's header and of its program agree on. */
#ifndef DWKI_WRITE_LINE_STATE_H
#define DWKI_WRITE_LINE_STATE_H

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/line_writer.h>
#include <dwki/write.h>

/* Version 2 gets the standard opcodes of version 3 too. Its readers pass over them by the operand
 * counts in the header. */
enum {
    DWKI_FIRST_SPECIAL_OPCODE = DWK_LNS_set_isa + 1
};

static inline dwk_line_row dwki_sequence_start(void)
{
    return (dwk_line_row){.line = 1, .file = 1, .flags = DWK_LINE_IS_STMT};
}

#endif
