#include "formula_round_trip.h"

#include <dwarf/highlevel/cfi_verify.h>
#include <dwarf/highlevel/formula.h>
#include <dwarf/lowlevel/eval.h>

#include "support.h"

/* What a rule says, in terms that do not depend on its instruction. */
typedef struct outcome {
    uint64_t subject; /* the register, or UINT64_MAX for the CFA */
    bool is_address;
    dwk_status status;
    uint64_t value;
} outcome;

static uint64_t scramble(uint64_t machine, uint32_t kind, uint64_t number)
{
    uint64_t state = next_random(&machine) + kind + 16 * number;
    /* Some machines hold small numbers, so that shifts and comparisons matter. */
    return machine % 4 == 0 ? next_random(&state) % 16 : next_random(&state);
}

static bool answer(void *machine, const dwk_eval_request *request, dwk_eval_answer *reply)
{
    reply->number = scramble(*(uint64_t *)machine, request->kind, request->number);
    return true;
}

static outcome evaluate(const dwk_cfi_insn *insn, const dwk_cfi_params *params, uint64_t machine)
{
    dwk_cfi_rule storage[8];
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, params, storage, COUNT(storage));
    outcome result = {.subject = UINT64_MAX, .status = dwk_cfi_state_apply(&state, insn, NULL)};
    dwk_encoding encoding = {.address_size = dwk_arch_abi(params->arch)->address_size,
                             .big_endian = params->big_endian};
    uint64_t cfa = scramble(machine, DWK_REQUEST_CFA, 0);
    const dwk_cfi_rule *rule = state.row.rule_count > 0 ? state.row.rules : NULL;
    if (rule) {
        result.subject = rule->reg;
        result.is_address = rule->kind == DWK_RULE_OFFSET || rule->kind == DWK_RULE_EXPRESSION;
    }
    if (insn->expression.data)
        result.status = dwk_eval_number(insn->expression, encoding, rule ? &cfa : NULL, answer,
                                        &machine, &result.value, NULL);
    else if (rule && rule->kind == DWK_RULE_REGISTER)
        result.value = scramble(machine, DWK_REQUEST_REGISTER, insn->source);
    else
        result.value = (rule ? cfa : scramble(machine, DWK_REQUEST_REGISTER, insn->reg)) +
                       (uint64_t)insn->displacement;
    result.value &= UINT64_MAX >> (64 - 8 * encoding.address_size);
    return result;
}

const char *formula_round_trip_fault(const dwk_cfi_insn *insn, const dwk_cfi_params *params)
{
    static captured_text formula;
    formula.size = 0;
    if (dwk_formula_print(insn, params, capture(&formula), NULL) != DWK_OK)
        return "it has no formula";
    uint8_t bytes[4096];
    size_t size = 0;
    if (dwk_formula_encode(formula.text, formula.size, params, bytes, sizeof bytes, &size, NULL) !=
            DWK_OK ||
        dwk_cfi_verify((dwk_bytes){bytes, size}, params, NULL, (dwk_bytecode_reporter){0}) != 0)
        return formula.text;
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){bytes, size}, params);
    dwk_cfi_insn again;
    if (dwk_cfi_next(&iter, &again, NULL) != DWK_OK || again.size != size)
        return formula.text;
    for (uint64_t machine = 0; machine < 32; machine++) {
        outcome before = evaluate(insn, params, machine);
        outcome after = evaluate(&again, params, machine);
        /* A formula leaves out a division by zero whose result was dropped. */
        if (before.status == DWK_E_MALFORMED)
            continue;
        if (before.status != DWK_OK || after.status != DWK_OK || before.subject != after.subject ||
            before.is_address != after.is_address || before.value != after.value)
            return formula.text;
    }
    return NULL;
}
