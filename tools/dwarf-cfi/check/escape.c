/* Checking escapes, each at its own boundary. One instruction may go on in the next escape. */
#include "checker.h"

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
        if (!c->escape_is_symbolic)
            report_undecodable(c, unfinished_bytes(c), c->escape.places + c->escape_finished);
        allow_for(c, HIDES_STACK);
    }
    forget_escapes(c);
}

void suspend_escapes(checker *c)
{
    if (c->escape.count > 0 && !c->escape_is_symbolic) {
        checker_note_gap(c, GAP_SYMBOLIC, c->escape.places[c->escape_finished],
                         "escape not checked: a macro or conditional may end it");
        c->escapes_checked--;
        c->escape_is_symbolic = true;
    }
}

static void check_instruction(checker *c, const dwk_cfi_insn *insn, const place *places)
{
    /* An empty expression's findings would point past the last byte. */
    dwk_cfi_insn located = *insn;
    if (insn->expression.size == 0)
        located.size = 0;
    apply_instruction(c, &located, places);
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

bool check_escape(checker *c, const statement *in, const char *operands)
{
    c->escape_is_symbolic |= c->splitting_depth > 0;
    bool starts_instruction = c->escape.count == 0;
    operand worst = read_escape(c, in, operands);
    place at = place_in(in, worst.at ? worst.at : operands);
    if (c->macro_depth > 0) {
        checker_note_gap(c, GAP_IN_MACRO, at, "escape not checked: it is part of a macro");
        forget_escapes(c);
        return false;
    }
    bool is_gap = worst.kind == OPERAND_SYMBOLIC ||
                  (c->escape_is_symbolic && worst.kind != OPERAND_MALFORMED);
    if (worst.kind == OPERAND_MALFORMED)
        checker_report(c, at, DWK_SEVERITY_ERROR, "asm-syntax", worst.fault);
    else if (is_gap)
        checker_note_gap(c, GAP_SYMBOLIC, at,
                         worst.kind == OPERAND_SYMBOLIC
                             ? "escape not checked: it needs a symbol's value or a macro"
                             : "escape not checked: it may continue the one before");
    if (worst.kind != OPERAND_NUMBER || c->escape_is_symbolic) {
        /* An instruction with operands neither remembers nor restores. */
        bool has_operands = starts_instruction && worst.at != operands &&
                            dwk_cfi_opcode_operand(c->escape.bytes[0], 0) != DWK_CFI_OPERAND_NONE;
        allow_for(c, has_operands ? HIDES_RULES : HIDES_STACK);
        c->escape_is_symbolic = true;
    }
    check_finished(c);
    return !is_gap;
}
