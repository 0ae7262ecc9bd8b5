/* How the assemblers of an architecture read source. */
#ifndef DIALECT_H
#define DIALECT_H

#include <dwarf/lowlevel/arch.h>

typedef struct dialect {
    char comment;           /* starts a line comment, besides `//` and `#`; or 0 */
    bool hash_is_immediate; /* in an instruction, `#` starts an operand and no comment */
} dialect;

/* Never NULL. */
const dialect *dialect_of(dwk_arch arch);

#endif
