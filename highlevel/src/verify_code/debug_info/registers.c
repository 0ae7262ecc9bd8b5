/* A variable's register must be able to hold it. Two facts are followed forwards, and each holds at
 * a step if it does on any path there: that the function has a value in a register, and that no
 * call has destroyed that since. Where a fact fails, it fails on every path that is seen. */
#include "verify_code/debug_info/audit.h"
#include "verify_code/debug_info/conventions.h"

enum {
    MAX_PASSES = 64
};

static bool is_call(const dwki_body_step *step)
{
    return step->flow == DWKI_CALL || step->flow == DWKI_HELPER_CALL;
}

static bool merge_into(dwki_body_step *step, uint64_t written, uint64_t intact)
{
    bool changes = !step->is_reached || (written & ~step->written) || (intact & ~step->intact);
    step->is_reached = true;
    step->written |= written;
    step->intact |= intact;
    return changes;
}

/* Gives whether a step that was already passed has changed. */
static bool follow_once(dwki_body *body, uint64_t results)
{
    bool changed = false;
    for (size_t i = 0; i < body->steps.count; i++) {
        dwki_body_step *step = &body->steps.items[i];
        if (!step->is_reached)
            continue;
        uint64_t written = step->written | step->writes, intact = step->intact | step->writes;
        if (is_call(step) && !step->is_plain_call) {
            written |= step->destroys;
            intact = UINT64_MAX;
        } else if (is_call(step) && step->may_not_return) {
            written |= body->ever_written;
            intact = UINT64_MAX;
        } else if (is_call(step)) {
            written |= results;
            intact = (intact & ~step->destroys) | results;
        }
        if (step->jump != DWKI_NO_INDEX)
            changed |=
                merge_into(&body->steps.items[step->jump], written, intact) && step->jump <= i;
        if (step->flow <= DWKI_BRANCH && i + 1 < body->steps.count &&
            step[1].address == step->address + step->size)
            merge_into(&step[1], written, intact);
    }
    return changed;
}

static uint64_t result_registers(const dwki_audit *a)
{
    const dwki_passing *passing = dwki_passing_for(a->program->machine->arch);
    return passing->results | (a->by_gcc ? 0 : passing->more_results);
}

static bool settle(dwki_audit *a)
{
    dwki_body *body = &a->body;
    for (size_t i = 0; i < body->steps.count; i++) {
        dwki_body_step *step = &body->steps.items[i];
        step->is_reached = false;
        step->written = step->intact = 0;
    }
    merge_into(dwki_body_step_over(body, body->entry), body->arguments, UINT64_MAX);
    bool has_all_entries = false;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        if (follow_once(body, result_registers(a)))
            continue;
        if (has_all_entries)
            return true;
        has_all_entries = true;
        for (size_t i = 0; i < body->steps.count; i++)
            if (!body->steps.items[i].is_reached && body->steps.items[i].flow != DWKI_PADDING)
                merge_into(&body->steps.items[i], body->ever_written, UINT64_MAX);
    }
    return false;
}

/* Outlined code and the like may leave a value in any register. */
static bool may_be_helper(const dwki_audit *a, const dwki_body_step *call)
{
    return call->flow == DWKI_HELPER_CALL ||
           (!call->ends_site && !a->body.is_unoptimised && !call->is_indirect &&
            !(call->has_target && dwki_audit_is_stub(a, call->target)));
}

void dwki_body_follow_registers(dwki_audit *a)
{
    dwki_body *body = &a->body;
    const dwki_machine *machine = a->program->machine;
    uint64_t scratch =
        ~(a->program->callee_saved | dwki_passing_for(machine->arch)->fixed |
          dwki_register_bit(machine->stack_pointer) | dwki_register_bit(machine->return_address));
    body->ever_written = body->arguments;
    for (size_t i = 0; i < body->steps.count; i++) {
        dwki_body_step *step = &body->steps.items[i];
        body->ever_written |= step->writes;
        if (!is_call(step))
            continue;
        step->destroys = may_be_helper(a, step) ? UINT64_MAX : scratch;
        body->ever_written |= step->is_plain_call ? result_registers(a) : step->destroys;
    }
    body->registers_followed = dwki_body_step_over(body, body->entry) && settle(a);
}

/* Callees are read only once a finding would rest on them. If code is entered in ways that are not
 * seen, what follows a call may be such code, so the callee must be seen to return. */
static void read_callees(dwki_audit *a)
{
    dwki_body *body = &a->body;
    body->callees_read = true;
    for (dwki_body_step *step = body->steps.items; step < body->steps.items + body->steps.count;
         step++) {
        if (!step->is_plain_call)
            continue;
        /* In an unlinked object, a direct call with no target may go to a function of its own. */
        bool is_unseen = step->has_target ? dwki_audit_is_stub(a, step->target) : step->is_indirect;
        dwki_callee_effects effects =
            step->has_target && !is_unseen
                ? dwki_audit_callee(a, step->target)
                : (dwki_callee_effects){is_unseen ? UINT64_MAX : 0, false};
        step->destroys &= effects.destroyed;
        step->may_not_return |= !effects.returns && (body->has_hidden_entries || !is_unseen);
    }
    body->registers_followed = settle(a);
}

typedef struct register_faults {
    const dwki_body_step *unwritten, *destroyed;
    bool is_ever_written;
} register_faults;

static register_faults find_faults(dwki_audit *a, uint64_t bit, dwk_range range)
{
    const dwki_body *body = &a->body;
    register_faults faults = {NULL, NULL, false};
    const dwki_body_step *step = body->steps.items + dwki_body_steps_before(body, range.begin);
    const dwki_body_step *end = body->steps.items + dwki_body_steps_before(body, range.end);
    if (!body->registers_followed || step >= end ||
        !dwki_audit_spend(a, (uint64_t)(end - step) / 64))
        return faults;
    for (; step < end && !faults.destroyed; step++) {
        if (!step->is_reached || step->flow == DWKI_PADDING || step->flow == DWKI_TRAP)
            continue;
        faults.is_ever_written |= (step->written & bit) != 0;
        if (!(step->written & bit) && !faults.unwritten)
            faults.unwritten = step;
        else if (step->written & ~step->intact & bit)
            faults.destroyed = step;
    }
    return faults;
}

bool dwki_audit_register(dwki_audit *a, const dwk_die *variable, unsigned reg,
                         const dwk_range *range)
{
    uint64_t bit = dwki_register_bit(reg);
    const dwk_range everywhere = {0, UINT64_MAX};
    register_faults faults = find_faults(a, bit, range ? *range : everywhere);
    if (!range)
        faults.destroyed = NULL;
    if (faults.destroyed && !a->body.callees_read) {
        read_callees(a);
        faults = find_faults(a, bit, *range);
    }
    const char *name = dwk_register_name(a->program->machine->arch, reg);
    if (faults.destroyed) {
        dwki_check check = a->by_gcc && !dwki_audit_is_scalar(a, variable)
                               ? DWKI_CHECK_CODE_AGGREGATE_STALE
                               : DWKI_CHECK_CODE_REGISTER_DESTROYED;
        DWKI_AUDIT_REPORT(a, check, variable, faults.destroyed->address,
                          "the location of %s uses %s, which a call has destroyed; a debugger "
                          "prints what the callee left there",
                          dwki_audit_name(a, variable), name);
    } else if (faults.unwritten && (range || !faults.is_ever_written)) {
        /* A local that is read with no value gets a scratch register from the entry on. Clang sinks
         * a copy to a callee-saved register, and leaves its location behind. */
        bool has_no_value = variable->tag == DWK_TAG_variable &&
                            !(a->program->callee_saved & bit) &&
                            (!range || range->begin == a->body.entry);
        bool is_early =
            faults.is_ever_written || has_no_value || (!a->by_gcc && (a->body.ever_written & bit));
        dwki_check check =
            is_early ? DWKI_CHECK_CODE_LOCATION_EARLY : DWKI_CHECK_CODE_REGISTER_UNWRITTEN;
        DWKI_AUDIT_REPORT(
            a, check, variable, faults.unwritten->address,
            "the location of %s uses %s, which %s and no argument came in; a debugger "
            "prints what the caller left there",
            dwki_audit_name(a, variable), name,
            a->body.ever_written & bit ? "nothing has written yet" : "the function never writes");
    }
    return !faults.destroyed && (!faults.unwritten || faults.is_ever_written);
}
