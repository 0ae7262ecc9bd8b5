#include "formula_tree.h"

void dwki_formula_init(dwki_formula *formula, const dwk_cfi_params *params)
{
    formula->arch = params ? params->arch : DWK_ARCH_UNKNOWN;
    bool states_size = params && params->address_size != 0;
    formula->encoding = (dwk_encoding){
        .version = 5,
        .address_size =
            states_size ? params->address_size : dwk_arch_abi(formula->arch)->address_size,
        .offset_size = 4,
        .big_endian = params && params->big_endian,
    };
    formula->count = 0;
}

int64_t dwki_formula_wrap(const dwki_formula *formula, uint64_t value)
{
    uint64_t mask = dwki_address_mask(formula->encoding.address_size);
    uint64_t sign = mask / 2 + 1;
    return (int64_t)(((value & mask) ^ sign) - sign);
}

static const dwki_term *add_term(dwki_formula *formula, dwki_term term)
{
    term.weight = 1 + (term.left ? term.left->weight : 0) + (term.right ? term.right->weight : 0);
    if (formula->count == DWKI_FORMULA_MAX_TERMS || term.weight > DWKI_FORMULA_MAX_TERMS)
        return NULL;
    formula->terms[formula->count] = term;
    return &formula->terms[formula->count++];
}

const dwki_term *dwki_formula_leaf(dwki_formula *formula, uint32_t opcode, uint64_t value)
{
    if (opcode == DWKI_TERM_NUMBER)
        value = (uint64_t)dwki_formula_wrap(formula, value);
    return add_term(formula, (dwki_term){.opcode = opcode, .value = value});
}

const dwki_term *dwki_formula_unary(dwki_formula *formula, uint32_t opcode, uint64_t value,
                                    const dwki_term *operand)
{
    if (!operand)
        return NULL;
    if (operand->opcode == DWKI_TERM_NUMBER && (opcode == DWK_OP_neg || opcode == DWK_OP_not))
        return dwki_formula_leaf(formula, DWKI_TERM_NUMBER,
                                 ~operand->value + (opcode == DWK_OP_neg));
    return add_term(formula, (dwki_term){.opcode = opcode, .value = value, .left = operand});
}

const dwki_term *dwki_formula_binary(dwki_formula *formula, uint32_t opcode, const dwki_term *left,
                                     const dwki_term *right)
{
    if (!left || !right)
        return NULL;
    /* A coefficient comes first, as in `16*vlenb`. */
    if (opcode == DWK_OP_mul && right->opcode == DWKI_TERM_NUMBER) {
        if (left->opcode == DWKI_TERM_NUMBER)
            return dwki_formula_leaf(formula, DWKI_TERM_NUMBER, left->value * right->value);
        return add_term(formula, (dwki_term){.opcode = opcode, .left = right, .right = left});
    }
    return add_term(formula, (dwki_term){.opcode = opcode, .left = left, .right = right});
}

const dwki_operator *dwki_operator_at(size_t index)
{
    static const dwki_operator operators[] = {
        {"==", DWK_OP_eq, 4},
        {"!=", DWK_OP_ne, 4},
        {"<=", DWK_OP_le, 5},
        {">=", DWK_OP_ge, 5},
        {"<<", DWK_OP_shl, 6},
        {">>", DWK_OP_shr, 6},
        {"|", DWK_OP_or, 1},
        {"^", DWK_OP_xor, 2},
        {"&", DWK_OP_and, 3},
        {"<", DWK_OP_lt, 5},
        {">", DWK_OP_gt, 5},
        {"+", DWK_OP_plus, DWKI_BINDS_AS_SUM},
        {"-", DWK_OP_minus, DWKI_BINDS_AS_SUM},
        {"*", DWK_OP_mul, DWKI_BINDS_AS_PRODUCT},
        {"/", DWK_OP_div, DWKI_BINDS_AS_PRODUCT},
        {"%", DWK_OP_mod, DWKI_BINDS_AS_PRODUCT},
    };
    return index < DWKI_COUNT(operators) ? &operators[index] : NULL;
}
