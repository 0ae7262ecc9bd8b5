/* The operands of directives: the assembler's constant expressions, and lists of bytes. */
#ifndef OPERAND_H
#define OPERAND_H

#include "source.h"

/* From best to worst. */
typedef enum operand_kind {
    OPERAND_NUMBER,
    OPERAND_OUT_OF_RANGE, /* a number too large for the bytes that it is to fill */
    OPERAND_SYMBOLIC,     /* needs a symbol's value or a macro */
    OPERAND_MALFORMED,
} operand_kind;

typedef struct operand {
    operand_kind kind;
    int64_t value;
    const char *at;    /* its start, or what makes it no number */
    const char *fault; /* NULL for a number */
} operand;

/* Reads an expression, and moves past it and the spaces after it. It may use the source's
 * constants, and the names of DW_CFA_* and DW_OP_* opcodes. */
operand read_operand(const statement *in, const char **text);

/* Whether all of `text` is one expression with a known value. */
bool read_constant(const statement *in, const char *text, int64_t *value);

/* Bytes, each with where it was written. */
typedef struct byte_list {
    uint8_t *bytes;
    place *places;
    size_t count;
    size_t capacity;
} byte_list;

void byte_list_add(byte_list *list, uint8_t byte, place at);
void byte_list_free(byte_list *list);

static inline dwk_bytes byte_list_bytes(const byte_list *list)
{
    return (dwk_bytes){list->bytes, list->count};
}

/* Reads one operand of `.cfi_escape`, and adds its bytes. A symbolic one adds 0x7f: as an operand
 * that ends its number, and as a length it leaves the instruction unfinished. */
operand read_escape_operand(const statement *in, const char **text, bool big_endian,
                            byte_list *list);

#endif
