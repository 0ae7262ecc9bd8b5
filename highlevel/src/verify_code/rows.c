/* Compares each instruction, and each way into a block, with the function's unwind rows. */
#include "verify_code/checks.h"

typedef struct analysis {
    dwki_code_function *f;
    const dwki_machine *machine;
    dwki_verdict *verdict;
    bool switches_stacks;
    const dwki_step *step; /* being compared, or NULL in another function */
    dwki_mismatch last_wrong_cfa;
} analysis;

static int32_t stack_adjustment(const analysis *a, const dwki_instruction *insn)
{
    const dwki_effect *effect = &insn->effects[0];
    bool adjusts = insn->effect_count == 1 && effect->kind == DWKI_COPY &&
                   effect->target == a->machine->stack_pointer && effect->source == effect->target;
    return adjusts ? effect->number : 0;
}

/* Whether a directive merely comes an instruction late, as clang's do in two places. On RISC-V it
 * moves the stack pointer by up to 4 KiB in two steps, the first as large as can be, and describes
 * their sum. With a shadow call stack, it restores rules after the slots are released. */
static bool is_late(const analysis *a, const dwki_mismatch *mismatch)
{
    const dwki_step *step = a->step;
    if (!step || step == a->f->steps.items || step->insn.flow != DWKI_NEXT || !step->continues ||
        step[1].rules == step->rules)
        return false;
    if (mismatch->reg != DWKI_THE_CFA)
        return mismatch->released;
    int32_t before = stack_adjustment(a, &step[-1].insn);
    return before != 0 && before == a->machine->split_steps[before > 0] &&
           stack_adjustment(a, &step->insn) != 0;
}

static void record(analysis *a, dwki_mismatch mismatch, uint64_t address, bool checkpoint)
{
    dwki_verdict *verdict = a->verdict;
    mismatch.address = address;
    if (is_late(a, &mismatch)) {
        if (!verdict->has_late_directive)
            verdict->late_directive = mismatch;
        verdict->has_late_directive = true;
        return;
    }
    verdict->wrong_at_checkpoint |= checkpoint;
    if (mismatch.reg == DWKI_THE_CFA) {
        verdict->wrong_cfa_steps +=
            verdict->wrong_cfa_steps == 0 ||
            !dwki_same_cfa(a->last_wrong_cfa.actual_cfa, mismatch.actual_cfa);
        a->last_wrong_cfa = mismatch;
    }
    if (!(verdict->mismatched & dwki_register_bit(mismatch.reg)))
        verdict->mismatches[mismatch.reg] = mismatch;
    verdict->mismatched |= dwki_register_bit(mismatch.reg);
}

static void compare_register(analysis *a, const dwki_state *state, const dwki_code_rules *rules,
                             unsigned reg, uint64_t address, bool checkpoint)
{
    dwki_mismatch mismatch;
    if (rules->cfa.reg != DWKI_UNTRACKED &&
        !dwki_place_agrees(state, a->machine, reg, rules->places[reg], &mismatch))
        record(a, mismatch, address, checkpoint);
}

static void compare(analysis *a, const dwki_state *state, dwki_trust trust,
                    const dwki_code_rules *rules, uint64_t address, bool checkpoint)
{
    a->switches_stacks |= trust == DWKI_STACK_SWITCH;
    dwki_mismatch mismatch;
    if (trust == DWKI_COMPARABLE && !dwki_cfa_agrees(state, a->machine, rules->cfa, &mismatch))
        record(a, mismatch, address, checkpoint);
    for (uint64_t bits = a->f->convention.preserved; bits != 0; bits &= bits - 1)
        compare_register(a, state, rules, (unsigned)__builtin_ctzll(bits), address, checkpoint);
}

/* Compares the state on one way into `address` with the rules there. */
static void arrive(analysis *a, const dwki_state *state, const dwki_code_rules *rules,
                   uint64_t address, bool checkpoint)
{
    dwki_state copy = *state;
    dwki_trust trust = dwki_state_trust(&copy, a->machine, rules, address);
    compare(a, &copy, trust, rules, address, checkpoint);
}

static void enter(analysis *a, const dwki_state *state, const dwki_step *step, bool falling)
{
    const dwki_code_rules *rules = &a->f->rules.items[step->rules];
    a->step = step;
    arrive(a, state, rules, step->insn.address, falling && rules->begin == step->insn.address);
}

/* A tail call, or a jump between the hot and cold parts of a function. A jump to just past the
 * end is neither: that is where clang puts a block that is never reached. */
static void leave(analysis *a, const dwki_state *state, uint64_t target)
{
    dwki_code_function *f = a->f;
    dwk_frame_record record;
    dwk_cfi_row row;
    if (dwk_frames_find(f->program->context, target, &record, NULL) != DWK_OK ||
        !record.cie->initial_row)
        return;
    uint64_t cost = target == record.fde.range.begin ? 0 : record.fde.instructions.size;
    if (cost > f->lookup_budget)
        return;
    f->lookup_budget -= cost;
    if (dwk_cfi_row_at(record.cie, &record.fde, target, f->storage, DWKI_CODE_RULE_LIMIT, &row,
                       NULL) != DWK_OK)
        return;
    dwki_code_rules rules;
    dwki_rules_from_row(&rules, a->machine, record.cie, &row);
    a->step = NULL;
    arrive(a, state, &rules, target, true);
}

/* Rules that were wrong from the function's start agree with its code, but not with returning. */
static void check_return(analysis *a, const dwki_state *state, const dwki_step *step)
{
    dwki_cfa said = a->f->rules.items[step->rules].cfa, entry = dwki_entry_cfa(a->machine);
    dwki_mismatch mismatch;
    if (said.reg != entry.reg || said.offset == entry.offset ||
        !dwki_cfa_agrees(state, a->machine, said, &mismatch))
        return;
    const dwki_instruction *before = step > a->f->steps.items ? &step[-1].insn : NULL;
    if (before && before->effect_count > 0 && before->effects[0].kind == DWKI_STORE)
        return; /* a push and a return make a jump */
    record(a, (dwki_mismatch){.reg = DWKI_THE_CFA, .said_cfa = said, .actual_cfa = entry},
           step->insn.address, true);
}

/* Whether the instruction that led to `state` has left for another frame, as longjmp and
 * __builtin_eh_return do. Their rules may describe that frame long before. */
static bool leaves_for_another_frame(const analysis *a, const dwki_state *state,
                                     const dwki_step *step)
{
    dwki_cfa cfa = a->f->rules.items[step->rules].cfa;
    if (state->stack_replaced)
        return cfa.reg != DWKI_UNTRACKED && state->registers[cfa.reg].kind == DWKI_OTHER;
    return step->continues && step[1].insn.flow == DWKI_RETURN && step->insn.effect_count == 1 &&
           step->insn.effects[0].kind == DWKI_ADD &&
           step->insn.effects[0].target == a->machine->stack_pointer &&
           state->registers[a->machine->stack_pointer].kind != DWKI_STACK;
}

static void visit(void *user, const dwki_visit *at)
{
    analysis *a = user;
    const dwki_code_function *f = a->f;
    const dwki_step *step = at->step;
    const dwki_instruction *insn = &step->insn;
    const dwki_code_rules *rules = &f->rules.items[step->rules];
    bool checkpoint =
        insn->flow == DWKI_CALL || (step->block == DWKI_NO_INDEX && rules->begin == insn->address);
    a->step = step;
    compare(a, at->before, at->trust, rules, insn->address, checkpoint);
    a->verdict->checked += at->trust == DWKI_COMPARABLE && insn->flow != DWKI_PADDING;
    a->switches_stacks |= leaves_for_another_frame(a, at->after, step);

    /* While the callee runs, the call's own row applies, and the link register is lost. */
    if (insn->flow == DWKI_CALL)
        compare_register(a, at->after, rules, a->machine->return_address, insn->address, true);
    else if (insn->flow == DWKI_RETURN)
        check_return(a, at->after, step);
    else if (step->target != DWKI_NO_INDEX)
        enter(a, at->after, &f->steps.items[step->target], false);
    else if (insn->has_target && insn->flow != DWKI_HELPER_CALL &&
             (insn->target < f->range.begin || insn->target > f->range.end))
        leave(a, at->after, insn->target);

    if (step->continues && step[1].block != DWKI_NO_INDEX)
        enter(a, at->after, &step[1], true);
}

static void describe_table(const dwki_code_function *f, dwki_verdict *verdict)
{
    dwki_cfa entry = dwki_entry_cfa(f->convention.machine);
    for (size_t i = 0; i < f->rules.count; i++) {
        bool as_on_entry = dwki_same_cfa(f->rules.items[i].cfa, entry);
        verdict->describes_epilogue |= verdict->describes_prologue && as_on_entry;
        verdict->describes_prologue |= !as_on_entry;
    }
    /* So does a table that shrinks the frame just before the last instruction of an epilogue. */
    for (size_t i = 2; i < f->steps.count; i++) {
        const dwki_step *step = &f->steps.items[i];
        dwki_cfa earlier = f->rules.items[step[-2].rules].cfa,
                 later = f->rules.items[step[-1].rules].cfa;
        verdict->describes_epilogue |= step->insn.flow == DWKI_RETURN && step[-2].continues &&
                                       earlier.reg == later.reg && later.offset < earlier.offset;
    }
}

void dwki_compare_rows(dwki_code_function *f, dwki_verdict *verdict)
{
    *verdict = (dwki_verdict){0};
    analysis a = {.f = f, .machine = f->convention.machine, .verdict = verdict};
    dwki_flow_walk(f, visit, &a);
    if (a.switches_stacks)
        *verdict = (dwki_verdict){0};
    else
        describe_table(f, verdict);
}
