/* Compares a table that holds only at calls, as ARM's does, with the code at those. Its one row
 * says nothing of other places, so the function is followed with no help from it. */
#include "verify_code/checks.h"
#include "verify_code/wording.h"

typedef struct call_comparison {
    const dwki_code_function *f;
    dwki_code_rules rules;
    uint64_t needless; /* registers that need no rule */
    uint64_t compared; /* calls */
    bool has_mismatch;
    bool is_unbalanced;
    dwki_mismatch first;
} call_comparison;

static void keep_first(call_comparison *c, dwki_mismatch mismatch)
{
    if (!c->has_mismatch)
        c->first = mismatch;
    c->has_mismatch = true;
}

static void compare_call(call_comparison *c, const dwki_visit *at)
{
    const dwki_machine *machine = c->f->convention.machine;
    const dwki_code_formula cfa = c->rules.cfa;
    uint64_t address = at->step->insn.address;
    unsigned kind = at->before->registers[cfa.base].kind;
    if (kind != DWKI_STACK && kind != DWKI_CALLERS)
        return;
    c->compared++;
    if (dwki_cfa_is_contradicted(at->before, cfa))
        keep_first(c,
                   dwki_cfa_mismatch(address, cfa, dwki_state_find_cfa(at->before, machine, cfa)));

    dwki_state state;
    dwki_state_copy(&state, at->before, machine);
    state.registers[machine->return_address] = dwki_value_of(DWKI_OTHER, 0);
    for (uint64_t bits = c->f->convention.preserved; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        dwki_mismatch mismatch = {address, .said = c->rules.places[reg], .reg = (uint8_t)reg};
        if (!dwki_place_is_contradicted(&state, machine, reg, mismatch.said, &mismatch.released))
            continue;
        mismatch.actual = dwki_state_find_place(&state, machine, reg);
        if (mismatch.said.kind != DWKI_NO_RULE || mismatch.actual.kind != DWKI_ELSEWHERE ||
            !(c->needless & dwki_register_bit(reg)))
            keep_first(c, mismatch);
    }
}

static void visit(void *user, const dwki_visit *at)
{
    call_comparison *c = user;
    dwki_code_formula entry = dwki_entry_cfa(c->f->convention.machine);
    if (at->step->insn.flow == DWKI_CALL)
        compare_call(c, at);
    else if (at->step->insn.flow == DWKI_RETURN)
        c->is_unbalanced |= at->after->registers[entry.base].kind == DWKI_STACK &&
                            !dwki_cfa_is_proven(at->after, entry);
}

/* False unless there is a row, with a CFA that is a register plus an offset. */
static bool read_row(const dwki_code_function *f, dwki_code_rules *rules)
{
    const dwk_unwind_entry *entry = f->extent->call_entry;
    dwk_unwind_rows rows;
    const dwk_cfi_row *row;
    if ((entry->flags & DWK_UNWIND_ENTRY_SIGNAL_FRAME) ||
        dwk_unwind_rows_begin(&rows, entry, f->storage, DWKI_CODE_RULE_LIMIT, NULL) != DWK_OK ||
        dwk_unwind_rows_next(&rows, &row, NULL) != DWK_OK)
        return false;
    dwki_rules_from_row(rules, f->convention.machine, entry, row, f->range.begin);
    return rules->cfa.base != DWKI_UNTRACKED && rules->expressions == 0;
}

/* If it is not clear in which frame the cases of a jump table start, they are left out. */
static dwk_status settle(dwki_code_function *f)
{
    dwki_guesses guesses;
    DWKI_TRY(dwki_flow_settle_unaided(f, &guesses, NULL));
    if (!guesses.may_have_frame && !guesses.may_lack_frame)
        return DWK_OK;
    f->may_have_data = true;
    dwk_status status = dwki_flow_settle_unaided(f, &guesses, NULL);
    f->may_have_data = false;
    return status;
}

static void report(dwki_verifier *v, const dwki_code_function *f, const dwki_mismatch *mismatch)
{
    dwki_code_message message;
    dwki_text *text = dwki_message_begin(&message);
    dwki_put_code_location(text, v->context, mismatch->address);
    DWKI_PUT(text, ": at this call ");
    dwki_put_mismatch(text, f->convention.machine, mismatch);
    DWKI_PUT(text, "; an exception or a backtrace that passes here goes wrong");
    dwki_message_report_in(v, DWKI_CHECK_CODE_EXIDX, f->extent->call_entry, mismatch->address,
                           &message);
}

dwk_status dwki_check_calls(dwki_verifier *v, dwki_code_function *f, uint64_t *compared)
{
    const dwk_symbol *symbol = f->extent->symbol;
    call_comparison c = {.f = f};
    *compared = 0;
    if (!f->extent->call_entry || f->obstacle || !read_row(f, &c.rules) ||
        (symbol && (dwki_is_cold_part(symbol) || dwki_is_outlined(symbol))))
        return DWK_OK;
    dwki_convention convention = f->convention;
    DWKI_TRY(settle(f));
    if (!f->obstacle) {
        c.needless = dwki_function_may_save_nothing(f)
                         ? ~dwki_register_bit(convention.machine->return_address)
                         : 0;
        dwki_flow_walk(f, visit, &c);
    }
    f->convention = convention;
    /* A stack that does not add up was moved by a callee, as the profiling hook moves it. */
    if (c.is_unbalanced)
        return DWK_OK;
    *compared = c.compared;
    if (c.has_mismatch)
        report(v, f, &c.first);
    return DWK_OK;
}
