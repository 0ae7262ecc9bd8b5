/* Decoding and encoding the operations of DWARF expressions (DWARF 5, 2.5, 2.6 and 7.7), with the
 * GNU, WebAssembly and DW_OP_LLVM_user extensions. */
#ifndef DWK_LOWLEVEL_EXPR_H
#define DWK_LOWLEVEL_EXPR_H

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/reader.h>

DWK_BEGIN_DECLS

/* How an operand is written. */
enum {
    DWK_OPERAND_NONE = 0,
    DWK_OPERAND_U1 = 1,
    DWK_OPERAND_U2 = 2,
    DWK_OPERAND_U4 = 3,
    DWK_OPERAND_U8 = 4,
    DWK_OPERAND_ULEB = 5,
    DWK_OPERAND_S1 = 6,
    DWK_OPERAND_S2 = 7,
    DWK_OPERAND_S4 = 8,
    DWK_OPERAND_S8 = 9,
    DWK_OPERAND_SLEB = 10,
    DWK_OPERAND_ADDRESS = 11,
    DWK_OPERAND_REFERENCE = 12,  /* a DIE's offset in its section; address-sized in version 2 */
    DWK_OPERAND_TYPE = 13,       /* a base type's offset in the unit, or 0 for the generic type */
    DWK_OPERAND_BLOCK = 14,      /* a ULEB128 length, then `block` */
    DWK_OPERAND_BLOCK1 = 15,     /* a 1-byte length, then `block` */
    DWK_OPERAND_EXPRESSION = 16, /* as a block, which holds a nested expression */
    DWK_OPERAND_WASM_INDEX = 17, /* 4 bytes if the first operand is 3, otherwise ULEB128 */
    DWK_OPERAND_POINTER = 18,    /* in the DWK_EH_PE_* format of the first operand, with no base */
};

/* One operation. To encode one, fill in `opcode`, `sub_opcode`, `operands` and `block`. */
typedef struct dwk_expr_op {
    uint32_t opcode;      /* DWK_OP_* */
    uint32_t sub_opcode;  /* DWK_OP_LLVM_* after DWK_OP_LLVM_user, otherwise 0 */
    uint64_t operands[2]; /* in the standard's order; signed ones are sign-extended */
    dwk_bytes block;      /* of an operand that is a block, whose number is then its length */
    uint64_t offset;      /* of the opcode, in the expression */
    uint64_t end;         /* of the last operand, where a branch's distance counts from */
    uint8_t kinds[2];     /* DWK_OPERAND_* */
    uint16_t needs;       /* how many stack entries it takes... */
    uint16_t leaves;      /* ...and puts back. Both are 0 for a call, whose effect is unknown */
    uint16_t reserved_[5];
} dwk_expr_op;

typedef struct dwk_expr_iter {
    dwk_reader reader_;
    dwk_encoding encoding_;
    uint64_t reserved_[1];
} dwk_expr_iter;

/* Starts at the first operation. Only DW_OP_addr and DIE references depend on the sizes in
 * `encoding`; an offset size of 0 means 4. */
DWK_API dwk_expr_iter dwk_expr_begin(dwk_bytes expression, dwk_encoding encoding);

/* DWK_OK, or DWK_END after the last operation. Fails with DWK_E_UNSUPPORTED for an unknown opcode,
 * DWK_E_TRUNCATED or DWK_E_OVERFLOW, and then stays failed. The error's offset is that of the
 * operation, and `op` still gets that offset and the opcode. A nested expression is not entered:
 * begin another iterator on `op->block`. */
DWK_API dwk_status dwk_expr_next(dwk_expr_iter *iter, dwk_expr_op *op, dwk_error *error);

/* Goes on from `offset`, as a branch does. Returns false, and stays, if that is past the end. */
DWK_API bool dwk_expr_seek(dwk_expr_iter *iter, uint64_t offset);

/* Writes one operation, and gives its size. If that is more than `capacity`, fails with
 * DWK_E_LIMIT and still gives the size. An operand that does not fit is DWK_E_OVERFLOW. */
DWK_API dwk_status dwk_expr_encode(const dwk_expr_op *op, dwk_encoding encoding, uint8_t *out,
                                   size_t capacity, size_t *size, dwk_error *error);

/* Whether the operation names a register (reg*, breg*, regval_type...), and which. */
DWK_API bool dwk_expr_op_register(const dwk_expr_op *op, uint64_t *number);

/* The standard opcode that a GNU one became, such as DWK_OP_entry_value for
 * DWK_OP_GNU_entry_value. Any other opcode is returned as it is. */
DWK_API uint32_t dwk_expr_standard_opcode(uint32_t opcode);

DWK_END_DECLS

#endif
