/* What the evaluator's driver and its operations share.
 *
 * An operation that needs input changes nothing, records its request and returns DWK_NEED_INPUT.
 * The driver then goes back to it, and runs it again once the answer is in `type_` or `input_`. */
#ifndef DWKI_MACHINE_H
#define DWKI_MACHINE_H

#include "value.h"

/* Bits of `input_state_`, for the current operation. */
enum {
    DWKI_EVAL_ASKING = 1,
    DWKI_EVAL_HAS_TYPE = 2,
    DWKI_EVAL_HAS_INPUT = 4,
    DWKI_EVAL_DECLINED = 8,
};

static inline dwk_value_type dwki_eval_generic(const dwk_eval *eval)
{
    return (dwk_value_type){.size = eval->iter_.encoding_.address_size};
}

static inline bool dwki_eval_names_register(uint32_t opcode)
{
    return (opcode >= DWK_OP_reg0 && opcode <= DWK_OP_reg31) || opcode == DWK_OP_regx;
}

dwk_status dwki_eval_push(dwk_eval *eval, dwk_value value, dwk_error *error);

/* Runs an operation that works on the stack, which holds as many entries as it needs. */
dwk_status dwki_eval_run(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error);

/* Returns to the caller's expression. */
void dwki_eval_leave_call(dwk_eval *eval);

#endif
