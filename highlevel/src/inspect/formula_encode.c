/* From a formula's tree to a short instruction. */
#include "formula_tree.h"
#include "targets.h"

/* No term takes more than DW_OP_bregx with both operands at their longest. */
enum {
    MAX_TERM_SIZE = 1 + 2 * DWK_LEB128_MAX_SIZE
};

/* How a register's rule gets at the CFA, which is at the bottom of its stack. */
typedef enum cfa_access {
    CFA_IN_PLACE, /* used once, and first */
    CFA_COPIED,   /* by DW_OP_dup and DW_OP_over */
    CFA_DOUBLED,  /* by DW_OP_pick too, from a copy: libgcc cannot pick the bottom entry */
} cfa_access;

typedef struct emitter {
    const dwki_formula *formula;
    cfa_access access;
    bool access_failed;
    size_t depth; /* entries above the CFA */
    size_t size;
    uint8_t bytes[MAX_TERM_SIZE * DWKI_FORMULA_MAX_TERMS];
} emitter;

/* SIZE_MAX if the operand does not fit the opcode. */
static size_t size_of(const emitter *e, uint32_t opcode, uint64_t operand)
{
    dwk_expr_op op = {.opcode = opcode, .operands = {operand}};
    size_t size = SIZE_MAX;
    (void)dwk_expr_encode(&op, e->formula->encoding, NULL, 0, &size, NULL);
    return size;
}

static void emit(emitter *e, uint32_t opcode, uint64_t first, uint64_t second)
{
    dwk_expr_op op = {.opcode = opcode, .operands = {first, second}};
    size_t size = 0;
    if (dwk_expr_encode(&op, e->formula->encoding, e->bytes + e->size, sizeof e->bytes - e->size,
                        &size, NULL) == DWK_OK)
        e->size += size;
}

static uint32_t shortest_constant(const emitter *e, uint64_t value)
{
    if (value < 32)
        return DWK_OP_lit0 + (uint32_t)value;
    bool negative = (int64_t)value < 0;
    uint32_t best = negative ? DWK_OP_consts : DWK_OP_constu;
    for (uint32_t fixed = negative ? DWK_OP_const1s : DWK_OP_const1u; fixed <= DWK_OP_const8s;
         fixed += 2) {
        if (size_of(e, fixed, value) < size_of(e, best, value))
            best = fixed;
    }
    return best;
}

static void emit_number(emitter *e, uint64_t value)
{
    value = (uint64_t)dwki_formula_wrap(e->formula, value);
    emit(e, shortest_constant(e, value), value, 0);
    e->depth++;
}

static void emit_register(emitter *e, uint64_t number, int64_t offset)
{
    if (number < 32)
        emit(e, DWK_OP_breg0 + (uint32_t)number, (uint64_t)offset, 0);
    else
        emit(e, DWK_OP_bregx, number, (uint64_t)offset);
    e->depth++;
}

static void emit_cfa(emitter *e)
{
    if (e->access == CFA_IN_PLACE)
        e->access_failed |= e->size != 0 || e->depth != 0;
    else if (e->depth < 2)
        emit(e, e->depth == 0 ? DWK_OP_dup : DWK_OP_over, 0, 0);
    else if (e->access == CFA_DOUBLED)
        emit(e, DWK_OP_pick, e->depth, 0);
    else
        e->access_failed = true;
    e->depth++;
}

static void emit_binary(emitter *e, uint32_t opcode)
{
    emit(e, opcode, 0, 0);
    e->depth--;
}

static bool is_sum(const dwki_term *term)
{
    return term->opcode == DWK_OP_plus || term->opcode == DWK_OP_minus;
}

static bool uses_cfa(const dwki_term *term)
{
    return term && (term->opcode == DWKI_TERM_CFA || uses_cfa(term->left) || uses_cfa(term->right));
}

/* A chain of additions and subtractions, whose order is free. */
typedef struct sum {
    uint64_t constant;
    size_t others;           /* how many addends are not numbers */
    const dwki_term *lead;   /* the added term to start with */
    const dwki_term *holder; /* an added register, whose offset can take the constant */
} sum;

static void survey(sum *s, const dwki_term *term, bool subtracted)
{
    if (is_sum(term)) {
        survey(s, term->left, subtracted);
        survey(s, term->right, subtracted != (term->opcode == DWK_OP_minus));
        return;
    }
    if (term->opcode == DWKI_TERM_NUMBER) {
        s->constant += subtracted ? 0 - term->value : term->value;
        return;
    }
    s->others++;
    if (!subtracted && (!s->lead || (uses_cfa(term) && !uses_cfa(s->lead))))
        s->lead = term;
    if (!subtracted && !s->holder && term->opcode == DWKI_TERM_REGISTER)
        s->holder = term;
}

static void emit_term(emitter *e, const dwki_term *term);

static void emit_addend(emitter *e, const sum *s, const dwki_term *term)
{
    if (term == s->holder)
        emit_register(e, term->value, dwki_formula_wrap(e->formula, s->constant));
    else
        emit_term(e, term);
}

static void emit_other_addends(emitter *e, const sum *s, const dwki_term *term, bool subtracted)
{
    if (is_sum(term)) {
        emit_other_addends(e, s, term->left, subtracted);
        emit_other_addends(e, s, term->right, subtracted != (term->opcode == DWK_OP_minus));
    } else if (term->opcode != DWKI_TERM_NUMBER && term != s->lead) {
        emit_addend(e, s, term);
        emit_binary(e, subtracted ? DWK_OP_minus : DWK_OP_plus);
    }
}

static void emit_displacement(emitter *e, int64_t displacement)
{
    if (displacement > 0) {
        emit(e, DWK_OP_plus_uconst, (uint64_t)displacement, 0);
    } else if (displacement < 0) {
        emit_number(e, 0 - (uint64_t)displacement);
        emit_binary(e, DWK_OP_minus);
    }
}

static void emit_sum(emitter *e, const dwki_term *term)
{
    sum s = {0};
    survey(&s, term, false);
    if (s.lead)
        emit_addend(e, &s, s.lead);
    else
        emit_number(e, s.constant);
    emit_other_addends(e, &s, term, false);
    if (s.lead && !s.holder)
        emit_displacement(e, dwki_formula_wrap(e->formula, s.constant));
}

static void emit_term(emitter *e, const dwki_term *term)
{
    if (term->opcode == DWKI_TERM_NUMBER) {
        emit_number(e, term->value);
    } else if (term->opcode == DWKI_TERM_REGISTER) {
        emit_register(e, term->value, 0);
    } else if (term->opcode == DWKI_TERM_CFA) {
        emit_cfa(e);
    } else if (is_sum(term)) {
        emit_sum(e, term);
    } else if (term->opcode == DWK_OP_mul && term->left->opcode == DWKI_TERM_NUMBER &&
               term->left->value == 1) {
        emit_term(e, term->right);
    } else if (term->right) {
        emit_term(e, term->left);
        emit_term(e, term->right);
        emit_binary(e, term->opcode);
    } else {
        emit_term(e, term->left);
        emit(e, term->opcode, term->value, 0);
    }
}

static dwk_bytes emit_expression(emitter *e, const dwki_term *term)
{
    for (e->access = CFA_IN_PLACE;; e->access++) {
        e->access_failed = false;
        e->size = e->depth = 0;
        if (e->access == CFA_DOUBLED)
            emit(e, DWK_OP_dup, 0, 0);
        emit_term(e, term);
        if (!e->access_failed)
            break;
    }
    /* Not every unwinder takes an empty expression. */
    if (e->size == 0)
        emit(e, DWK_OP_nop, 0, 0);
    return (dwk_bytes){e->bytes, e->size};
}

/* The shortest of the instructions that say the same. */
typedef struct choice {
    const dwk_cfi_params *params;
    bool may_factor;
    dwk_cfi_insn insn;
    size_t size;
} choice;

static void consider(choice *best, dwk_cfi_insn insn, uint32_t opcode)
{
    for (size_t i = 0; i < 2; i++) {
        if (dwk_cfi_opcode_operand(opcode, i) == DWK_CFI_OPERAND_FACTORED_DISPLACEMENT &&
            insn.displacement != 0 && !best->may_factor)
            return;
    }
    insn.opcode = opcode;
    size_t size = 0;
    if (dwk_cfi_encode(&insn, best->params, NULL, 0, &size, NULL) == DWK_E_LIMIT &&
        size < best->size) {
        best->insn = insn;
        best->size = size;
    }
}

/* Considers the instructions that need no expression for `base + displacement`. */
static void consider_plain(choice *best, dwk_cfi_insn insn, const dwki_term *base)
{
    bool from_cfa = base->opcode == DWKI_TERM_CFA;
    bool from_register = base->opcode == DWKI_TERM_REGISTER;
    if (insn.opcode == DWK_CFA_def_cfa_expression && from_register) {
        insn.reg = (uint32_t)base->value;
        consider(best, insn, DWK_CFA_def_cfa);
        consider(best, insn, DWK_CFA_def_cfa_sf);
    } else if (insn.opcode == DWK_CFA_expression && from_cfa) {
        consider(best, insn, DWK_CFA_offset);
        consider(best, insn, DWK_CFA_offset_extended);
        consider(best, insn, DWK_CFA_offset_extended_sf);
    } else if (insn.opcode == DWK_CFA_val_expression && from_cfa) {
        consider(best, insn, DWK_CFA_val_offset);
        consider(best, insn, DWK_CFA_val_offset_sf);
    } else if (insn.opcode == DWK_CFA_val_expression && from_register && insn.displacement == 0) {
        insn.source = (uint32_t)base->value;
        consider(best, insn, DWK_CFA_register);
    }
}

dwk_status dwk_formula_encode(const char *text, size_t text_size, const dwk_cfi_params *params,
                              uint8_t *out, size_t capacity, size_t *size, dwk_error *error)
{
    dwki_formula formula;
    dwki_formula_init(&formula, params);
    dwk_cfi_insn insn;
    const dwki_term *value;
    DWKI_TRY(dwki_formula_parse(&formula, text, text_size, &insn, &value, error));

    bool is_fixed = dwki_inspect_arch_of(formula.arch)->fixed_data_alignment;
    choice best = {params, is_fixed || (params && params->data_alignment != 0), insn, SIZE_MAX};
    emitter e = {.formula = &formula};
    if (value) {
        sum s = {0};
        survey(&s, value, false);
        insn.displacement = dwki_formula_wrap(&formula, s.constant);
        if (s.others == 1 && s.lead)
            consider_plain(&best, insn, s.lead);
        insn.displacement = 0;
        insn.expression = emit_expression(&e, value);
    }
    consider(&best, insn, insn.opcode);
    if (insn.opcode == DWK_CFA_restore_extended)
        consider(&best, insn, DWK_CFA_restore);
    if (insn.opcode == DWK_CFA_def_cfa_offset)
        consider(&best, insn, DWK_CFA_def_cfa_offset_sf);
    if (best.size == SIZE_MAX)
        return dwki_fail_at(error, DWK_E_MALFORMED,
                            "a negative offset must be a multiple of a stated data alignment", 0);
    return dwk_cfi_encode(&best.insn, params, out, capacity, size, error);
}
