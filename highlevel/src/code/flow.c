/* Runs a function's blocks until every block's state is settled. */
#include "code/flow.h"

/* Settling may run each instruction this many times, on average. */
enum {
    PASS_LIMIT = 200
};

/* Blocks run in order of address, so a loop settles before the code after it runs. */
static void schedule(dwki_code_function *f, uint32_t block)
{
    if (f->blocks.items[block].pending)
        return;
    f->blocks.items[block].pending = true;
    uint32_t *heap = f->pending.items;
    size_t at = f->pending.count++;
    for (; at > 0 && heap[(at - 1) / 2] > block; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = block;
}

static dwki_block *take_scheduled(dwki_code_function *f)
{
    uint32_t *heap = f->pending.items;
    dwki_block *first = &f->blocks.items[heap[0]];
    uint32_t last = heap[--f->pending.count];
    size_t at = 0;
    for (size_t child = 1; child < f->pending.count; child = 2 * at + 1) {
        child += child + 1 < f->pending.count && heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    first->pending = false;
    return first;
}

/* Takes a state to the block that starts at `step`. */
static void enter(dwki_code_function *f, const dwki_state *state, const dwki_step *step)
{
    dwki_block *block = &f->blocks.items[step->block];
    if (!block->reached) {
        block->reached = true;
        block->state = *state;
        schedule(f, step->block);
    } else if (dwki_state_merge(&block->state, state)) {
        schedule(f, step->block);
    }
}

static dwki_trust learn_from_row(const dwki_code_function *f, dwki_state *state,
                                 const dwki_step *step)
{
    return dwki_state_trust(state, f->convention.machine, &f->rules.items[step->rules],
                            step->insn.address);
}

static bool ends_block(const dwki_step *step)
{
    return !step->continues || step[1].block != DWKI_NO_INDEX;
}

/* Gives the number of instructions that it ran. */
static size_t run_block(dwki_code_function *f, const dwki_block *block)
{
    dwki_state state = block->state;
    const dwki_step *first = &f->steps.items[block->first], *step = first;
    for (;; step++) {
        learn_from_row(f, &state, step);
        dwki_state_execute(&state, &f->convention, &step->insn);
        if (step->target != DWKI_NO_INDEX)
            enter(f, &state, &f->steps.items[step->target]);
        if (ends_block(step))
            break;
    }
    if (step->continues)
        enter(f, &state, &step[1]);
    return (size_t)(step - first) + 1;
}

/* Starts at the entry, and then at each block that is still unreached, such as a jump table's
 * cases. Those start in the state that the table gives. False if that takes too long. */
static bool settle(dwki_code_function *f)
{
    uint64_t spent = 0, budget = (uint64_t)PASS_LIMIT * f->steps.count;
    size_t entries = f->has_hidden_entries && !f->has_data ? f->blocks.count : 1;
    for (size_t i = 0; i < entries; i++) {
        const dwki_step *step = &f->steps.items[f->blocks.items[i].first];
        if (f->blocks.items[i].reached)
            continue;
        dwki_state state;
        dwki_state_from_rules(&state, &f->convention, &f->rules.items[step->rules]);
        enter(f, &state, step);
        while (f->pending.count > 0) {
            if (spent >= budget)
                return false;
            spent += run_block(f, take_scheduled(f));
        }
    }
    return true;
}

dwk_status dwki_flow_settle(dwki_code_function *f, dwk_error *error)
{
    f->pending.count = 0;
    DWKI_TRY(DWKI_RESERVE(f->memory, &f->pending, f->blocks.count, error));
    f->settled = !f->unconventional && settle(f);
    return DWK_OK;
}

void dwki_flow_walk(const dwki_code_function *f, void (*visit)(void *user, const dwki_visit *at),
                    void *user)
{
    for (size_t i = 0; i < f->blocks.count; i++) {
        const dwki_block *block = &f->blocks.items[i];
        if (!block->reached)
            continue;
        dwki_state before, after = block->state;
        dwki_visit at = {&f->steps.items[block->first], &before, &after, DWKI_TRUSTED};
        for (;; at.step++) {
            at.trust = learn_from_row(f, &after, at.step);
            before = after;
            dwki_state_execute(&after, &f->convention, &at.step->insn);
            visit(user, &at);
            if (ends_block(at.step))
                break;
        }
    }
}
