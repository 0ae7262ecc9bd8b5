/* Puts a mismatch into words: what the table says, what it should say, and how to say it. */
#include "verify_code/checks.h"
#include "verify_code/wording.h"

dwki_check dwki_mismatch_check(const dwki_machine *machine, const dwki_mismatch *mismatch)
{
    if (mismatch->reg == DWKI_THE_CFA)
        return DWKI_CHECK_CODE_CFA;
    if (mismatch->reg == machine->return_address)
        return DWKI_CHECK_CODE_RETURN_ADDRESS;
    return mismatch->said.kind == DWKI_NO_RULE ? DWKI_CHECK_CODE_UNSAVED_REGISTER
                                               : DWKI_CHECK_CODE_SAVED_REGISTER;
}

/* For a mismatch with no right rule. */
static const char *contradiction(const dwki_mismatch *mismatch)
{
    if (mismatch->reg != DWKI_THE_CFA)
        return mismatch->said.kind == DWKI_NO_RULE ? ", but it has been overwritten"
                                                   : ", but it is not there";
    return mismatch->said.formula.loads
               ? ", but no stack pointer is kept there"
               : ", but that register is no longer a fixed distance from the CFA";
}

void dwki_put_mismatch(dwki_text *text, const dwki_machine *machine, const dwki_mismatch *mismatch)
{
    DWKI_PUT(text, "the table says ");
    if (mismatch->reg != DWKI_THE_CFA) {
        dwki_put_code_register(text, machine, mismatch->reg);
        DWKI_PUT(text, " is ");
    }
    dwki_put_code_rule(text, machine, mismatch->reg, mismatch->said);
    if (mismatch->released)
        DWKI_PUT(text, ", below the stack pointer");
    if (mismatch->actual.kind == DWKI_ELSEWHERE) {
        dwki_put(text, contradiction(mismatch));
    } else {
        DWKI_PUT(text, ", and should say ");
        dwki_put_code_rule(text, machine, mismatch->reg, mismatch->actual);
    }
}

void dwki_report_mismatch(dwki_verifier *v, const dwki_machine *machine, dwki_check check,
                          const dwki_mismatch *mismatch)
{
    if (!dwki_verify_wants(v, check))
        return;
    dwki_code_message message;
    dwki_text *text = dwki_message_begin(&message);
    dwki_put_code_location(text, v->context, mismatch->address);
    DWKI_PUT(text, ": ");
    dwki_put_mismatch(text, machine, mismatch);
    if (mismatch->is_foreign) {
        DWKI_PUT(text, " after the jump from ");
        dwki_put_code_location(text, v->context, mismatch->jump);
    }
    if (check == DWKI_CHECK_CODE_PRIVATE_CONVENTION) {
        DWKI_PUT(text, "; its callers expect that");
    } else if (mismatch->actual.kind != DWKI_ELSEWHERE) {
        DWKI_PUT(text, "; write `");
        dwki_put_directive(text, machine, mismatch->reg, mismatch->actual);
        DWKI_PUT(text, "` before this instruction");
    }
    dwki_message_report(v, check, mismatch->address, &message);
}
