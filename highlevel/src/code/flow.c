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

/* Takes a state to the block that starts at `step`. Gives the block if it was not reached before.
 */
static const dwki_block *enter(dwki_code_function *f, const dwki_state *state,
                               const dwki_step *step)
{
    dwki_block *block = &f->blocks.items[step->block];
    if (!block->reached) {
        block->reached = true;
        dwki_state_copy(&block->state, state, f->convention.machine);
        schedule(f, step->block);
        return block;
    }
    if (dwki_state_merge(&block->state, state, f->convention.machine, step->insn.address))
        schedule(f, step->block);
    return NULL;
}

dwk_status dwki_flow_begin(dwki_code_function *f, dwk_error *error)
{
    f->flow_budget = (uint64_t)PASS_LIMIT * f->steps.count;
    return dwki_function_link(f, error);
}

void dwki_flow_spend(dwki_code_function *f, size_t instructions)
{
    if (instructions > f->flow_budget)
        f->obstacle = DWKI_TOO_LARGE;
    else
        f->flow_budget -= instructions;
}

/* Takes `state` from the block's start to its end. Gives its last step, which alone may branch. */
static const dwki_step *run_block(dwki_code_function *f, const dwki_block *block, dwki_state *state)
{
    const dwki_step *first = &f->steps.items[block->first];
    for (const dwki_step *step = first;; step++) {
        dwki_flow_learn(f, state, step);
        dwki_step_execute(f, step, state);
        if (dwki_step_ends_block(step)) {
            dwki_flow_spend(f, (size_t)(step - first) + 1);
            return step;
        }
    }
}

void dwki_flow_exit_state(dwki_code_function *f, const dwki_block *block, dwki_state *state)
{
    dwki_state_copy(state, &block->state, f->convention.machine);
    run_block(f, block, state);
}

bool dwki_flow_spread(dwki_code_function *f, const dwki_state *state, const dwki_step *step)
{
    enter(f, state, step);
    bool changed = f->pending.count > 0;
    dwki_state exit;
    const dwki_block *fresh = NULL; /* one whose state is still just `exit` */
    while (f->pending.count > 0 && !f->obstacle) {
        const dwki_block *block = take_scheduled(f);
        if (block != fresh)
            dwki_state_copy(&exit, &block->state, f->convention.machine);
        const dwki_step *last = run_block(f, block, &exit);
        if (last->target != DWKI_NO_INDEX)
            enter(f, &exit, &f->steps.items[last->target]);
        fresh = last->continues ? enter(f, &exit, &last[1]) : NULL;
    }
    return changed;
}

/* A function that is entered by a call has saved nothing yet, whatever its first row says. */
static void start_state(const dwki_code_function *f, const dwki_step *step, dwki_state *state)
{
    const dwki_machine *machine = f->convention.machine;
    const dwk_symbol *symbol = f->extent->symbol;
    const dwki_code_rules *rules = &f->rules.items[step->rules];
    dwki_code_rules on_entry;
    if (step == f->steps.items && symbol && !dwki_is_cold_part(symbol) &&
        dwki_same_formula(rules->cfa, dwki_entry_cfa(machine))) {
        memcpy(&on_entry, rules, sizeof on_entry);
        for (unsigned reg = 0; reg < machine->register_count; reg++) {
            dwki_saved_place place = rules->places[reg];
            if (place.kind == DWKI_IN_SLOT && place.formula.base == DWKI_THE_CFA &&
                place.formula.offset < -rules->cfa.offset)
                on_entry.places[reg] = (dwki_saved_place){.kind = DWKI_NO_RULE};
        }
        rules = &on_entry;
    }
    dwki_state_from_rules(state, &f->convention, rules, step->insn.address);
}

/* Starts at the entry, and then at each block that is still unreached, such as a jump table's
 * cases. Those start in the state that the table gives. */
dwk_status dwki_flow_settle(dwki_code_function *f, dwk_error *error)
{
    DWKI_TRY(dwki_flow_begin(f, error));
    size_t entries = f->has_hidden_entries && !f->may_have_data ? f->blocks.count : 1;
    for (size_t i = 0; i < entries && !f->obstacle; i++) {
        const dwki_step *step = &f->steps.items[f->blocks.items[i].first];
        if (f->blocks.items[i].reached)
            continue;
        dwki_state state;
        start_state(f, step, &state);
        dwki_flow_spread(f, &state, step);
    }
    return DWK_OK;
}

const dwki_step *dwki_flow_first_unreached(const dwki_code_function *f, uint64_t *idle_traps)
{
    const dwki_step *first = NULL;
    bool reached = false;
    for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++) {
        if (step->block != DWKI_NO_INDEX)
            reached = f->blocks.items[step->block].reached;
        if (!reached && step->insn.flow == DWKI_TRAP && idle_traps)
            ++*idle_traps;
        if (!reached && !first && step->insn.flow != DWKI_TRAP && step->insn.flow != DWKI_PADDING)
            first = step;
    }
    return first;
}

void dwki_flow_walk(const dwki_code_function *f, void (*visit)(void *user, const dwki_visit *at),
                    void *user)
{
    dwki_state before, after;
    for (size_t i = 0; i < f->blocks.count; i++) {
        const dwki_block *block = &f->blocks.items[i];
        if (!block->reached)
            continue;
        dwki_state_copy(&after, &block->state, f->convention.machine);
        dwki_visit at = {&f->steps.items[block->first], &before, &after, DWKI_TRUSTED};
        for (;; at.step++) {
            at.trust = dwki_flow_learn(f, &after, at.step);
            dwki_state_copy(&before, &after, f->convention.machine);
            dwki_step_execute(f, at.step, &after);
            visit(user, &at);
            if (dwki_step_ends_block(at.step))
                break;
        }
    }
}
