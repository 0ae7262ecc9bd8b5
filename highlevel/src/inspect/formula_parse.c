/* From a formula's text to its tree. The parser is sticky: it keeps its first fault, after which
 * there is no text left, and terms are NULL. */
#include "formula_tree.h"

#include <dwki/ascii.h>

typedef struct parser {
    dwki_formula *formula;
    const char *text;
    size_t size;
    size_t position;
    unsigned depth;
    bool may_use_cfa;
    const char *fault;
} parser;

static const dwki_term *fail(parser *p, const char *fault)
{
    if (p->position < p->size && (unsigned char)p->text[p->position] >= 0x80)
        fault = "a character outside ASCII, such as a no-break space or a typographic dash";
    if (!p->fault)
        p->fault = fault;
    p->size = p->position;
    return NULL;
}

static const dwki_term *checked(parser *p, const dwki_term *term)
{
    return term ? term : fail(p, "the formula has more than 128 terms");
}

/* In lower case. Zero past the end. */
static int peek(const parser *p, size_t ahead)
{
    int c = ahead < p->size - p->position ? (unsigned char)p->text[p->position + ahead] : 0;
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_word_character(int c)
{
    return dwki_is_digit(c) || (c >= 'a' && c <= 'z') || c == '_' || c == '.';
}

static void skip_spaces(parser *p)
{
    while (peek(p, 0) == ' ' || (peek(p, 0) >= '\t' && peek(p, 0) <= '\r'))
        p->position++;
}

/* How long `token` is if it comes next, or else 0. */
static size_t match(parser *p, const char *token)
{
    skip_spaces(p);
    size_t size = 0;
    for (; token[size]; size++) {
        if (peek(p, size) != token[size])
            return 0;
    }
    return size;
}

/* Takes a sign, or a whole word. */
static bool accept(parser *p, const char *token)
{
    size_t size = match(p, token);
    if (size == 0 || (is_word_character(token[0]) && is_word_character(peek(p, size))))
        return false;
    p->position += size;
    return true;
}

static void expect(parser *p, const char *token, const char *fault)
{
    if (!accept(p, token))
        fail(p, fault);
}

/* Decimal, or with the assembler's prefixes for hex, binary and octal. */
static uint64_t parse_number(parser *p, uint64_t largest)
{
    size_t size = 0;
    unsigned base = peek(p, 0) == '0' ? 8 : 10;
    if (base == 8 && (peek(p, 1) == 'x' || peek(p, 1) == 'b')) {
        base = peek(p, 1) == 'x' ? 16 : 2;
        size = 2;
    }
    uint64_t value = 0;
    do {
        int c = peek(p, size++);
        unsigned digit = dwki_is_digit(c) ? (unsigned)(c - '0') : (unsigned)(c - 'a' + 10);
        if (digit >= base) {
            fail(p, base == 8 ? "not a number (a leading 0 means octal)" : "not a number");
            return 0;
        }
        if (value > (largest - digit) / base) {
            fail(p, "the number is too large for the target");
            return 0;
        }
        value = value * base + digit;
    } while (is_word_character(peek(p, size)));
    p->position += size;
    return value;
}

static uint32_t parse_register(parser *p, const char *fault_if_none)
{
    dwk_arch arch = p->formula->arch;
    size_t size = match(p, "reg");
    if (size != 0 && dwki_is_digit(peek(p, size))) {
        size_t start = p->position;
        p->position += size;
        uint32_t number = (uint32_t)parse_number(p, UINT32_MAX);
        if (!dwk_register_exists(arch, number)) {
            p->position = start;
            fail(p, "the target has no register of this number");
        }
        return number;
    }
    size = peek(p, 0) == '%' || peek(p, 0) == '$';
    while (is_word_character(peek(p, size)))
        size++;
    uint32_t number =
        size == 0 ? DWK_NO_REGISTER : dwk_register_from_name(arch, p->text + p->position, size);
    if (number == DWK_NO_REGISTER)
        fail(p, size == 0 ? fault_if_none : "the target has no register of this name");
    else
        p->position += size;
    return number;
}

static const dwki_term *parse_infix(parser *p, unsigned least_binding);

static const dwki_term *parse_bracketed(parser *p)
{
    const dwki_term *address = parse_infix(p, 0);
    expect(p, "]", "expected an operator or `]`");
    return address;
}

static const dwki_term *parse_parenthesised(parser *p)
{
    const dwki_term *inner = parse_infix(p, 0);
    expect(p, ")", "expected an operator or `)`");
    return inner;
}

static const dwki_term *parse_sized_read(parser *p)
{
    size_t start = p->position++;
    uint64_t bits = parse_number(p, UINT32_MAX);
    if (bits == 0 || bits % 8 != 0 || bits / 8 > p->formula->encoding.address_size) {
        p->position = start;
        return fail(p, "a read is of whole bytes, up to the size of an address");
    }
    expect(p, "[", "expected `[`");
    return dwki_formula_unary(p->formula, DWK_OP_deref_size, bits / 8, parse_bracketed(p));
}

static const dwki_term *parse_word(parser *p)
{
    dwki_formula *formula = p->formula;
    if (accept(p, "abs")) {
        expect(p, "(", "expected `(`");
        return dwki_formula_unary(formula, DWK_OP_abs, 0, parse_parenthesised(p));
    }
    if (accept(p, "sar")) {
        expect(p, "(", "expected `(`");
        const dwki_term *value = parse_infix(p, 0);
        expect(p, ",", "expected an operator or `,`");
        return dwki_formula_binary(formula, DWK_OP_shra, value, parse_parenthesised(p));
    }
    size_t start = p->position;
    if (accept(p, "cfa")) {
        if (p->may_use_cfa)
            return dwki_formula_leaf(formula, DWKI_TERM_CFA, 0);
        p->position = start;
        return fail(p, "the CFA cannot be defined by itself");
    }
    if (peek(p, 0) == 'u' && dwki_is_digit(peek(p, 1)))
        return parse_sized_read(p);
    uint32_t number = parse_register(p, "expected a number, a register, `[` or `(`");
    return dwki_formula_leaf(formula, DWKI_TERM_REGISTER, number);
}

static const dwki_term *parse_operand(parser *p)
{
    dwki_formula *formula = p->formula;
    if (p->depth == DWKI_FORMULA_MAX_TERMS)
        return fail(p, "the formula nests more than 128 deep");
    p->depth++;
    const dwki_term *term;
    if (accept(p, "+"))
        term = parse_operand(p);
    else if (accept(p, "-"))
        term = dwki_formula_unary(formula, DWK_OP_neg, 0, parse_operand(p));
    else if (accept(p, "~"))
        term = dwki_formula_unary(formula, DWK_OP_not, 0, parse_operand(p));
    else if (accept(p, "["))
        term = dwki_formula_unary(formula, DWK_OP_deref, 0, parse_bracketed(p));
    else if (accept(p, "("))
        term = parse_parenthesised(p);
    else if (dwki_is_digit(peek(p, 0)))
        term =
            dwki_formula_leaf(formula, DWKI_TERM_NUMBER,
                              parse_number(p, dwki_address_mask(formula->encoding.address_size)));
    else
        term = parse_word(p);
    p->depth--;
    return checked(p, term);
}

static const dwki_operator *next_operator(parser *p)
{
    const dwki_operator *candidate;
    for (size_t i = 0; (candidate = dwki_operator_at(i)) != NULL; i++) {
        if (match(p, candidate->text) != 0)
            break;
    }
    return candidate;
}

static const dwki_term *parse_infix(parser *p, unsigned least_binding)
{
    const dwki_term *left = parse_operand(p);
    const dwki_operator *infix;
    while ((infix = next_operator(p)) != NULL && infix->binding >= least_binding) {
        (void)accept(p, infix->text);
        const dwki_term *right = parse_infix(p, infix->binding + 1U);
        left = checked(p, dwki_formula_binary(p->formula, infix->opcode, left, right));
    }
    return left;
}

static const dwki_term *parse_cfa_rule(parser *p, dwk_cfi_insn *insn)
{
    insn->opcode = accept(p, "register") ? DWK_CFA_def_cfa_register
                   : accept(p, "offset") ? DWK_CFA_def_cfa_offset
                                         : DWK_CFA_def_cfa_expression;
    expect(p, "=", "expected `=`");
    if (insn->opcode == DWK_CFA_def_cfa_expression)
        return parse_infix(p, 0);
    if (insn->opcode == DWK_CFA_def_cfa_register) {
        insn->reg = parse_register(p, "expected a register");
    } else {
        bool negative = accept(p, "-");
        skip_spaces(p);
        int64_t distance = (int64_t)parse_number(p, INT64_MAX);
        insn->displacement = negative ? -distance : distance;
    }
    return NULL;
}

static const dwki_term *parse_register_rule(parser *p, dwk_cfi_insn *insn)
{
    insn->reg = parse_register(p, "expected `cfa` or a register");
    p->may_use_cfa = true;
    if (accept(p, "=")) {
        insn->opcode = DWK_CFA_val_expression;
        return parse_infix(p, 0);
    }
    if (accept(p, "saved")) {
        insn->opcode = DWK_CFA_expression;
        expect(p, "at", "expected `at`");
        expect(p, "[", "expected an address in brackets, as in `saved at [cfa - 16]`");
        return parse_bracketed(p);
    }
    if (accept(p, "undefined"))
        insn->opcode = DWK_CFA_undefined;
    else if (accept(p, "unchanged"))
        insn->opcode = DWK_CFA_same_value;
    else if (accept(p, "restored"))
        insn->opcode = DWK_CFA_restore_extended;
    else
        fail(p, "expected `=`, `saved at`, `undefined`, `unchanged` or `restored`");
    return NULL;
}

dwk_status dwki_formula_parse(dwki_formula *formula, const char *text, size_t size,
                              dwk_cfi_insn *insn, const dwki_term **value, dwk_error *error)
{
    parser p = {.formula = formula, .text = text, .size = size};
    *insn = (dwk_cfi_insn){0};
    *value = accept(&p, "cfa") ? parse_cfa_rule(&p, insn) : parse_register_rule(&p, insn);
    skip_spaces(&p);
    if (p.position < p.size)
        fail(&p, "unexpected text after the formula");
    return p.fault ? dwki_fail_at(error, DWK_E_MALFORMED, p.fault, p.position) : DWK_OK;
}
