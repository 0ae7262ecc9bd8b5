/* A formula as a tree, between its text and its bytes. */
#ifndef DWKI_FORMULA_TREE_H
#define DWKI_FORMULA_TREE_H

#include <dwarf/highlevel/formula.h>
#include <dwarf/lowlevel/expr.h>

#include <dwki/fail.h>

/* The most operands and operators in one formula, and the deepest nesting. */
#define DWKI_FORMULA_MAX_TERMS 128

/* The leaves. Any other node is the DWK_OP_* that computes it. */
enum {
    DWKI_TERM_NUMBER = DWK_OP_consts,
    DWKI_TERM_REGISTER = DWK_OP_bregx,
    DWKI_TERM_CFA = DWK_OP_call_frame_cfa,
};

typedef struct dwki_term {
    uint32_t opcode;
    uint32_t weight; /* how many terms it has when written out */
    uint64_t value;  /* a number (sign-extended), a register, or the size of DW_OP_deref_size */
    const struct dwki_term *left; /* or the only operand */
    const struct dwki_term *right;
} dwki_term;

typedef struct dwki_formula {
    dwk_arch arch;
    dwk_encoding encoding;
    size_t count;
    dwki_term terms[DWKI_FORMULA_MAX_TERMS];
} dwki_formula;

void dwki_formula_init(dwki_formula *formula, const dwk_cfi_params *params);

/* NULL if the formula would be too long, or if an operand that the opcode needs is NULL. */
const dwki_term *dwki_formula_leaf(dwki_formula *formula, uint32_t opcode, uint64_t value);
const dwki_term *dwki_formula_unary(dwki_formula *formula, uint32_t opcode, uint64_t value,
                                    const dwki_term *operand);
const dwki_term *dwki_formula_binary(dwki_formula *formula, uint32_t opcode, const dwki_term *left,
                                     const dwki_term *right);

/* Wraps a number at the size of an address, and sign-extends it. */
int64_t dwki_formula_wrap(const dwki_formula *formula, uint64_t value);

enum {
    DWKI_BINDS_AS_SUM = 7,
    DWKI_BINDS_AS_PRODUCT = 8,
    DWKI_BINDS_TIGHTEST = 9,
};

typedef struct dwki_operator {
    char text[3];
    uint8_t opcode;
    uint8_t binding; /* from 1, for the loosest */
} dwki_operator;

/* The infix operators, longest first. NULL past the last. */
const dwki_operator *dwki_operator_at(size_t index);

/* Parses a formula into an instruction. If its opcode is one that takes an expression, that is
 * `*value`, and otherwise `*value` is NULL. */
dwk_status dwki_formula_parse(dwki_formula *formula, const char *text, size_t size,
                              dwk_cfi_insn *insn, const dwki_term **value, dwk_error *error);

#endif
