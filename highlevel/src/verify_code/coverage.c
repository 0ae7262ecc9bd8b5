/* Says which code has no FDE, and which could not be compared with its rows. */
#include "verify_code/checks.h"
#include "verify_code/wording.h"

#include <string.h>

static bool is_startup_stub(const char *name)
{
    static const char *const stubs[] = {"_init",
                                        "_fini",
                                        "_start",
                                        "frame_dummy",
                                        "register_tm_clones",
                                        "deregister_tm_clones",
                                        "__do_global_ctors_aux",
                                        "__do_global_dtors_aux",
                                        "__do_init",
                                        "__do_fini",
                                        "call_gmon_start",
                                        "call_weak_fn"};
    for (size_t i = 0; i < DWKI_COUNT(stubs); i++)
        if (strcmp(name, stubs[i]) == 0)
            return true;
    return false;
}

/* Looks as far as the function's first exit or, if its size is known and it has no data, on. */
bool dwki_check_missing_fde(dwki_verifier *v, const dwki_code_function *f)
{
    const dwk_symbol *symbol = f->extent->symbol;
    uint64_t stack_pointer = dwki_register_bit(f->convention.machine->stack_pointer);
    const dwki_step *step = f->steps.items, *end = step + f->steps.count;
    for (; step < end && !(dwki_written_registers(&step->insn) & stack_pointer); step++)
        if (step->insn.flow > DWKI_BRANCH && (symbol->size == 0 || f->may_have_data))
            return false;
    if (step == end)
        return false;
    dwki_code_message message;
    dwki_text *text = dwki_message_begin(&message);
    dwki_put_symbol_name(text, symbol->name);
    DWKI_PUT(text, " moves the stack pointer at ");
    dwki_put_code_address(text, v->context, step->insn.address);
    DWKI_PUT(text, ", and has no FDE");
    dwki_message_report(
        v, is_startup_stub(symbol->name) ? DWKI_CHECK_CODE_STARTUP_STUB : DWKI_CHECK_CODE_NO_FDE,
        step->insn.address, &message);
    return true;
}

/* The first place that was not compared, and why. */
typedef struct first_gap {
    dwki_obstacle obstacle;
    uint64_t address;
} first_gap;

static void consider(first_gap *gap, dwki_obstacle obstacle, uint64_t address)
{
    if (!gap->obstacle || address < gap->address)
        *gap = (first_gap){obstacle, address};
}

/* Gives the number of traps that nothing reaches, which are padding. */
static uint64_t find_gap(const dwki_code_function *f, const dwki_verdict *verdict, first_gap *gap)
{
    if (f->has_undecoded)
        consider(gap, DWKI_UNKNOWN_INSTRUCTION, f->first_undecoded);
    if (verdict->first_trusted) {
        const dwki_code_rules *rules = &f->rules.items[verdict->first_trusted->rules];
        consider(gap,
                 rules->is_outermost                 ? DWKI_OUTERMOST_FRAME
                 : rules->cfa.base == DWKI_UNTRACKED ? DWKI_UNKNOWN_RULE
                                                     : DWKI_STACK_LOST,
                 verdict->first_trusted->insn.address);
    }
    uint64_t idle_traps = 0;
    const dwki_step *unreached = dwki_flow_first_unreached(f, &idle_traps);
    if (unreached)
        consider(gap, DWKI_UNREACHED, unreached->insn.address);
    return idle_traps;
}

uint64_t dwki_check_coverage(dwki_verifier *v, const dwki_code_function *f,
                             const dwki_verdict *verdict)
{
    uint64_t count = f->instruction_count;
    first_gap gap = {f->obstacle, f->range.begin};
    if (!f->obstacle && verdict->checked < count)
        count -= find_gap(f, verdict, &gap);
    dwki_check check =
        verdict->checked > 0 ? DWKI_CHECK_CODE_PARTLY_CHECKED : DWKI_CHECK_CODE_LEFT_OUT;
    if (!gap.obstacle || !dwki_verify_wants(v, check))
        return count;
    dwki_code_message message;
    dwki_text *text = dwki_message_begin(&message);
    dwki_put_code_location(text, v->context, gap.address);
    if (verdict->checked > 0) {
        DWKI_PUT(text, ": the function is not checked at ");
        dwki_put_unsigned(text, count - verdict->checked);
        DWKI_PUT(text, " of its ");
        dwki_put_unsigned(text, count);
        DWKI_PUT(text, " instructions, the first of them here: ");
    } else {
        DWKI_PUT(text, ": the function is left out: ");
    }
    dwki_put(text, dwki_obstacle_text(gap.obstacle));
    dwki_message_report(v, check, gap.address, &message);
    return count;
}
