/* Decodes the parts of a function's DIE, and measures its frame. */
#include "code/flow.h"
#include "verify_code/debug_info/audit.h"

enum {
    MAX_PARTS = 64
};

bool dwki_audit_decode(dwki_audit *a, const dwki_code_extent *extent)
{
    dwki_code_function *f = a->decoded;
    if (!dwki_audit_spend(a, 1) || !dwki_audit_ok(a, dwki_function_decode(f, extent, NULL)) ||
        !dwki_audit_spend(a, f->instruction_count) || f->obstacle)
        return false;
    dwki_audit_decoded_rows(a);
    return true;
}

static int32_t offset_from_cfa(dwki_value value)
{
    return value.kind == DWKI_STACK && value.scale == 0 ? value.number : DWKI_NO_OFFSET;
}

static void keep_span(dwki_audit *a, int32_t begin, unsigned size, unsigned saved)
{
    if (begin <= INT32_MAX - UINT8_MAX)
        dwki_audit_ok(a,
                      DWKI_PUSH(a->v->memory, &a->body.stores, NULL,
                                (dwki_frame_span){begin, begin + (int32_t)size, (uint8_t)saved}));
}

static void keep_stores(dwki_audit *a, const dwki_visit *at)
{
    const dwki_instruction *insn = &at->step->insn;
    for (const dwki_effect *e = insn->effects; e < insn->effects + insn->effect_count; e++) {
        if (e->kind != DWKI_STORE && e->kind != DWKI_STORE_LIST)
            continue;
        dwki_value address = dwki_state_address(at->before, e->sum);
        unsigned count = e->kind == DWKI_STORE ? 1 : (unsigned)__builtin_popcountll(insn->list);
        if (offset_from_cfa(address) != DWKI_NO_OFFSET)
            keep_span(a, address.number, count * e->size, DWKI_UNTRACKED);
        else
            a->body.has_unseen_stores |= address.kind == DWKI_UNKNOWN;
    }
}

static void keep_state(void *audit, const dwki_visit *at)
{
    dwki_audit *a = audit;
    const dwki_machine *machine = a->program->machine;
    size_t from_end = a->decoded->steps.count - (size_t)(at->step - a->decoded->steps.items);
    dwki_body_step *step = &a->body.steps.items[a->body.steps.count - from_end];
    step->is_reached = true;
    step->stack_pointer = offset_from_cfa(at->before->registers[machine->stack_pointer]);
    step->frame_pointer = offset_from_cfa(at->before->registers[a->body.frame_pointer]);
    if (a->may_be_unoptimised)
        keep_stores(a, at);
}

static void keep_saved_slots(dwki_audit *a)
{
    const dwki_machine *machine = a->program->machine;
    const dwki_code_function *f = a->decoded;
    for (unsigned reg = 0; reg < machine->register_count; reg++) {
        for (size_t i = 0; i < f->rules.count; i++) {
            dwki_saved_place place = f->rules.items[i].places[reg];
            if (place.kind == DWKI_IN_SLOT && (f->convention.preserved & dwki_register_bit(reg)) &&
                dwki_same_formula(place.formula,
                                  dwki_formula_at(DWKI_THE_CFA, place.formula.offset))) {
                keep_span(a, place.formula.offset, machine->word_size, reg);
                break;
            }
        }
    }
}

static bool add_part(dwki_audit *a, const dwki_code_extent *extent)
{
    dwki_body *body = &a->body;
    dwki_code_function *f = a->decoded;
    if (!dwki_audit_decode(a, extent) || !dwki_boundaries_are_sure(f) ||
        body->steps.count + f->steps.count > DWKI_FUNCTION_INSTRUCTION_LIMIT ||
        !dwki_audit_ok(a, DWKI_RESERVE(a->v->memory, &body->steps, f->steps.count, NULL)))
        return false;
    body->is_whole &= !f->has_undecoded;
    body->has_hidden_entries |= !extent->entry || extent->has_landing_pads;
    for (size_t i = 0; i < f->steps.count; i++) {
        const dwki_instruction *insn = &f->steps.items[i].insn;
        body->steps.items[body->steps.count++] =
            (dwki_body_step){.address = insn->address,
                             .target = insn->target,
                             .writes = dwki_written_registers(insn),
                             .stack_pointer = DWKI_NO_OFFSET,
                             .frame_pointer = DWKI_NO_OFFSET,
                             .jump = DWKI_NO_INDEX,
                             .seams = insn->seams,
                             .size = insn->size,
                             .flow = insn->flow,
                             .has_target = insn->has_target,
                             .is_indirect = insn->is_indirect,
                             .is_conditional = insn->condition != 0};
    }
    if (!dwki_audit_ok(a, dwki_function_read_rules(f, NULL)) ||
        !dwki_audit_ok(a, dwki_flow_settle(f, NULL)))
        return false;
    body->is_whole &= f->obstacle != DWKI_CALLS_ITS_BODY;
    if (!f->obstacle)
        dwki_flow_walk(f, keep_state, a);
    if (!f->obstacle && a->may_be_unoptimised)
        keep_saved_slots(a);
    return true;
}

static void link_jumps(dwki_body *body)
{
    for (dwki_body_step *step = body->steps.items; step < body->steps.items + body->steps.count;
         step++) {
        if (step->flow != DWKI_JUMP && step->flow != DWKI_BRANCH)
            continue;
        const dwki_body_step *target =
            step->has_target ? dwki_body_step_over(body, step->target) : NULL;
        body->has_hidden_entries |= !step->has_target;
        body->is_whole &= !target || target->address == step->target;
        if (target)
            step->jump = (uint32_t)(target - body->steps.items);
    }
}

/* A function that makes calls has nothing to keep in the red zone. */
static void measure_frame(dwki_body *body, const dwki_machine *machine)
{
    int32_t lowest = INT32_MAX;
    bool calls = false, is_known = body->is_whole;
    for (size_t i = 0; i < body->steps.count; i++) {
        dwki_body_step *step = &body->steps.items[i];
        calls |= step->flow == DWKI_CALL;
        if (step->stack_pointer == DWKI_NO_OFFSET) {
            is_known &= step->flow == DWKI_PADDING || step->flow == DWKI_TRAP;
        } else if (step->stack_pointer < lowest ||
                   (step->stack_pointer == lowest && step->frame_pointer != DWKI_NO_OFFSET)) {
            lowest = step->stack_pointer;
            body->settled_step = i;
        }
        step->is_reached = false;
    }
    /* In a frame that is realigned or grows, the stack pointer settles nowhere that is known. */
    if (!is_known && lowest != INT32_MAX)
        body->steps.items[body->settled_step].stack_pointer = DWKI_NO_OFFSET;
    if (is_known && lowest != INT32_MAX)
        body->lowest = (int64_t)lowest - (calls ? 0 : machine->red_zone);
}

/* Gives the number of parts, in order of address, or 0 unless the program has them all. */
static size_t find_parts(dwki_audit *a, dwki_code_extent *parts)
{
    dwk_list_iter ranges;
    dwk_range range;
    size_t count = 0;
    if (!dwki_audit_ok(a, dwk_die_ranges(&a->function, &ranges, NULL)))
        return 0;
    while (dwki_audit_ok(a, dwk_range_next(&ranges, &range, NULL))) {
        if (count == MAX_PARTS || !dwki_audit_spend(a, 1) ||
            !dwk_context_is_live(a->program->context, range.begin))
            return 0;
        const dwki_code_extent *extent = dwki_program_extent_at(a->program, range.begin);
        dwki_code_extent part = extent ? *extent : (dwki_code_extent){.range = range};
        a->body.is_whole &= part.range.begin == range.begin && part.range.end >= range.end;
        if (count == 0)
            a->body.entry = range.begin;
        size_t at = count++;
        for (; at > 0 && parts[at - 1].range.begin > part.range.begin; at--)
            parts[at] = parts[at - 1];
        parts[at] = part;
    }
    return count;
}

bool dwki_body_read(dwki_audit *a)
{
    dwki_body *body = &a->body;
    *body = (dwki_body){.steps = body->steps,
                        .stores = body->stores,
                        .is_whole = true,
                        .lowest = INT64_MIN,
                        .settled_step = SIZE_MAX};
    body->steps.count = body->stores.count = 0;
    dwki_code_extent parts[MAX_PARTS];
    size_t count = find_parts(a, parts);
    if (count > 0)
        dwki_audit_frame_base(a);
    for (size_t i = 0, last = 0; i < count; i++) {
        if (i > 0 && parts[i].range.begin < parts[last].range.end)
            continue;
        last = i;
        if (!add_part(a, &parts[i]))
            return false;
    }
    link_jumps(body);
    measure_frame(body, a->program->machine);
    return body->steps.count > 0;
}
