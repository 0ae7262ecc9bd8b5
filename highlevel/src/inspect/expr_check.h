/* What the two halves of the expression verifier share. */
#ifndef DWKI_EXPR_CHECK_H
#define DWKI_EXPR_CHECK_H

#include <dwarf/highlevel/expr_verify.h>

#define DWKI_EXPR_VERIFY_MAX_BRANCHES 512
#define DWKI_EXPR_VERIFY_MAX_NESTING 4

/* One expression under check. A nested one has its own. */
typedef struct dwki_expr_check {
    dwk_bytes bytes;
    dwk_encoding encoding;
    dwk_expr_verify_options options;
    dwk_bytecode_reporter reporter;
    size_t errors;
} dwki_expr_check;

/* Reports a fault at `op`. In `format`, `%o` is the operation's name, and each `%u` (decimal),
 * `%d` (signed) or `%x` (hex) takes the next of the two numbers. */
void dwki_expr_report(dwki_expr_check *check, const char *id, dwk_severity severity,
                      const dwk_expr_op *op, const char *format, uint64_t first, uint64_t second);

/* Follows every path of an expression that decodes. With `needs_result`, the stack must not be
 * empty at the end; without `counts_stack`, only branches and loops are checked. */
void dwki_expr_check_flow(dwki_expr_check *check, bool counts_stack, bool needs_result);

static inline bool dwki_expr_in_cfi(const dwki_expr_check *check)
{
    return check->options.purpose == DWK_EXPR_CFA_RULE ||
           check->options.purpose == DWK_EXPR_REGISTER_RULE;
}

static inline bool dwki_op_is_register(uint32_t opcode)
{
    return (opcode >= DWK_OP_reg0 && opcode <= DWK_OP_reg31) || opcode == DWK_OP_regx;
}

static inline bool dwki_op_is_piece(uint32_t opcode)
{
    return opcode == DWK_OP_piece || opcode == DWK_OP_bit_piece;
}

/* Whether the operation completes a location that is not in memory. */
static inline bool dwki_op_ends_location(uint32_t opcode)
{
    return dwki_op_is_register(opcode) || opcode == DWK_OP_stack_value ||
           opcode == DWK_OP_implicit_value || opcode == DWK_OP_implicit_pointer ||
           opcode == DWK_OP_GNU_implicit_pointer;
}

#endif
