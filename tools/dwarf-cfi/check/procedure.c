/* Procedures: where they open and close, and the rows that their directives build. */
#include <dwarf/lowlevel/constants.h>

#include <stdlib.h>
#include <string.h>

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

static void report_row_finding(void *user, const dwk_bytecode_finding *finding)
{
    checker *c = user;
    c->current->has_faulty_row = true;
    checker_report(c, c->current->last_rule, finding->severity, finding->id, finding->message);
}

/* `return_address` is the rule that it gets where a call pushes it, or 0 for no rules at all. */
static void reset_rules(const checker *c, procedure *p, uint32_t return_address)
{
    const dwk_abi *abi = dwk_arch_abi(c->params.arch);
    dwk_cfi_insn cfa = {.opcode = DWK_CFA_def_cfa,
                        .reg = abi->stack_pointer,
                        .displacement = abi->initial_cfa_offset};
    dwk_cfi_insn rule = {.opcode = return_address,
                         .reg = abi->return_column,
                         .displacement = abi->return_address_offset};
    dwk_cfi_state_init(&p->state, &c->params, p->storage, sizeof p->storage / sizeof p->storage[0]);
    if (return_address != 0)
        (void)dwk_cfi_state_apply(&p->state, &cfa, NULL);
    if (return_address != 0 && abi->return_address_offset != 0)
        (void)dwk_cfi_state_apply(&p->state, &rule, NULL);
    (void)dwk_cfi_state_mark_initial(&p->state, NULL);
    p->offset = (cfa_offset){true, return_address != 0 ? abi->initial_cfa_offset : 0};
}

void forget_rules(const checker *c, procedure *p)
{
    reset_rules(c, p, DWK_CFA_same_value);
    p->offset.is_known = p->awaits_initial_row = p->row_is_new = false;
    p->is_partial = true;
}

/* The index of the current section's procedure, or `open_count`. */
static size_t find_open(const checker *c)
{
    size_t index = 0;
    while (index < c->open_count && c->open[index]->section != c->section.current)
        index++;
    return index;
}

static void close_at(checker *c, size_t index, size_t last_line)
{
    procedure *p = c->open[index];
    for (size_t i = p->first_finding; i < c->reported_count; i++) {
        reported_finding *r = &c->reported[i];
        if (!r->file)
            *r = (reported_finding){r->id, r->is_error, p->start.file, p->start.line, last_line};
    }
    memmove((void *)&c->open[index], (void *)&c->open[index + 1],
            (--c->open_count - index) * sizeof(procedure *));
    c->current = NULL;
    c->changes++;
    free(p);
}

static void report_unclosed(checker *c, const procedure *p)
{
    if (!p->may_be_closed)
        checker_report(c, p->start, DWK_SEVERITY_ERROR, "asm-procedure",
                       ".cfi_startproc has no .cfi_endproc");
}

static procedure *open_procedure(checker *c, place at)
{
    if (c->open_count == MAX_OPEN_PROCEDURES) {
        if (!c->open[0]->may_be_closed)
            checker_report(c, at, DWK_SEVERITY_ERROR, "asm-limit",
                           "more than 64 procedures are open, in as many sections");
        close_at(c, 0, at.line);
    }
    procedure *p = tool_must_have(malloc(sizeof *p));
    memset(p, 0, offsetof(procedure, storage));
    p->serial = ++c->serials;
    p->last_change = ++c->changes;
    p->section = c->section.current;
    p->start = p->last_rule = at;
    p->return_column = dwk_arch_abi(c->params.arch)->return_column;
    p->first_finding = c->reported_count;
    c->current = c->open[c->open_count++] = p;
    return p;
}

void start_procedure(checker *c, place at, bool is_simple)
{
    size_t index = find_open(c);
    if (index < c->open_count) {
        if (!c->open[index]->may_be_absent)
            report_unclosed(c, c->open[index]);
        close_at(c, index, at.line);
    }
    procedure *p = open_procedure(c, at);
    reset_rules(c, p, is_simple ? 0 : DWK_CFA_offset_extended_sf);
    p->stack = STACK_CERTAIN;
    p->awaits_initial_row = p->row_is_new = is_simple;
    c->procedures_seen++;
}

void enter_procedure(checker *c, place at)
{
    size_t index = find_open(c);
    /* The GNU assembler keeps a procedure for each subsection, while LLVM takes the latest. */
    if (index == c->open_count && index > 0 &&
        (c->is_for_apple || c->section_is_unsure || c->has_object))
        index--;
    if (index < c->open_count) {
        c->current = c->open[index];
        c->current->last_change = ++c->changes;
        return;
    }
    if (!c->may_be_open)
        checker_report(c, at, DWK_SEVERITY_ERROR, "asm-procedure",
                       c->open_count > 0 ? "the open procedure is in another section"
                                         : "no .cfi_startproc comes before this directive");
    procedure *p = open_procedure(c, at);
    p->is_implied = p->may_be_closed = true;
    forget_rules(c, p);
}

void end_procedure(checker *c, place at)
{
    procedure *p = c->current;
    if (p->stack == STACK_CERTAIN && p->depth > 0)
        checker_report(c, p->first_remembered, DWK_SEVERITY_WARNING, "cfi-state-left",
                       "a remembered state is never restored");
    size_t index = 0;
    while (c->open[index] != p)
        index++;
    close_at(c, index, at.line);
    c->may_be_open &= c->section_is_unsure;
}

void end_all_procedures(checker *c)
{
    while (c->open_count > 0) {
        report_unclosed(c, c->open[0]);
        close_at(c, 0, SIZE_MAX);
    }
}

static void remember(procedure *p, place at)
{
    if (p->depth == 0)
        p->first_remembered = at;
    if (p->depth < MAX_REMEMBERED_OFFSETS)
        p->remembered_offsets[p->depth] = p->offset;
    p->depth++;
}

void report_likely_no_state(checker *c, place at)
{
    if (!c->has_object)
        checker_report(c, at, DWK_SEVERITY_WARNING, "cfi-no-state",
                       "DW_CFA_restore_state has no state to restore, unless a macro that was not "
                       "seen remembers one");
}

/* Returns whether the library is to see the instruction: it then restores, or reports. */
static bool restore(checker *c, procedure *p, place at)
{
    if (p->depth == 0 && p->stack == STACK_CERTAIN)
        return true;
    if (p->depth == 0 && p->stack == STACK_LIKELY)
        report_likely_no_state(c, at);
    p->depth -= p->depth > 0;
    if (p->state.depth == 0) {
        forget_rules(c, p);
        return false;
    }
    p->offset =
        p->depth < MAX_REMEMBERED_OFFSETS ? p->remembered_offsets[p->depth] : (cfa_offset){0};
    return true;
}

void apply_instruction(checker *c, const dwk_cfi_insn *insn, const place *places)
{
    procedure *p = c->current;
    place at = places[insn->offset];
    if (insn->opcode == DWK_CFA_remember_state)
        remember(p, at);
    c->may_have_remembered |= p->depth > 0;
    if (insn->opcode == DWK_CFA_restore_state && !restore(c, p, at))
        return;
    dwk_bytecode_reporter reporter = {report_finding, &(finding_places){c, places}};
    size_t depth = p->state.depth;
    dwk_cfi_verify_insn(insn, &c->params, &p->state, reporter);
    if (insn->opcode == DWK_CFA_remember_state && p->state.depth == depth)
        forget_rules(c, p); /* the storage is full */
    /* A shared slot is the fault of a rule that saves, whatever else comes before the code. */
    if (!p->row_is_new ||
        dwk_cfi_opcode_operand(insn->opcode, 1) == DWK_CFI_OPERAND_FACTORED_DISPLACEMENT)
        p->last_rule = at;
    p->row_is_new = true;
}

void report_undecodable(checker *c, dwk_bytes bytes, const place *places)
{
    dwk_bytecode_reporter reporter = {report_finding, &(finding_places){c, places}};
    dwk_cfi_verify(bytes, &c->params, NULL, reporter);
}

void meet_code(checker *c)
{
    size_t index = find_open(c);
    if (index == c->open_count || !c->open[index]->row_is_new)
        return;
    procedure *p = c->current = c->open[index];
    /* The GNU assembler moves the rules that come before any code into the CIE. */
    if (p->awaits_initial_row && p->state.depth == 0)
        (void)dwk_cfi_state_mark_initial(&p->state, NULL);
    p->awaits_initial_row = p->row_is_new = false;
    if (p->has_faulty_row)
        return;
    /* The verifier checks rows in records, so this one becomes the only row of an FDE. */
    static dwk_cfi_rule storage[sizeof p->storage / sizeof p->storage[0]];
    dwk_cie cie = {.return_column = p->return_column,
                   .params = dwk_cfi_params_resolve(&c->params),
                   .initial_row = &p->state.row};
    dwk_fde fde = {.range = {0, 1}};
    dwk_cfi_verify_record(&cie, &fde, storage, sizeof storage / sizeof storage[0],
                          (dwk_bytecode_reporter){report_row_finding, c});
}

void allow_for(checker *c, unsigned hides)
{
    bool moves_bounds = hides & (HIDES_PROCEDURE | HIDES_SECTION | HIDES_UNREAD);
    c->changes++;
    c->may_be_open |= moves_bounds;
    c->may_have_remembered |= (hides & HIDES_STACK) != 0;
    c->section_is_unsure |= (hides & (HIDES_SECTION | HIDES_UNREAD)) != 0;
    for (size_t i = 0; i < c->open_count; i++) {
        procedure *p = c->open[i];
        p->last_change = c->changes;
        p->may_be_closed |= moves_bounds;
        if (hides != HIDES_SECTION)
            forget_rules(c, p);
        if (hides & (HIDES_STACK | HIDES_PROCEDURE))
            p->stack = STACK_UNKNOWN;
        else if ((hides & HIDES_UNREAD) && p->stack == STACK_CERTAIN)
            p->stack = STACK_LIKELY;
    }
}
