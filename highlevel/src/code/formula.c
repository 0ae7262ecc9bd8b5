#include "code/formula.h"

#include <dwarf/lowlevel/expr.h>

enum {
    MAX_DEPTH = 8,
    MAX_EXPRESSION_SIZE = 128,
};

static const dwki_code_formula none = {.base = DWKI_UNTRACKED};

/* An entry of an expression's stack: `number`, plus either multiples of up to two registers or a
 * formula that loads or rounds. Arithmetic wraps. */
typedef struct linear_sum {
    uint64_t number;
    uint64_t scales[2];
    uint8_t registers[2];
    uint8_t count;
    bool has_inner;
    dwki_code_formula inner;
} linear_sum;

typedef struct reduction {
    dwki_formula_source *source;
    linear_sum stack[MAX_DEPTH];
    size_t depth;
} reduction;

static bool is_number(const linear_sum *sum)
{
    return sum->count == 0 && !sum->has_inner;
}

static bool add_term(linear_sum *sum, uint8_t reg, uint64_t scale)
{
    size_t i = 0;
    while (i < sum->count && sum->registers[i] != reg)
        i++;
    if (sum->has_inner || i == DWKI_COUNT(sum->registers))
        return false;
    sum->count = (uint8_t)(sum->count + (i == sum->count));
    sum->registers[i] = reg;
    sum->scales[i] += scale;
    return true;
}

/* sum += right * scale */
static bool add_multiple(linear_sum *sum, const linear_sum *right, uint64_t scale)
{
    sum->number += right->number * scale;
    if (right->has_inner) {
        bool possible = scale == 1 && is_number(sum);
        sum->has_inner = true;
        sum->inner = right->inner;
        return possible;
    }
    for (size_t i = 0; i < right->count; i++)
        if (!add_term(sum, right->registers[i], right->scales[i] * scale))
            return false;
    return true;
}

static bool scale_by(linear_sum *result, linear_sum factor, uint64_t scale)
{
    *result = (linear_sum){0};
    return add_multiple(result, &factor, scale);
}

static int64_t as_signed(const reduction *r, uint64_t number)
{
    return r->source->machine->word_size == 4 ? (int32_t)number : (int64_t)number;
}

static bool is_small(int64_t number)
{
    return number > INT32_MIN && number <= INT32_MAX;
}

static dwki_code_formula to_formula(const reduction *r, const linear_sum *sum)
{
    int64_t number = as_signed(r, sum->number);
    if (!is_small(number) || is_number(sum))
        return none;
    if (sum->has_inner) {
        dwki_code_formula formula = sum->inner;
        formula.addend = (int32_t)number;
        return formula;
    }
    size_t base = sum->scales[0] != 1 || sum->registers[0] == DWKI_VECTOR_LENGTH ||
                  (sum->count == 2 && sum->registers[1] == DWKI_THE_CFA);
    int64_t scale = as_signed(r, sum->scales[!base]);
    if (sum->scales[base] != 1 || sum->registers[base] == DWKI_VECTOR_LENGTH || !is_small(scale) ||
        (scale != 0 && sum->registers[!base] == DWKI_THE_CFA))
        return none;
    return (dwki_code_formula){.base = sum->registers[base],
                               .index = scale != 0 ? sum->registers[!base] : 0,
                               .scale = (int32_t)scale,
                               .offset = (int32_t)number};
}

/* Makes `sum` the inner part of a formula that loads from it, or else rounds it down. */
static bool enclose(const reduction *r, linear_sum *sum, unsigned aligned_bits)
{
    dwki_code_formula inner = sum->has_inner ? none : to_formula(r, sum);
    inner.loads = aligned_bits == 0;
    inner.aligned_bits = (uint8_t)aligned_bits;
    *sum = (linear_sum){.has_inner = true, .inner = inner};
    return inner.base != DWKI_UNTRACKED;
}

static bool fold(const reduction *r, uint32_t opcode, uint64_t *left, uint64_t right)
{
    int64_t first = as_signed(r, *left), second = as_signed(r, right);
    switch (opcode) {
    case DWK_OP_and: *left &= right; return true;
    case DWK_OP_or: *left |= right; return true;
    case DWK_OP_xor: *left ^= right; return true;
    case DWK_OP_eq: *left = first == second; return true;
    case DWK_OP_ne: *left = first != second; return true;
    case DWK_OP_lt: *left = first < second; return true;
    case DWK_OP_le: *left = first <= second; return true;
    case DWK_OP_gt: *left = first > second; return true;
    case DWK_OP_ge: *left = first >= second; return true;
    default: return false;
    }
}

static bool apply_binary(const reduction *r, uint32_t opcode, linear_sum *left,
                         const linear_sum *right)
{
    if (opcode == DWK_OP_plus || opcode == DWK_OP_minus)
        return add_multiple(left, right, opcode == DWK_OP_plus ? 1 : UINT64_MAX);
    if (opcode == DWK_OP_mul && is_number(left))
        return scale_by(left, *right, left->number);
    if (!is_number(right))
        return false;
    if (opcode == DWK_OP_mul)
        return scale_by(left, *left, right->number);
    if (opcode == DWK_OP_shl)
        return right->number < 64 && scale_by(left, *left, (uint64_t)1 << right->number);
    if (is_number(left))
        return fold(r, opcode, &left->number, right->number);
    uint64_t unit = 0 - (uint64_t)as_signed(r, right->number);
    return opcode == DWK_OP_and && unit > 1 && (unit & (unit - 1)) == 0 &&
           enclose(r, left, (unsigned)__builtin_ctzll(unit));
}

static bool push(reduction *r, linear_sum sum)
{
    if (r->depth == MAX_DEPTH)
        return false;
    r->stack[r->depth++] = sum;
    return true;
}

static bool push_register(reduction *r, uint64_t column, uint64_t offset)
{
    const dwki_machine *machine = r->source->machine;
    if (column != 0 && column == machine->pc_column) {
        r->source->reads_pc = true;
        return push(r, (linear_sum){.number = r->source->pc + offset});
    }
    bool is_length = column != 0 && column == machine->vector_length_column;
    uint8_t reg = is_length ? DWKI_VECTOR_LENGTH : (uint8_t)column;
    return (is_length || column < machine->first_float) &&
           push(r, (linear_sum){.number = offset, .scales = {1}, .registers = {reg}, .count = 1});
}

static bool apply(reduction *r, const dwk_expr_op *op)
{
    uint32_t opcode = op->opcode;
    if (opcode >= DWK_OP_lit0 && opcode <= DWK_OP_lit31)
        return push(r, (linear_sum){.number = opcode - DWK_OP_lit0});
    if (opcode >= DWK_OP_const1u && opcode <= DWK_OP_consts)
        return push(r, (linear_sum){.number = op->operands[0]});
    if (opcode >= DWK_OP_breg0 && opcode <= DWK_OP_breg31)
        return push_register(r, opcode - DWK_OP_breg0, op->operands[0]);
    if (opcode == DWK_OP_bregx)
        return push_register(r, op->operands[0], op->operands[1]);
    if (op->needs == 0 || op->needs > r->depth)
        return opcode == DWK_OP_nop;

    linear_sum *top = &r->stack[r->depth - 1], kept = *top;
    switch (opcode) {
    case DWK_OP_plus_uconst: top->number += op->operands[0]; return true;
    case DWK_OP_neg: return scale_by(top, kept, UINT64_MAX);
    case DWK_OP_deref: return enclose(r, top, 0);
    case DWK_OP_deref_size:
        return op->operands[0] == r->source->machine->word_size && enclose(r, top, 0);
    case DWK_OP_dup: return push(r, kept);
    case DWK_OP_over: return push(r, top[-1]);
    case DWK_OP_drop: r->depth--; return true;
    case DWK_OP_swap:
        *top = top[-1];
        top[-1] = kept;
        return true;
    default: r->depth--; return op->needs == 2 && apply_binary(r, opcode, &top[-1], top);
    }
}

dwki_code_formula dwki_formula_of_expression(dwki_formula_source *source, dwk_bytes expression,
                                             bool of_register)
{
    if (expression.size > MAX_EXPRESSION_SIZE)
        return none;
    reduction r = {.source = source};
    if (of_register)
        push(&r, (linear_sum){.scales = {1}, .registers = {DWKI_THE_CFA}, .count = 1});
    dwk_expr_iter iter = dwk_expr_begin(expression, source->encoding);
    dwk_expr_op op;
    dwk_status status;
    while ((status = dwk_expr_next(&iter, &op, NULL)) == DWK_OK)
        if (!apply(&r, &op))
            return none;
    return status == DWK_END && r.depth > 0 ? to_formula(&r, &r.stack[r.depth - 1]) : none;
}

static dwki_value value_of_base(const dwki_state *state, unsigned base)
{
    return base == DWKI_THE_CFA ? dwki_value_of(DWKI_STACK, 0) : dwki_state_read(state, base);
}

dwki_value dwki_formula_sum(const dwki_state *state, dwki_code_formula formula)
{
    dwki_value value = value_of_base(state, formula.base);
    if (formula.scale != 0) {
        dwki_value index = dwki_state_read(state, formula.index);
        if (index.kind == DWKI_OTHER && index.name == 0)
            return index;
        value = dwki_value_add(value, index, formula.scale, true);
    }
    return dwki_value_plus(value, formula.offset);
}

dwki_value dwki_formula_value(const dwki_state *state, dwki_code_formula formula)
{
    dwki_value value = dwki_formula_sum(state, formula);
    if (formula.loads) {
        const dwki_slot *slot = dwki_state_slot_at(state, value);
        value = slot && slot->reg == DWKI_THE_CFA ? dwki_value_of(DWKI_STACK, slot->number)
                                                  : dwki_value_of(DWKI_UNKNOWN, 0);
    } else if (formula.aligned_bits != 0) {
        value = dwki_value_align(value, formula.aligned_bits);
        value.kind = value.name != 0 ? value.kind : DWKI_UNKNOWN;
    }
    return dwki_value_plus(value, formula.addend);
}

/* The register that holds just what `name` stands for. */
static uint8_t holder_of(const dwki_state *state, const dwki_machine *machine, uint32_t name)
{
    if (name == DWKI_NAME_VECTOR_LENGTH)
        return DWKI_VECTOR_LENGTH;
    for (uint8_t reg = 0; reg < machine->first_float; reg++) {
        dwki_value value = state->registers[reg];
        if (value.name == name && value.number == 0 && value.scale == 0)
            return reg;
    }
    return DWKI_UNTRACKED;
}

dwki_code_formula dwki_formula_from(const dwki_state *state, const dwki_machine *machine,
                                    unsigned base, dwki_value address)
{
    dwki_value start = value_of_base(state, base);
    int64_t offset = (int64_t)address.number - start.number;
    if (!dwki_same_base(start, address) || !is_small(offset) ||
        (start.index && address.index && start.index != address.index))
        return none;
    dwki_code_formula formula = dwki_formula_at(base, (int32_t)offset);
    formula.scale = address.scale - start.scale;
    if (formula.scale != 0)
        formula.index = holder_of(state, machine, start.index | address.index);
    return formula.index == DWKI_UNTRACKED ? none : formula;
}
