#include <dwarf/highlevel/cfi_verify.h>

#include <dwki/text.h>

#include "targets.h"

/* Comparing every pair of slots is left out of rows with more rules than this. */
enum {
    MAX_COMPARED_SLOTS = 48
};

typedef struct checker {
    dwk_cfi_params params;
    dwk_cfi_state *state; /* NULL if there is none, or it is no longer known */
    dwk_bytecode_reporter reporter;
    size_t errors;
    dwki_text message;
    char buffer[160];
} checker;

static void begin_cfi_check(checker *c, const dwk_cfi_params *params, dwk_cfi_state *state,
                            dwk_bytecode_reporter reporter)
{
    c->params = dwk_cfi_params_resolve(params);
    c->state = state;
    c->reporter = reporter;
    c->errors = 0;
    c->message = dwki_fixed_text(c->buffer, sizeof c->buffer - 1);
}

/* Reports the message so far, followed by `tail`. */
static void report(checker *c, const char *id, dwk_severity severity, uint64_t offset,
                   const char *tail)
{
    dwki_put(&c->message, tail);
    c->buffer[c->message.used] = '\0';
    c->message.used = 0;
    c->errors += severity == DWK_SEVERITY_ERROR;
    dwk_bytecode_finding finding = {
        .id = id, .severity = severity, .offset = offset, .message = c->buffer};
    if (c->reporter.report)
        c->reporter.report(c->reporter.user, &finding);
}

static void put_opcode(checker *c, const dwk_cfi_insn *insn)
{
    dwki_put(&c->message, dwk_cfi_opcode_name(insn->opcode, c->params.arch));
}

static void put_checked_register(checker *c, uint32_t number)
{
    const char *name = dwk_register_name(c->params.arch, number);
    dwki_put(&c->message, name ? name : "register ");
    if (!name)
        dwki_put_unsigned(&c->message, number);
}

static bool knows_target(const checker *c)
{
    return c->params.arch != DWK_ARCH_UNKNOWN;
}

static void report_unknown_opcode(checker *c, const dwk_cfi_insn *insn)
{
    dwki_put_hex(&c->message, insn->opcode, 2);
    DWKI_PUT(&c->message, " is not a call frame instruction");
    bool known_target = knows_target(c);
    dwki_put(&c->message, known_target ? " of " : "");
    report(c, "cfi-unknown-opcode", DWK_SEVERITY_ERROR, insn->offset,
           known_target ? dwk_arch_name(c->params.arch) : "");
}

static void report_undecodable_insn(checker *c, const dwk_cfi_insn *insn, const dwk_error *error,
                                    const dwk_cfi_iter *iter)
{
    if (!dwk_cfi_opcode_name(insn->opcode, c->params.arch)) {
        report_unknown_opcode(c, insn);
        return;
    }
    put_opcode(c, insn);
    if (error->status != DWK_E_TRUNCATED) {
        report(c, "cfi-bad-operand", DWK_SEVERITY_ERROR, insn->offset,
               error->status == DWK_E_OVERFLOW ? " has an operand that is too large"
                                               : " has an address that cannot be read");
    } else if (error->flags & DWK_ERROR_HAS_VALUE) {
        dwk_reader rest = iter->reader_;
        dwk_reader_skip(&rest, 1);
        if (dwk_cfi_opcode_operand(insn->opcode, 0) == DWK_CFI_OPERAND_REGISTER)
            dwk_read_uleb128(&rest);
        dwk_read_uleb128(&rest);
        DWKI_PUT(&c->message, " gives its expression a length of ");
        dwki_put_unsigned(&c->message, error->value);
        DWKI_PUT(&c->message, ", but the bytes end after ");
        dwki_put_unsigned(&c->message, dwk_reader_left(&rest));
        report(c, "cfi-block-length", DWK_SEVERITY_ERROR, insn->offset, "");
    } else {
        report(c, "cfi-truncated", DWK_SEVERITY_ERROR, insn->offset,
               " is cut short by the end of the bytes");
    }
}

static void check_register(checker *c, const dwk_cfi_insn *insn, uint32_t number)
{
    if (dwk_register_exists(c->params.arch, number))
        return;
    dwki_put(&c->message, dwk_arch_name(c->params.arch));
    DWKI_PUT(&c->message, " has no ");
    put_checked_register(c, number);
    report(c, "cfi-unknown-register", DWK_SEVERITY_ERROR, insn->offset, "");
}

static void check_rule_expression(checker *c, const dwk_cfi_insn *insn)
{
    dwk_encoding encoding = {
        .version = 5, .address_size = c->params.address_size, .big_endian = c->params.big_endian};
    size_t size = insn->expression.size;
    dwk_expr_verify_options options = {
        .struct_size = sizeof options,
        .arch = c->params.arch,
        .purpose =
            insn->opcode == DWK_CFA_def_cfa_expression ? DWK_EXPR_CFA_RULE : DWK_EXPR_REGISTER_RULE,
        .base_offset = insn->offset + (insn->size > size ? insn->size - size : 0)};
    c->errors += dwk_expr_verify(insn->expression, encoding, &options, c->reporter);
}

static void check_in_state(checker *c, const dwk_cfi_insn *insn)
{
    bool sets_half = insn->opcode == DWK_CFA_def_cfa_register ||
                     insn->opcode == DWK_CFA_def_cfa_offset ||
                     insn->opcode == DWK_CFA_def_cfa_offset_sf;
    if (sets_half && c->state->row.cfa.kind == DWK_CFA_IS_EXPRESSION) {
        put_opcode(c, insn);
        report(c, "cfi-cfa-not-register", DWK_SEVERITY_WARNING, insn->offset,
               " follows a CFA expression, and readers disagree on what that means");
    }
    dwk_error error;
    dwk_status status = dwk_cfi_state_apply(c->state, insn, &error);
    if (status == DWK_E_LIMIT) {
        report(c, "cfi-too-complex", DWK_SEVERITY_NOTE, insn->offset, error.what);
        c->state = NULL;
    } else if (status != DWK_OK) {
        report(c, insn->opcode == DWK_CFA_set_loc ? "cfi-location" : "cfi-no-state",
               DWK_SEVERITY_ERROR, insn->offset, error.what);
    }
}

static void check_insn(checker *c, const dwk_cfi_insn *insn)
{
    dwk_cfi_operand operand;
    for (size_t i = 0; (operand = dwk_cfi_opcode_operand(insn->opcode, i)) != 0; i++) {
        if (operand == DWK_CFI_OPERAND_REGISTER)
            check_register(c, insn, insn->reg);
        else if (operand == DWK_CFI_OPERAND_SOURCE)
            check_register(c, insn, insn->source);
        else if (operand == DWK_CFI_OPERAND_EXPRESSION)
            check_rule_expression(c, insn);
    }
    if (c->state)
        check_in_state(c, insn);
}

/* Decodes the next instruction, and reports why if there is one and it cannot be. */
static dwk_status next_insn(checker *c, dwk_cfi_iter *iter, dwk_cfi_insn *insn)
{
    dwk_error error;
    dwk_status status = dwk_cfi_next(iter, insn, &error);
    if (status < 0)
        report_undecodable_insn(c, insn, &error, iter);
    return status;
}

size_t dwk_cfi_verify_insn(const dwk_cfi_insn *insn, const dwk_cfi_params *params,
                           dwk_cfi_state *state, dwk_bytecode_reporter reporter)
{
    checker c;
    begin_cfi_check(&c, params, state, reporter);
    if (dwk_cfi_opcode_name(insn->opcode, c.params.arch))
        check_insn(&c, insn);
    else
        report_unknown_opcode(&c, insn);
    return c.errors;
}

size_t dwk_cfi_verify(dwk_bytes bytes, const dwk_cfi_params *params, dwk_cfi_state *state,
                      dwk_bytecode_reporter reporter)
{
    checker c;
    begin_cfi_check(&c, params, state, reporter);
    dwk_cfi_iter iter = dwk_cfi_begin(bytes, params);
    dwk_cfi_insn insn;
    while (next_insn(&c, &iter, &insn) == DWK_OK)
        check_insn(&c, &insn);
    return c.errors;
}

static bool moves_location(const dwk_cfi_insn *insn)
{
    dwk_cfi_operand operand = dwk_cfi_opcode_operand(insn->opcode, 0);
    return operand == DWK_CFI_OPERAND_DELTA || operand == DWK_CFI_OPERAND_ADDRESS;
}

static void check_cie(checker *c, const dwk_cie *cie)
{
    dwk_cfi_iter iter = dwk_frame_instructions(cie, NULL);
    dwk_cfi_insn insn;
    while (next_insn(c, &iter, &insn) == DWK_OK) {
        if (moves_location(&insn) || insn.opcode == DWK_CFA_restore ||
            insn.opcode == DWK_CFA_restore_extended || insn.opcode == DWK_CFA_remember_state) {
            put_opcode(c, &insn);
            report(c, "cfi-not-in-cie", DWK_SEVERITY_WARNING, insn.offset,
                   " has no agreed meaning in a CIE");
        }
        check_insn(c, &insn);
    }
}

static bool is_field(const checker *c, uint32_t reg)
{
    const dwki_inspect_arch *arch = dwki_inspect_arch_of(c->params.arch);
    return reg - arch->first_field < arch->field_count;
}

/* Checks that each slot holds one register. False if one does not. */
static bool check_slots(checker *c, const dwk_cfi_row *row, uint64_t offset)
{
    if (row->rule_count > MAX_COMPARED_SLOTS)
        return true;
    const dwk_cfi_rule *end = row->rules + row->rule_count;
    for (const dwk_cfi_rule *a = row->rules; a < end; a++) {
        for (const dwk_cfi_rule *b = a + 1; b < end && a->kind == DWK_RULE_OFFSET; b++) {
            if (b->kind != DWK_RULE_OFFSET || a->offset != b->offset || is_field(c, a->reg))
                continue;
            put_checked_register(c, a->reg);
            DWKI_PUT(&c->message, " and ");
            put_checked_register(c, b->reg);
            DWKI_PUT(&c->message, " are both saved at CFA");
            dwki_put_displacement(&c->message, a->offset);
            report(c, "cfi-shared-slot", DWK_SEVERITY_WARNING, offset, "");
            return false;
        }
    }
    return true;
}

/* Checks the row that ends at the instruction at `offset`. False if it has a fault. */
static bool check_row(checker *c, const dwk_cie *cie, uint64_t offset, bool slots_changed)
{
    const dwk_cfi_row *row = &c->state->row;
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, cie->return_column);
    if (return_rule && return_rule->kind == DWK_RULE_UNDEFINED)
        return true; /* the outermost frame, which is never unwound */
    if (row->cfa.kind == DWK_CFA_IS_NONE &&
        !dwki_inspect_arch_of(c->params.arch)->cfa_is_optional) {
        if (row->rule_count == 0 && !knows_target(c))
            report(c, "cfi-no-rules", DWK_SEVERITY_WARNING, offset, "a row has no rules");
        else
            report(c, "cfi-no-cfa", DWK_SEVERITY_ERROR, offset, "a row has no rule for the CFA");
        return false;
    }
    const dwk_abi *abi = dwk_arch_abi(c->params.arch);
    if (!return_rule && abi->return_address_offset != 0 &&
        cie->return_column == abi->return_column) {
        report(c, "cfi-no-return-address", DWK_SEVERITY_ERROR, offset,
               "a row has no rule for the return address");
        return false;
    }
    return !slots_changed || check_slots(c, row, offset);
}

static void check_fde(checker *c, const dwk_cie *cie, const dwk_fde *fde)
{
    dwk_cfi_iter iter = dwk_frame_instructions(cie, fde);
    dwk_cfi_insn insn;
    dwk_status status;
    uint64_t end = fde->range.end, first_remembered = 0;
    bool rows_sound = true, slots_changed = true;
    while ((status = next_insn(c, &iter, &insn)) == DWK_OK) {
        uint64_t location = c->state ? c->state->row.range.begin : 0;
        if (insn.opcode == DWK_CFA_remember_state && c->state && c->state->depth == 0)
            first_remembered = insn.offset;
        check_insn(c, &insn);
        slots_changed |=
            dwk_cfi_opcode_operand(insn.opcode, 1) == DWK_CFI_OPERAND_FACTORED_DISPLACEMENT;
        if (!c->state || c->state->row.range.begin == location)
            continue;
        if (rows_sound && location < end)
            rows_sound = check_row(c, cie, insn.offset, slots_changed);
        slots_changed = false;
        if (location <= end && c->state->row.range.begin > end) {
            put_opcode(c, &insn);
            DWKI_PUT(&c->message, " goes past the FDE's end, by ");
            dwki_put_unsigned(&c->message, c->state->row.range.begin - end);
            report(c, "cfi-past-end", DWK_SEVERITY_WARNING, insn.offset, "");
        }
    }
    if (status != DWK_END || !c->state)
        return;
    if (rows_sound && c->state->row.range.begin < end)
        check_row(c, cie, fde->entry.offset, slots_changed);
    if (c->state->depth > 0)
        report(c, "cfi-state-left", DWK_SEVERITY_WARNING, first_remembered,
               "a remembered state is never restored");
}

size_t dwk_cfi_verify_record(const dwk_cie *cie, const dwk_fde *fde, dwk_cfi_rule *storage,
                             size_t capacity, dwk_bytecode_reporter reporter)
{
    checker c;
    dwk_cfi_state state;
    begin_cfi_check(&c, &cie->params, &state, reporter);
    if (!fde) {
        dwk_cfi_state_init(&state, &cie->params, storage, capacity);
        check_cie(&c, cie);
        return c.errors;
    }
    /* A fault of the CIE is the CIE's finding. */
    if (dwk_cfi_state_from_cie(&state, cie, storage, capacity, NULL) != DWK_OK)
        c.state = NULL;
    state.row.range.begin = fde->range.begin;
    check_fde(&c, cie, fde);
    return c.errors;
}
