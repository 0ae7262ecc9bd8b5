/* Follows a function that has no rules to lean on. Two things then have to be judged from the code:
 * which calls return, and in what state the cases of a jump table start. */
#include "code/flow.h"

typedef struct unaided_flow {
    dwki_code_function *f;
    const dwki_machine *machine;
    dwki_state exit, merged;
    dwki_state dispatch; /* on the indirect jumps that may lead to cases */
} unaided_flow;

static dwki_step *last_step(const dwki_code_function *f, size_t block)
{
    dwki_step *step = &f->steps.items[f->blocks.items[block].first];
    while (step->continues && step[1].block == DWKI_NO_INDEX)
        step++;
    return step;
}

/* Whether a call, and perhaps padding, comes just before code that a branch leads to. */
static bool is_doubtful_return(const dwki_code_function *f, const dwki_step *step)
{
    if (!dwki_step_has_neighbour(f, step) || step[1].block == DWKI_NO_INDEX)
        return false;
    while (step->insn.flow == DWKI_PADDING && step->block == DWKI_NO_INDEX)
        step--;
    return step->insn.flow == DWKI_CALL;
}

/* The CFA and the preserved registers whose places a state knows. */
static uint64_t located(const unaided_flow *u, const dwki_state *state)
{
    uint64_t found = 0;
    if (dwki_state_find_cfa(state, u->machine, dwki_entry_cfa(u->machine)).base != DWKI_UNTRACKED)
        found = dwki_register_bit(DWKI_THE_CFA);
    for (uint64_t bits = u->f->convention.preserved; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (dwki_state_find_place(state, u->machine, reg).kind != DWKI_ELSEWHERE)
            found |= dwki_register_bit(reg);
    }
    return found;
}

/* Whether `u->exit` is in the frame that a block has been reached in already. */
static bool fits(unaided_flow *u, const dwki_block *block, uint64_t address)
{
    dwki_value ours = u->exit.registers[u->machine->stack_pointer],
               theirs = block->state.registers[u->machine->stack_pointer];
    if (ours.kind == DWKI_STACK && theirs.kind == DWKI_STACK && !dwki_same_value(ours, theirs) &&
        u->exit.registers[u->machine->frame_pointer].kind != DWKI_STACK)
        return false;
    dwki_state_copy(&u->merged, &block->state, u->machine);
    dwki_state_merge(&u->merged, &u->exit, u->machine, address);
    return (located(u, &block->state) & located(u, &u->exit) & ~located(u, &u->merged)) == 0;
}

/* A call that would come back into another frame than the code after it has does not return. */
static bool follow_returns(unaided_flow *u)
{
    dwki_code_function *f = u->f;
    bool progress = false;
    for (size_t i = 0; i < f->blocks.count && !f->obstacle; i++) {
        dwki_step *step = last_step(f, i);
        if (!f->blocks.items[i].reached || step->continues || !is_doubtful_return(f, step))
            continue;
        const dwki_block *next = &f->blocks.items[step[1].block];
        dwki_flow_exit_state(f, &f->blocks.items[i], &u->exit);
        if (next->reached && !fits(u, next, step[1].insn.address))
            continue;
        step->continues = progress = true;
        dwki_flow_spread(f, &u->exit, &step[1]);
    }
    return progress;
}

static bool has_frame(const unaided_flow *u, const dwki_state *state)
{
    return !dwki_cfa_is_proven(state, dwki_entry_cfa(u->machine));
}

/* If some indirect jumps are made with a frame, those with none are taken for tail calls. */
static bool find_dispatch(unaided_flow *u, dwki_guesses *guesses)
{
    dwki_code_function *f = u->f;
    bool found = false, found_frame = false, found_none = false;
    for (size_t i = 0; i < f->blocks.count; i++) {
        const dwki_instruction *insn = &last_step(f, i)->insn;
        if (!f->blocks.items[i].reached || !insn->is_indirect ||
            (insn->flow != DWKI_JUMP && insn->flow != DWKI_BRANCH))
            continue;
        dwki_flow_exit_state(f, &f->blocks.items[i], &u->exit);
        bool framed = has_frame(u, &u->exit);
        if (!found || (framed && !found_frame))
            dwki_state_copy(&u->dispatch, &u->exit, u->machine);
        else if (framed == found_frame)
            dwki_state_merge(&u->dispatch, &u->exit, u->machine, insn->address);
        found = true;
        found_frame |= framed;
        found_none |= !framed;
    }
    guesses->may_lack_frame = found_frame && found_none;
    guesses->may_have_frame = !found_frame;
    return found;
}

static bool is_only_traps(const dwki_code_function *f, size_t block)
{
    const dwki_step *step = &f->steps.items[f->blocks.items[block].first];
    return step->insn.flow == DWKI_TRAP;
}

/* Starts each block that nothing has reached as a case, and brings earlier cases up to date. */
static bool follow_cases(unaided_flow *u, dwki_guesses *guesses)
{
    dwki_code_function *f = u->f;
    dwki_guesses found;
    if (f->may_have_data || !find_dispatch(u, &found))
        return false;
    bool progress = false;
    for (size_t i = 0; i < f->blocks.count && !f->obstacle; i++) {
        dwki_block *block = &f->blocks.items[i];
        if ((block->reached && !block->is_guessed) || is_only_traps(f, i))
            continue;
        bool is_new = !block->reached;
        block->is_guessed = true;
        *guesses = found;
        progress |= dwki_flow_spread(f, &u->dispatch, &f->steps.items[block->first]);
        /* What follows a call in this case is reached from it, and is no case itself. */
        if (is_new && !last_step(f, i)->continues && is_doubtful_return(f, last_step(f, i)))
            break;
    }
    return progress;
}

dwk_status dwki_flow_settle_unaided(dwki_code_function *f, dwki_guesses *guesses, dwk_error *error)
{
    *guesses = (dwki_guesses){0};
    f->convention.keeps_anchors = true;
    DWKI_TRY(dwki_flow_begin(f, error));
    if (f->obstacle)
        return DWK_OK;
    for (size_t i = 0; i < f->steps.count; i++)
        f->steps.items[i].continues &= !is_doubtful_return(f, &f->steps.items[i]);

    unaided_flow u = {.f = f, .machine = f->convention.machine};
    dwki_code_rules on_entry;
    dwki_rules_on_entry(&on_entry, u.machine);
    dwki_state_from_rules(&u.exit, &f->convention, &on_entry, f->range.begin);
    dwki_flow_spread(f, &u.exit, f->steps.items);
    while (!f->obstacle && (follow_returns(&u) || follow_cases(&u, guesses)))
        dwki_flow_spend(f, f->blocks.count);
    return DWK_OK;
}
