/* Checking escapes, each at its own boundary. One instruction may go on in the next escape. */
#include "checker.h"

typedef struct finding_places {
    checker *checker;
    const place *places;
} finding_places;

static void report_finding(void *user, const dwk_bytecode_finding *finding)
{
    const finding_places *where = user;
    checker_report(where->checker, where->places[finding->offset], finding->severity, finding->id,
                   finding->message);
}

void checker_apply(checker *c, const dwk_cfi_insn *insn, const place *places)
{
    if (insn->opcode == DWK_CFA_remember_state && c->knows_state && c->state.depth == 0)
        c->first_remembered = places[insn->offset];
    dwk_bytecode_reporter reporter = {report_finding, &(finding_places){c, places}};
    dwk_cfi_verify_insn(insn, &c->params, c->knows_state ? &c->state : NULL, reporter);
}

static dwk_bytes unfinished_bytes(const checker *c)
{
    return (dwk_bytes){c->escape.bytes + c->escape_finished, c->escape.count - c->escape_finished};
}

static void forget_escapes(checker *c)
{
    c->escape.count = c->escape_finished = 0;
    c->escape_is_symbolic = false;
}

void end_escapes(checker *c)
{
    if (c->escape_finished < c->escape.count) {
        /* The verifier says what is wrong with these bytes. */
        finding_places where = {c, c->escape.places + c->escape_finished};
        if (!c->escape_is_symbolic)
            dwk_cfi_verify(unfinished_bytes(c), &c->params, NULL,
                           (dwk_bytecode_reporter){report_finding, &where});
        c->knows_state = false;
    }
    forget_escapes(c);
}

static void check_instruction(checker *c, const dwk_cfi_insn *insn, const place *places)
{
    /* An empty expression's findings would point past the last byte. */
    dwk_cfi_insn located = *insn;
    if (insn->expression.size == 0)
        located.size = 0;
    checker_apply(c, &located, places);
    dwk_cfi_operand first = dwk_cfi_opcode_operand(insn->opcode, 0);
    if (first == DWK_CFI_OPERAND_DELTA || first == DWK_CFI_OPERAND_ADDRESS)
        checker_report(c, places[insn->offset], DWK_SEVERITY_WARNING, "asm-escape-advances",
                       "this byte advances the location unknown to the assembler, which moves "
                       "every later row");
}

/* Checks the instructions that are now whole, and keeps the last if it is not. */
static void check_finished(checker *c)
{
    const place *places = c->escape.places + c->escape_finished;
    dwk_cfi_iter iter = dwk_cfi_begin(unfinished_bytes(c), &c->params);
    dwk_cfi_insn insn;
    dwk_status status;
    while ((status = dwk_cfi_next(&iter, &insn, NULL)) == DWK_OK) {
        if (!c->escape_is_symbolic)
            check_instruction(c, &insn, places);
        c->escape_finished += (size_t)insn.size;
    }
    /* An unfinished instruction is read again for each escape that adds to it. */
    enum {
        LONGEST_UNFINISHED = 4096
    };
    bool is_too_long = status == DWK_E_TRUNCATED && unfinished_bytes(c).size > LONGEST_UNFINISHED;
    if (is_too_long && !c->escape_is_symbolic)
        checker_report(c, c->escape.places[c->escape_finished], DWK_SEVERITY_ERROR, "asm-limit",
                       "the instruction is still unfinished after 4096 bytes");
    c->escape_is_symbolic |= is_too_long;
    if (status != DWK_E_TRUNCATED || is_too_long)
        end_escapes(c);
}

/* Adds the bytes, and returns the first of the worst operands. */
static operand read_escape(checker *c, const statement *in, const char *text)
{
    operand worst = {.kind = OPERAND_NUMBER};
    for (;; text = skip_spaces(text + 1)) {
        operand byte = read_escape_operand(in, &text, c->params.big_endian, &c->escape);
        if (byte.kind == OPERAND_OUT_OF_RANGE)
            checker_report(c, place_in(in, byte.at), DWK_SEVERITY_ERROR, "asm-byte-range",
                           byte.fault);
        if (byte.kind > worst.kind)
            worst = byte;
        if (*text != ',')
            break;
    }
    if (*text == '\0')
        return worst;
    if (*text == '\\')
        return (operand){OPERAND_SYMBOLIC, 0, text, "this needs a macro"};
    return (operand){OPERAND_MALFORMED, 0, text, "expected a comma"};
}

void check_escape(checker *c, const statement *in, const char *operands)
{
    c->escape_is_symbolic |= c->splitting_depth > 0;
    operand worst = read_escape(c, in, operands);
    place at = place_in(in, worst.at ? worst.at : operands);
    if (worst.kind == OPERAND_MALFORMED && c->macro_depth == 0)
        checker_report(c, at, DWK_SEVERITY_ERROR, "asm-syntax", worst.fault);
    else if (c->macro_depth > 0)
        checker_report(c, at, DWK_SEVERITY_NOTE, "asm-not-checked",
                       "escape not checked: it is part of a macro");
    else if (worst.kind == OPERAND_SYMBOLIC)
        checker_report(c, at, DWK_SEVERITY_NOTE, "asm-not-checked",
                       "escape not checked: it needs a symbol's value or a macro");
    else if (c->escape_is_symbolic)
        checker_report(c, at, DWK_SEVERITY_NOTE, "asm-not-checked",
                       "escape not checked: it may continue the one before");
    if (c->macro_depth > 0) {
        forget_escapes(c);
        return;
    }
    if (worst.kind != OPERAND_NUMBER) {
        c->escape_is_symbolic = true;
        c->knows_state = false;
    }
    check_finished(c);
}
