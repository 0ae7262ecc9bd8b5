/* A variable's stack slot must be in its function's frame and, in unoptimised code, its own. */
#include "verify_code/debug_info/audit.h"
#include "verify_code/debug_info/conventions.h"

enum {
    /* Even at -O0, GCC lets inner blocks' variables of this size share a slot, by their uses. */
    SHARED_SIZE = 32,
    MAX_COMPARED = 64, /* slots that each is compared with */
};

static bool slot_at(const dwki_audit *a, const dwki_body_step *step, unsigned reg, int64_t offset,
                    int64_t *from_cfa)
{
    const dwki_machine *machine = a->program->machine;
    if (offset != (int32_t)offset)
        offset = offset < 0 ? INT32_MIN : INT32_MAX;
    if (reg == DWKI_FRAME_BASE) {
        reg = a->body.base;
        offset += a->body.base_offset;
    }
    /* Once the stack is realigned, what counts from the stack pointer has no known place. */
    if (reg == machine->stack_pointer && a->body.lowest == INT64_MIN)
        return false;
    int32_t base = reg == machine->stack_pointer  ? step->stack_pointer
                   : reg == a->body.frame_pointer ? step->frame_pointer
                   : reg == DWKI_THE_CFA          ? 0
                                                  : DWKI_NO_OFFSET;
    *from_cfa = base + offset;
    return base != DWKI_NO_OFFSET;
}

bool dwki_audit_slot(dwki_audit *a, const dwk_die *variable, unsigned reg, int64_t offset,
                     const dwk_range *range)
{
    const dwki_body *body = &a->body;
    size_t first = range ? dwki_body_steps_before(body, range->begin) : body->settled_step;
    size_t end = range ? dwki_body_steps_before(body, range->end) : first + 1;
    bool is_local = body->is_unoptimised && variable->tag != DWK_TAG_formal_parameter;
    int64_t slot = 0,
            limit = is_local && body->argument_bytes != INT64_MAX ? 0 : body->argument_bytes;
    if (first >= end || !body->is_whole)
        return true;
    for (size_t i = first; i < end; i++)
        if (!dwki_audit_spend(a, 1) || !slot_at(a, &body->steps.items[i], reg, offset, &slot) ||
            (slot >= body->lowest && slot < limit))
            return true;
    /* An empty class has one byte, and is given no room as an argument. */
    if (dwki_audit_size(a, variable) <= !dwki_audit_is_scalar(a, variable))
        return true;
    /* Clang counts from where the prologue will leave the stack pointer, before it has. */
    int64_t settled;
    bool is_early = !a->by_gcc && body->settled_step != SIZE_MAX &&
                    slot_at(a, &body->steps.items[body->settled_step], reg, offset, &settled) &&
                    settled >= body->lowest && settled < limit;
    const dwki_passing *passing = dwki_passing_for(a->program->machine->arch);
    bool is_misplaced = a->by_gcc && range && slot < 0 && passing && passing->gcc_misplaces_slots;
    dwki_check check = is_early       ? DWKI_CHECK_CODE_LOCATION_EARLY
                       : is_misplaced ? DWKI_CHECK_CODE_SLOT_MISPLACED
                                      : DWKI_CHECK_CODE_SLOT_OUTSIDE_FRAME;
    DWKI_AUDIT_REPORT(a, check, variable, body->steps.items[first].address,
                      "%s is said to be at " DWKI_SIGNED " from the CFA, which is %s; a debugger "
                      "prints other memory",
                      dwki_audit_name(a, variable), slot,
                      slot < 0 ? "below all that the function uses" : "in its caller's frame");
    return is_early;
}

void dwki_audit_keep_slot(dwki_audit *a, const dwk_die *variable, unsigned reg, int64_t offset,
                          uint64_t scope)
{
    dwki_audited_slot slot = {*variable, .scope = scope, .scope_last = scope};
    uint64_t size = dwki_audit_size(a, variable);
    if (size == 0 || size > INT32_MAX || a->body.settled_step == SIZE_MAX ||
        !slot_at(a, &a->body.steps.items[a->body.settled_step], reg, offset, &slot.begin))
        return;
    slot.end = slot.begin + (int64_t)size;
    dwki_audit_ok(a, DWKI_PUSH(a->v->memory, &a->slots, NULL, slot));
}

static int compare_slots(const void *left, const void *right)
{
    int64_t first = ((const dwki_audited_slot *)left)->begin;
    int64_t second = ((const dwki_audited_slot *)right)->begin;
    return (first > second) - (first < second);
}

static bool is_named(dwki_audit *a, const dwki_audited_slot *slot)
{
    const char *name;
    return dwki_audit_ok(a, dwk_die_name(&slot->die, &name, NULL));
}

static bool live_together(const dwki_audit *a, const dwki_audited_slot *outer,
                          const dwki_audited_slot *inner)
{
    if (inner->scope < outer->scope || inner->scope > outer->scope_last)
        return false;
    return outer->scope == a->function.offset || outer->end - outer->begin < SHARED_SIZE ||
           inner->end - inner->begin < SHARED_SIZE;
}

static uint64_t settled_address(const dwki_audit *a)
{
    return a->body.steps.items[a->body.settled_step].address;
}

/* Slots that overlap each other. An unnamed variable among them is an anonymous union, or the
 * object of a structured binding, and the others are its parts. */
static void check_cluster(dwki_audit *a, const dwki_audited_slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_named(a, &slots[i]))
            return;
    for (size_t i = 1; i < count; i++) {
        const dwki_audited_slot *slot = &slots[i];
        for (const dwki_audited_slot *other = i > MAX_COMPARED ? slot - MAX_COMPARED : slots;
             other < slot; other++) {
            if (other->end <= slot->begin ||
                !(live_together(a, other, slot) || live_together(a, slot, other)))
                continue;
            DWKI_AUDIT_REPORT(a, DWKI_CHECK_CODE_SLOT_TAKEN, &slot->die, settled_address(a),
                              "%s and %s are both live, and share the byte at " DWKI_SIGNED
                              " from the CFA; a debugger prints one for the other",
                              dwki_audit_name(a, &slot->die), dwki_audit_name(a, &other->die),
                              slot->begin);
            return;
        }
    }
}

/* Unoptimised code stores each parameter that came in a register. */
static void check_against_stores(dwki_audit *a, const dwki_audited_slot *slot)
{
    const dwki_body *body = &a->body;
    const dwki_machine *machine = a->program->machine;
    bool is_stored = false, stores_any = false;
    if (!dwki_audit_spend(a, body->stores.count / 64))
        return;
    for (size_t i = 0; i < body->stores.count; i++) {
        dwki_frame_span span = body->stores.items[i];
        stores_any |= span.saved == DWKI_UNTRACKED;
        is_stored |= span.begin <= slot->begin && slot->begin < span.end;
        if (span.saved == DWKI_UNTRACKED || span.end <= slot->begin || span.begin >= slot->end)
            continue;
        DWKI_AUDIT_REPORT(
            a, DWKI_CHECK_CODE_SLOT_TAKEN, &slot->die, settled_address(a),
            "%s is said to be where the caller's %s is saved, at %d from the CFA; a "
            "debugger prints that",
            dwki_audit_name(a, &slot->die),
            dwk_register_name(machine->arch, dwki_register_column(machine, span.saved)),
            (int)span.begin);
        return;
    }
    if (!is_stored && stores_any && !body->has_unseen_stores && body->lowest != INT64_MIN &&
        slot->die.tag == DWK_TAG_formal_parameter && slot->begin < 0 &&
        dwki_audit_is_scalar(a, &slot->die))
        DWKI_AUDIT_REPORT(a, DWKI_CHECK_CODE_SLOT_UNWRITTEN, &slot->die, settled_address(a),
                          "the parameter %s is said to be at " DWKI_SIGNED " from the CFA, where "
                          "nothing is stored; a debugger prints stale memory",
                          dwki_audit_name(a, &slot->die), slot->begin);
}

void dwki_audit_slots(dwki_audit *a)
{
    dwki_audited_slot *slots = a->slots.items;
    size_t count = a->slots.count;
    if (!dwki_audit_ok(a,
                       dwki_sort(a->v->memory, slots, count, sizeof *slots, compare_slots, NULL)))
        return;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (int64_t reach = slots[first].end; end < count && slots[end].begin < reach; end++) {
            reach = slots[end].end > reach ? slots[end].end : reach;
            check_against_stores(a, &slots[end]);
        }
        if (end - first > 1)
            check_cluster(a, &slots[first], end - first);
    }
}
