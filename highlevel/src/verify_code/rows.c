/* Compares each instruction, and each way into a block, with the function's unwind rows. */
#include "verify_code/checks.h"

#include <string.h>

enum {
    MAX_SPLIT_STEPS = 4
};

typedef struct comparison {
    dwki_code_function *f;
    const dwki_machine *machine;
    dwki_verdict *verdict;
    const dwki_step *step; /* whose rules are being compared, or the jump to another function's */
    bool is_foreign;
    uint64_t address;
    bool is_checkpoint;
    dwki_code_formula last_actual_cfa;
    /* Of all rows together. No habit explains a branch in a larger frame, or another save. */
    int32_t largest_frame;
    uint64_t described;
    uint64_t saved;     /* registers that are put in memory somewhere */
    uint64_t clobbered; /* registers that some return leaves changed */
    /* Rules that the walk's state is known to prove, or NULL, and the registers that this rests on.
     */
    const dwki_code_rules *proven;
    uint64_t witnesses;
} comparison;

static const dwki_code_rules *rules_of(const comparison *c, const dwki_step *step)
{
    return &c->f->rules.items[step->rules];
}

/* Whether the step is one of several that move `base` a long way, before the next row. */
static bool is_inside_split_move(const comparison *c, unsigned base)
{
    const int16_t *least = c->machine->split_steps;
    const dwki_step *step = c->step;
    for (int i = 1; i < MAX_SPLIT_STEPS && least[0] != 0; i++, step++) {
        int32_t before = dwki_adjustment(&step[-1].insn, base);
        if ((before > least[0] && before < least[1]) || !step->continues ||
            dwki_adjustment(&step->insn, base) == 0)
            return false;
        if (step[1].rules != step->rules)
            return true;
    }
    return false;
}

/* Whether a directive merely comes late, in one of the ways that compilers are known for:
 * - GCC keeps the rules of a realigned frame after popping the frame pointer that they count from.
 * - Clang saves SVE's registers under one number and restores them under another.
 * - On i386 it keeps the rules of registers that it has popped, as if there were a red zone.
 * - With a shadow call stack, it restores rules an instruction after their slots are released.
 * - Clang on RISC-V and GCC on ARM move the stack in several steps, and describe their sum. */
static bool is_late(const comparison *c, const dwki_state *state, const dwki_mismatch *mismatch)
{
    const dwki_step *step = c->step;
    unsigned frame_pointer = c->machine->frame_pointer;
    if (c->is_foreign)
        return false;
    if (mismatch->reg != DWKI_THE_CFA && mismatch->said.kind == DWKI_IN_SLOT &&
        mismatch->said.formula.base == frame_pointer && step->insn.flow != DWKI_CALL &&
        dwki_value_is(state->registers[frame_pointer], DWKI_CALLERS, frame_pointer))
        return true;
    bool is_never_restored = mismatch->said.formula.scale != 0 ||
                             (c->machine->keeps_rules_of_popped && step->insn.flow != DWKI_CALL);
    if (mismatch->released && is_never_restored &&
        (mismatch->actual.kind == DWKI_NO_RULE ||
         state->registers[mismatch->reg].kind == DWKI_UNKNOWN))
        return true;
    if (step == c->f->steps.items)
        return false;
    if (mismatch->reg == DWKI_THE_CFA)
        return is_inside_split_move(c, mismatch->said.formula.base);
    return mismatch->released && step->insn.flow == DWKI_NEXT && step->continues &&
           step[1].rules != step->rules;
}

static void keep_first(dwki_mismatches *kept, const dwki_mismatch *mismatch)
{
    if (!(kept->registers & dwki_register_bit(mismatch->reg)))
        kept->of[mismatch->reg] = *mismatch;
    kept->registers |= dwki_register_bit(mismatch->reg);
}

static void record(comparison *c, const dwki_state *state, dwki_mismatch mismatch)
{
    dwki_verdict *verdict = c->verdict;
    mismatch.address = c->address;
    mismatch.jump = c->step->insn.address;
    mismatch.is_foreign = c->is_foreign;
    if (is_late(c, state, &mismatch)) {
        if (!verdict->has_late_directive)
            verdict->late_directive = mismatch;
        verdict->has_late_directive = true;
        return;
    }
    keep_first(c->is_foreign ? &verdict->foreign : &verdict->own, &mismatch);
    if (c->is_foreign)
        return;
    bool save_is_untold = mismatch.reg != DWKI_THE_CFA && mismatch.actual.kind == DWKI_IN_SLOT &&
                          !(c->described & dwki_register_bit(mismatch.reg));
    verdict->wrong_at_checkpoint |= c->is_checkpoint || save_is_untold;
    if (mismatch.reg == DWKI_THE_CFA) {
        verdict->wrong_cfa_steps += verdict->wrong_cfa_steps == 0 ||
                                    !dwki_same_formula(c->last_actual_cfa, mismatch.actual.formula);
        c->last_actual_cfa = mismatch.actual.formula;
        verdict->wrong_at_checkpoint |=
            c->step->target != DWKI_NO_INDEX && mismatch.actual.formula.offset > c->largest_frame;
    }
}

static void record_cfa(comparison *c, const dwki_state *state, dwki_code_formula said,
                       dwki_code_formula actual)
{
    record(c, state, dwki_cfa_mismatch(c->address, said, actual));
}

static void compare_register(comparison *c, const dwki_state *state, const dwki_code_rules *rules,
                             unsigned reg)
{
    dwki_saved_place said = rules->places[reg];
    bool released;
    if (rules->cfa.base != DWKI_UNTRACKED &&
        dwki_place_is_contradicted(state, c->machine, reg, said, &released))
        record(c, state,
               (dwki_mismatch){.reg = (uint8_t)reg,
                               .released = released,
                               .said = said,
                               .actual = dwki_state_find_place(state, c->machine, reg)});
}

static void compare(comparison *c, const dwki_state *state, dwki_trust trust,
                    const dwki_code_rules *rules)
{
    c->verdict->switches_stacks |= trust == DWKI_STACK_SWITCH;
    if (trust == DWKI_COMPARABLE && dwki_cfa_is_contradicted(state, rules->cfa))
        record_cfa(c, state, rules->cfa, dwki_state_find_cfa(state, c->machine, rules->cfa));
    for (uint64_t bits = c->f->convention.preserved; bits != 0; bits &= bits - 1)
        compare_register(c, state, rules, dwki_first_register(bits));
    /* A register that need not be kept matters only if it is saved, and not where its rule says. */
    for (uint64_t bits = c->f->convention.volunteered & rules->expressions; bits != 0;
         bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (dwki_state_find_place(state, c->machine, reg).kind == DWKI_IN_SLOT)
            compare_register(c, state, rules, reg);
    }
}

/* Whether the walk's state plainly proves the rules, so that a comparison would find nothing. */
static inline bool is_proven(comparison *c, const dwki_state *state, const dwki_code_rules *rules)
{
    if (c->proven != rules && !c->f->convention.takes_no_shortcuts) {
        c->witnesses = dwki_prove_plain_rules(state, &c->f->convention, rules);
        c->proven = c->witnesses ? rules : NULL;
    }
    return c->proven == rules;
}

/* Compares the state that an instruction leaves with the rules of a place that it leads to. */
static void arrive(comparison *c, const dwki_visit *from, const dwki_code_rules *rules)
{
    dwki_state state;
    dwki_state_copy(&state, from->after, c->machine);
    compare(c, &state,
            dwki_state_trust(&state, c->machine, rules, rules_of(c, from->step), c->address),
            rules);
}

static void enter(comparison *c, const dwki_visit *from, const dwki_step *step, bool falling)
{
    const dwki_code_rules *rules = rules_of(c, step);
    unsigned stack_pointer = c->machine->stack_pointer;
    c->verdict->is_unbalanced |=
        rules->cfa.base == stack_pointer &&
        from->after->registers[stack_pointer].kind == DWKI_STACK &&
        c->f->blocks.items[step->block].state.registers[stack_pointer].kind != DWKI_STACK;
    c->step = step;
    c->address = step->insn.address;
    c->is_checkpoint = falling ? rules->begin == c->address : step == c->f->steps.items;
    if (!is_proven(c, from->after, rules))
        arrive(c, from, rules);
}

static void leave(comparison *c, const dwki_visit *from)
{
    dwki_code_function *f = c->f;
    uint64_t target = from->step->insn.target;
    dwk_unwind_entry entry;
    const dwk_frame_record *record = &entry.record;
    dwk_cfi_row row;
    if (dwk_unwind_entry_at(f->program->context, target, &entry, NULL) != DWK_OK ||
        (entry.flags & DWK_UNWIND_ENTRY_AT_CALLS_ONLY) || !record->cie->initial_row)
        return;
    uint64_t cost = target == entry.range.begin ? 0 : record->fde.instructions.size;
    if (cost > f->lookup_budget)
        return;
    f->lookup_budget -= cost;
    if (dwk_cfi_row_at(record->cie, &record->fde, target, f->storage, DWKI_CODE_RULE_LIMIT, &row,
                       NULL) != DWK_OK)
        return;
    dwki_code_rules rules;
    dwki_rules_from_row(&rules, c->machine, &entry, &row, target);
    c->address = target;
    c->is_foreign = true;
    arrive(c, from, &rules);
    c->is_foreign = false;
}

/* A callee in the same file may be known to spare more registers than the convention says. */
static bool calls_elsewhere(const dwki_code_program *program, const dwki_instruction *call)
{
    if (!call->has_target)
        return call->is_indirect;
    const dwk_object_section *section =
        program->object ? dwk_object_section_at(program->object, call->target) : NULL;
    return section && strncmp(section->name, ".plt", 4) == 0;
}

/* While the callee runs, the call's own row applies. The link register is lost. */
static void check_link_register(comparison *c, const dwki_state *before)
{
    const dwki_code_rules *rules = rules_of(c, c->step);
    unsigned link = c->machine->return_address;
    if (rules->places[link].kind != DWKI_NO_RULE)
        return;
    dwki_state state;
    dwki_state_copy(&state, before, c->machine);
    state.registers[link] = dwki_value_of(DWKI_OTHER, 0);
    compare_register(c, &state, rules, link);
}

/* So is a CFA that counts from a register which the callee need not keep. */
static void check_call(comparison *c, const dwki_visit *at)
{
    dwki_code_formula cfa = rules_of(c, at->step)->cfa;
    if (at->trust == DWKI_COMPARABLE && cfa.base != c->machine->stack_pointer &&
        !(c->f->program->callee_saved & dwki_register_bit(cfa.base)) &&
        calls_elsewhere(c->f->program, &at->step->insn))
        record_cfa(c, at->after, cfa, dwki_state_find_cfa(at->after, c->machine, cfa));
}

/* Rules that were wrong from the function's start agree with its code, but not with returning. */
static void check_return(comparison *c, const dwki_visit *at)
{
    const dwki_step *step = at->step;
    dwki_code_formula said = rules_of(c, step)->cfa, entry = dwki_entry_cfa(c->machine);
    c->verdict->returns = true;
    for (uint64_t bits = c->f->convention.preserved; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (!dwki_value_is(at->after->registers[reg], DWKI_CALLERS, reg))
            c->clobbered |= dwki_register_bit(reg);
    }
    dwki_value top = at->after->registers[entry.base];
    if (top.kind != DWKI_STACK || dwki_cfa_is_proven(at->after, entry))
        return;
    const dwki_instruction *before = step > c->f->steps.items ? &step[-1].insn : NULL;
    if (before && before->effect_count > 1 &&
        before->effects[before->effect_count - 2].kind == DWKI_STORE)
        return; /* a push and a return make a jump */
    bool pops_arguments =
        top.number > -entry.offset && dwki_same_formula(c->f->rules.items[0].cfa, entry);
    c->verdict->is_unbalanced |= !pops_arguments;
    c->is_checkpoint = true;
    if (!pops_arguments && said.base == entry.base && dwki_cfa_is_proven(at->after, said))
        record_cfa(c, at->after, said, entry);
}

/* Whether the instruction has left for another frame, as longjmp and __builtin_eh_return do. Their
 * rules may describe that frame long before. */
static bool leaves_for_another_frame(const comparison *c, const dwki_visit *at)
{
    const dwki_step *step = at->step;
    dwki_code_formula cfa = rules_of(c, step)->cfa;
    if (at->after->stack_replaced)
        return cfa.base != DWKI_UNTRACKED && !cfa.loads &&
               at->after->registers[cfa.base].kind == DWKI_OTHER;
    const dwki_effect *effect = &step->insn.effects[0];
    return step->continues && step[1].insn.flow == DWKI_RETURN && step->insn.effect_count == 1 &&
           effect->kind == DWKI_COPY && effect->sum.scale == 1 &&
           effect->target == c->machine->stack_pointer &&
           at->after->registers[effect->target].kind != DWKI_STACK;
}

static void move_to(comparison *c, const dwki_step *step)
{
    c->step = step;
    c->address = step->insn.address;
    c->is_checkpoint = step->insn.flow == DWKI_CALL ||
                       (step->block == DWKI_NO_INDEX && rules_of(c, step)->begin == c->address);
}

static dwki_trust compare_before(comparison *c, const dwki_step *step, dwki_state *state)
{
    move_to(c, step);
    dwki_trust trust = dwki_flow_learn(c->f, state, step);
    if (!step->has_two_frames)
        compare(c, state, trust, rules_of(c, step));
    if (step->insn.flow != DWKI_PADDING && trust != DWKI_COMPARABLE && !c->verdict->first_trusted)
        c->verdict->first_trusted = step;
    return trust;
}

/* `slot_count` is that of the state before the step. */
static void compare_after(comparison *c, const dwki_visit *at, size_t slot_count)
{
    const dwki_step *step = at->step;
    const dwki_instruction *insn = &step->insn;
    move_to(c, step);
    c->verdict->switches_stacks |= leaves_for_another_frame(c, at);
    for (size_t i = slot_count; i < at->after->slot_count; i++)
        c->saved |= dwki_register_bit(at->after->slots[i].reg);

    if (insn->flow == DWKI_CALL)
        check_call(c, at);
    else if (insn->flow == DWKI_RETURN)
        check_return(c, at);
    else if (step->target != DWKI_NO_INDEX)
        enter(c, at, &c->f->steps.items[step->target], false);
    else if (insn->has_target && dwki_jumps_out(c->f, insn) && !step->has_two_frames)
        leave(c, at);
    if (step->continues && step[1].block != DWKI_NO_INDEX)
        enter(c, at, &step[1], true);
}

/* Unlike dwki_flow_walk, it keeps one state. Most steps leave the rules proven, and just go on. */
static void compare_block(comparison *c, const dwki_block *block)
{
    const dwki_code_function *f = c->f;
    dwki_state state;
    dwki_state_copy(&state, &block->state, c->machine);
    c->proven = NULL;
    for (const dwki_step *step = &f->steps.items[block->first];; step++) {
        dwki_flow flow = step->insn.flow;
        dwki_trust trust = is_proven(c, &state, rules_of(c, step))
                               ? DWKI_COMPARABLE
                               : compare_before(c, step, &state);
        c->verdict->checked += flow != DWKI_PADDING && trust == DWKI_COMPARABLE;
        if (flow == DWKI_CALL) {
            move_to(c, step);
            check_link_register(c, &state);
        }
        size_t slot_count = state.slot_count;
        if (dwki_step_execute(f, step, &state) & c->witnesses)
            c->proven = NULL;
        bool is_last = dwki_step_ends_block(step);
        if (is_last || flow > DWKI_PADDING || !c->proven)
            compare_after(c, &(dwki_visit){.step = step, .after = &state, .trust = trust},
                          slot_count);
        if (is_last)
            return;
    }
}

static void describe_table(const dwki_code_function *f, dwki_verdict *verdict)
{
    dwki_code_formula entry = dwki_entry_cfa(f->convention.machine);
    for (size_t i = 0; i < f->rules.count; i++) {
        bool as_on_entry = dwki_same_formula(f->rules.items[i].cfa, entry);
        verdict->describes_epilogue |= verdict->describes_prologue && as_on_entry;
        verdict->describes_prologue |= !as_on_entry;
    }
    /* So does a table that shrinks the frame just before the last instruction of an epilogue. */
    for (size_t i = 2; i < f->steps.count && !verdict->describes_epilogue; i++) {
        const dwki_step *step = &f->steps.items[i];
        if (step->insn.flow != DWKI_RETURN || !step[-2].continues)
            continue;
        dwki_code_formula earlier = f->rules.items[step[-2].rules].cfa,
                          later = f->rules.items[step[-1].rules].cfa;
        verdict->describes_epilogue |= earlier.base == later.base && later.offset < earlier.offset;
    }
}

static void sum_up_rows(comparison *c)
{
    for (size_t i = 0; i < c->f->rules.count; i++) {
        const dwki_code_rules *rules = &c->f->rules.items[i];
        if (rules->cfa.base != c->machine->stack_pointer || !dwki_formula_is_plain(rules->cfa))
            c->largest_frame = INT32_MAX;
        else if (rules->cfa.offset > c->largest_frame)
            c->largest_frame = rules->cfa.offset;
        for (uint64_t bits = c->f->convention.preserved & ~c->described; bits != 0;
             bits &= bits - 1)
            if (rules->places[dwki_first_register(bits)].kind != DWKI_NO_RULE)
                c->described |= dwki_register_bit(dwki_first_register(bits));
    }
}

static void clear_verdict(dwki_verdict *verdict)
{
    memset(verdict, 0, offsetof(dwki_verdict, own));
    verdict->own.registers = verdict->foreign.registers = 0;
}

static dwk_status settle_and_compare(dwki_code_function *f, dwki_verdict *verdict)
{
    clear_verdict(verdict);
    DWKI_TRY(dwki_flow_settle(f, NULL));
    if (f->obstacle)
        return DWK_OK;
    comparison c = {.f = f, .machine = f->convention.machine, .verdict = verdict};
    sum_up_rows(&c);
    for (size_t i = 0; i < f->blocks.count; i++)
        if (f->blocks.items[i].reached)
            compare_block(&c, &f->blocks.items[i]);
    describe_table(f, verdict);
    /* A block that starts in the state of its row takes a missing rule for the truth. */
    verdict->given_up = ~c.saved | (f->has_hidden_entries ? 0 : c.clobbered);
    verdict->may_give_up = dwki_function_may_save_nothing(f) ? ~c.saved : 0;
    verdict->foreign.registers &= ~verdict->own.registers;
    return DWK_OK;
}

/* Callees are taken to be ordinary until a function seems to be at fault. */
dwk_status dwki_check_rows(dwki_code_function *f, dwki_verdict *verdict)
{
    DWKI_TRY(settle_and_compare(f, verdict));
    bool found = false;
    if (verdict->own.registers | verdict->foreign.registers)
        DWKI_TRY(dwki_function_read_callees(f, &found, NULL));
    if (found)
        DWKI_TRY(settle_and_compare(f, verdict));
    if (verdict->is_unbalanced && dwki_function_assume_pops(f))
        DWKI_TRY(settle_and_compare(f, verdict));
    if (verdict->is_unbalanced && dwki_function_allow_any_pops(f))
        DWKI_TRY(settle_and_compare(f, verdict));
    if (verdict->switches_stacks) {
        clear_verdict(verdict);
        f->obstacle = DWKI_SWITCHES_STACKS;
    }
    return DWK_OK;
}
