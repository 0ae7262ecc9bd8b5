/* From instructions and rows to formulas. An expression is run on terms in place of numbers. */
#include <dwarf/highlevel/expr_print.h>

#include <dwki/text.h>

#include "formula_tree.h"

typedef struct term_stack {
    const dwki_term *entries[DWKI_FORMULA_MAX_TERMS];
    size_t size;
} term_stack;

static const dwki_term *displaced(dwki_formula *formula, const dwki_term *base, uint64_t offset)
{
    if (offset == 0)
        return base;
    return dwki_formula_binary(formula, DWK_OP_plus, base,
                               dwki_formula_leaf(formula, DWKI_TERM_NUMBER, offset));
}

/* What an operation that leaves one entry computes from `operands`, deepest first. */
static const dwki_term *term_of(dwki_formula *formula, const dwk_expr_op *op,
                                const dwki_term *const *operands)
{
    uint32_t opcode = op->opcode;
    if (opcode >= DWK_OP_lit0 && opcode <= DWK_OP_lit31)
        return dwki_formula_leaf(formula, DWKI_TERM_NUMBER, opcode - DWK_OP_lit0);
    if (opcode >= DWK_OP_const1u && opcode <= DWK_OP_consts)
        return dwki_formula_leaf(formula, DWKI_TERM_NUMBER, op->operands[0]);
    uint64_t number = 0;
    if (opcode <= DWK_OP_bregx && dwk_expr_op_register(op, &number))
        return displaced(formula, dwki_formula_leaf(formula, DWKI_TERM_REGISTER, number),
                         opcode >= DWK_OP_regx ? op->operands[1] : op->operands[0]);
    switch (opcode) {
    case DWK_OP_plus_uconst: return displaced(formula, operands[0], op->operands[0]);
    case DWK_OP_deref_size:
        if (op->operands[0] == 0 || op->operands[0] > formula->encoding.address_size)
            return NULL;
        return dwki_formula_unary(formula, opcode, op->operands[0], operands[0]);
    case DWK_OP_deref:
    case DWK_OP_abs:
    case DWK_OP_neg:
    case DWK_OP_not: return dwki_formula_unary(formula, opcode, 0, operands[0]);
    default:
        if (opcode < DWK_OP_and || opcode > DWK_OP_ne || op->needs != 2)
            return NULL;
        return dwki_formula_binary(formula, opcode, operands[0], operands[1]);
    }
}

static bool run_op(dwki_formula *formula, const dwk_expr_op *op, term_stack *stack)
{
    if (stack->size < op->needs || stack->size == DWKI_COUNT(stack->entries))
        return false;
    const dwki_term **operands = &stack->entries[stack->size - op->needs];
    switch (op->opcode) {
    case DWK_OP_nop: return true;
    case DWK_OP_drop: stack->size--; return true;
    case DWK_OP_dup:
    case DWK_OP_over:
    case DWK_OP_pick: stack->entries[stack->size++] = operands[0]; return true;
    case DWK_OP_swap:
    case DWK_OP_rot: {
        const dwki_term *top = operands[op->needs - 1];
        for (size_t i = op->needs - 1U; i > 0; i--)
            operands[i] = operands[i - 1];
        operands[0] = top;
        return true;
    }
    default:
        operands[0] = term_of(formula, op, operands);
        stack->size = stack->size - op->needs + 1;
        return operands[0] != NULL;
    }
}

/* NULL if the expression has no formula. */
static const dwki_term *term_of_expression(dwki_formula *formula, dwk_bytes expression,
                                           bool starts_with_cfa)
{
    term_stack stack = {.size = 0};
    if (starts_with_cfa)
        stack.entries[stack.size++] = dwki_formula_leaf(formula, DWKI_TERM_CFA, 0);
    dwk_expr_iter iter = dwk_expr_begin(expression, formula->encoding);
    dwk_expr_op op;
    dwk_status status;
    while ((status = dwk_expr_next(&iter, &op, NULL)) == DWK_OK) {
        if (!run_op(formula, &op, &stack))
            return NULL;
    }
    return status == DWK_END && stack.size > 0 ? stack.entries[stack.size - 1] : NULL;
}

typedef struct formula_printer {
    dwki_text text;
    char buffer[256];
    dwki_formula formula;
} formula_printer;

static void print_term_register(formula_printer *p, uint64_t number)
{
    const char *name = dwk_register_name(p->formula.arch, number);
    dwki_put(&p->text, name ? name : "reg");
    if (!name)
        dwki_put_unsigned(&p->text, number);
}

static void print_number(formula_printer *p, uint64_t value)
{
    enum {
        LARGEST_DECIMAL = 0xfffff
    };
    if ((int64_t)value < 0) {
        dwki_put_char(&p->text, '-');
        value = 0 - value;
    }
    if (value > LARGEST_DECIMAL)
        dwki_put_hex(&p->text, value, 0);
    else
        dwki_put_unsigned(&p->text, value);
}

static const dwki_operator *operator_of(const dwki_term *term)
{
    const dwki_operator *candidate;
    for (size_t i = 0; (candidate = dwki_operator_at(i)) != NULL; i++) {
        if (candidate->opcode == term->opcode)
            break;
    }
    return candidate;
}

static void print_term(formula_printer *p, const dwki_term *term, unsigned least_binding);

static bool is_negative_number(const dwki_term *term)
{
    return term->opcode == DWKI_TERM_NUMBER && (int64_t)term->value < 0;
}

/* Writes `+ -8*vg` as `- 8*vg`. */
static void print_addend(formula_printer *p, const dwki_term *term, bool subtracts)
{
    bool has_coefficient = term->opcode == DWK_OP_mul && is_negative_number(term->left);
    bool flips = has_coefficient || is_negative_number(term);
    dwki_put(&p->text, subtracts != flips ? " - " : " + ");
    if (!flips) {
        print_term(p, term, subtracts ? DWKI_BINDS_AS_PRODUCT : DWKI_BINDS_AS_SUM);
        return;
    }
    print_number(p, 0 - (has_coefficient ? term->left : term)->value);
    if (has_coefficient) {
        dwki_put_char(&p->text, '*');
        print_term(p, term->right, DWKI_BINDS_TIGHTEST);
    }
}

static void print_infix(formula_printer *p, const dwki_term *term, const dwki_operator *infix)
{
    /* Few readers know how C ranks its bitwise operators, so their operands get parentheses. */
    bool is_arithmetic = infix->binding >= DWKI_BINDS_AS_SUM;
    print_term(p, term->left, is_arithmetic ? infix->binding : DWKI_BINDS_TIGHTEST);
    if (infix->binding == DWKI_BINDS_AS_SUM) {
        print_addend(p, term->right, term->opcode == DWK_OP_minus);
        return;
    }
    size_t spaces = term->opcode == DWK_OP_mul ? 0 : 1;
    dwki_put_repeated(&p->text, ' ', spaces);
    dwki_put(&p->text, infix->text);
    dwki_put_repeated(&p->text, ' ', spaces);
    print_term(p, term->right, DWKI_BINDS_TIGHTEST);
}

static void print_enclosed(formula_printer *p, const char *before, const dwki_term *term,
                           const char *after)
{
    dwki_put(&p->text, before);
    print_term(p, term, 0);
    dwki_put(&p->text, after);
}

static void print_term(formula_printer *p, const dwki_term *term, unsigned least_binding)
{
    switch (term->opcode) {
    case DWKI_TERM_NUMBER: print_number(p, term->value); break;
    case DWKI_TERM_REGISTER: print_term_register(p, term->value); break;
    case DWKI_TERM_CFA: DWKI_PUT(&p->text, "cfa"); break;
    case DWK_OP_deref: print_enclosed(p, "[", term->left, "]"); break;
    case DWK_OP_deref_size:
        dwki_put_char(&p->text, 'u');
        dwki_put_unsigned(&p->text, 8 * term->value);
        print_enclosed(p, "[", term->left, "]");
        break;
    case DWK_OP_abs: print_enclosed(p, "abs(", term->left, ")"); break;
    case DWK_OP_shra:
        print_enclosed(p, "sar(", term->left, ", ");
        print_enclosed(p, "", term->right, ")");
        break;
    case DWK_OP_neg:
    case DWK_OP_not:
        dwki_put_char(&p->text, term->opcode == DWK_OP_neg ? '-' : '~');
        print_term(p, term->left, DWKI_BINDS_TIGHTEST);
        break;
    default:
        if (operator_of(term)->binding < least_binding)
            print_enclosed(p, "(", term, ")");
        else
            print_infix(p, term, operator_of(term));
    }
}

/* What an instruction or a row says of the CFA or of one register. */
typedef struct statement {
    bool is_cfa;
    uint32_t reg;
    const char *verb;
    bool is_address;        /* the value goes in brackets */
    const dwki_term *value; /* NULL if the verb says it all, or for want of a formula */
    bool has_expression;
    dwk_bytes expression;
} statement;

static const dwki_term *from_register(dwki_formula *formula, uint64_t number, int64_t offset)
{
    return displaced(formula, dwki_formula_leaf(formula, DWKI_TERM_REGISTER, number),
                     (uint64_t)offset);
}

static statement describe_cfa(dwki_formula *formula, const dwk_cfa_rule *rule)
{
    statement s = {.is_cfa = true, .verb = " = "};
    if (rule->kind == DWK_CFA_IS_REGISTER) {
        s.value = from_register(formula, rule->reg, rule->offset);
    } else if (rule->kind == DWK_CFA_IS_EXPRESSION) {
        s.has_expression = true;
        s.expression = rule->expression;
        s.value = term_of_expression(formula, rule->expression, false);
    } else {
        s.verb = " undefined";
    }
    return s;
}

static statement describe_rule(dwki_formula *formula, const dwk_cfi_rule *rule)
{
    statement s = {.reg = rule->reg};
    s.is_address = rule->kind == DWK_RULE_OFFSET || rule->kind == DWK_RULE_EXPRESSION;
    s.verb = s.is_address ? " saved at " : " = ";
    switch (rule->kind) {
    case DWK_RULE_SAME_VALUE: s.verb = " unchanged"; break;
    case DWK_RULE_REGISTER: s.value = from_register(formula, rule->source, 0); break;
    case DWK_RULE_CONSTANT:
        s.value = dwki_formula_leaf(formula, DWKI_TERM_NUMBER, rule->constant);
        break;
    case DWK_RULE_OFFSET:
    case DWK_RULE_VAL_OFFSET:
        s.value = displaced(formula, dwki_formula_leaf(formula, DWKI_TERM_CFA, 0),
                            (uint64_t)rule->offset);
        break;
    case DWK_RULE_EXPRESSION:
    case DWK_RULE_VAL_EXPRESSION:
        s.has_expression = true;
        s.expression = rule->expression;
        s.value = term_of_expression(formula, rule->expression, true);
        break;
    default: s.verb = " undefined";
    }
    return s;
}

/* Its verb is NULL if the instruction sets no rule. */
static statement describe_insn(dwki_formula *formula, const dwk_cfi_insn *insn)
{
    dwk_cfa_rule cfa = {.kind = DWK_CFA_IS_REGISTER,
                        .reg = insn->reg,
                        .offset = insn->displacement,
                        .expression = insn->expression};
    dwk_cfi_rule rule = {
        .reg = insn->reg, .offset = insn->displacement, .expression = insn->expression};
    switch (insn->opcode) {
    case DWK_CFA_def_cfa_expression:
        cfa.kind = DWK_CFA_IS_EXPRESSION;
        return describe_cfa(formula, &cfa);
    case DWK_CFA_def_cfa:
    case DWK_CFA_def_cfa_sf: return describe_cfa(formula, &cfa);
    case DWK_CFA_def_cfa_register:
        return (statement){
            .is_cfa = true, .verb = " register = ", .value = from_register(formula, insn->reg, 0)};
    case DWK_CFA_def_cfa_offset:
    case DWK_CFA_def_cfa_offset_sf:
        return (statement){
            .is_cfa = true,
            .verb = " offset = ",
            .value = dwki_formula_leaf(formula, DWKI_TERM_NUMBER, (uint64_t)insn->displacement)};
    case DWK_CFA_restore:
    case DWK_CFA_restore_extended: return (statement){.reg = insn->reg, .verb = " restored"};
    case DWK_CFA_offset:
    case DWK_CFA_offset_extended:
    case DWK_CFA_offset_extended_sf:
    case DWK_CFA_GNU_negative_offset_extended: rule.kind = DWK_RULE_OFFSET; break;
    case DWK_CFA_val_offset:
    case DWK_CFA_val_offset_sf: rule.kind = DWK_RULE_VAL_OFFSET; break;
    case DWK_CFA_undefined: rule.kind = DWK_RULE_UNDEFINED; break;
    case DWK_CFA_same_value: rule.kind = DWK_RULE_SAME_VALUE; break;
    case DWK_CFA_expression: rule.kind = DWK_RULE_EXPRESSION; break;
    case DWK_CFA_val_expression: rule.kind = DWK_RULE_VAL_EXPRESSION; break;
    case DWK_CFA_register:
        rule.kind = DWK_RULE_REGISTER;
        rule.source = insn->source;
        break;
    default: return (statement){.verb = NULL};
    }
    return describe_rule(formula, &rule);
}

static void print_statement(formula_printer *p, statement s)
{
    if (s.is_cfa)
        DWKI_PUT(&p->text, "cfa");
    else
        print_term_register(p, s.reg);
    dwki_put(&p->text, s.verb);
    dwki_put_repeated(&p->text, '[', s.is_address);
    if (s.value) {
        print_term(p, s.value, 0);
    } else if (s.has_expression) {
        dwk_expr_print_options options = {.struct_size = sizeof options, .arch = p->formula.arch};
        dwki_put_char(&p->text, '{');
        (void)dwk_expr_print(s.expression, p->formula.encoding, &options, dwki_text_sink(&p->text),
                             NULL);
        dwki_put_char(&p->text, '}');
    }
    dwki_put_repeated(&p->text, ']', s.is_address);
    p->formula.count = 0;
}

static void begin_printer(formula_printer *p, const dwk_cfi_params *params, dwk_sink sink)
{
    p->text = dwki_text_begin(sink, p->buffer, sizeof p->buffer);
    dwki_formula_init(&p->formula, params);
}

dwk_status dwk_formula_print(const dwk_cfi_insn *insn, const dwk_cfi_params *params, dwk_sink sink,
                             dwk_error *error)
{
    formula_printer p;
    begin_printer(&p, params, sink);
    statement s = describe_insn(&p.formula, insn);
    if (!s.verb || (s.has_expression && !s.value))
        return DWK_NOT_FOUND;
    print_statement(&p, s);
    return dwki_text_finish(&p.text, error);
}

dwk_status dwk_formula_print_row(const dwk_cfi_row *row, const dwk_cfi_params *params,
                                 dwk_sink sink, dwk_error *error)
{
    formula_printer p;
    begin_printer(&p, params, sink);
    print_statement(&p, describe_cfa(&p.formula, &row->cfa));
    if (row->cfa.has_address_space) {
        DWKI_PUT(&p.text, " in address space ");
        dwki_put_unsigned(&p.text, row->cfa.address_space);
    }
    for (size_t i = 0; i < row->rule_count; i++) {
        DWKI_PUT(&p.text, "; ");
        print_statement(&p, describe_rule(&p.formula, &row->rules[i]));
    }
    return dwki_text_finish(&p.text, error);
}
