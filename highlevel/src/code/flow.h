/* Follows a function's control flow, to know its registers and stack at each instruction.
 *
 *     dwki_function_decode(&f, extent, error);    instructions
 *     dwki_function_read_rules(&f, error);        the rows of its FDE
 *     dwki_flow_settle(&f, error);                blocks, and the state on entry to each
 *     if (!f.obstacle)
 *         dwki_flow_walk(&f, visit, user);        as often as there are checks
 */
#ifndef DWKI_CODE_FLOW_H
#define DWKI_CODE_FLOW_H

#include "code/function.h"

/* Where the code does not show the state, as in a landing pad, it is taken from the rules. */
dwk_status dwki_flow_settle(dwki_code_function *f, dwk_error *error);

/* How the states that jump tables' cases were given may be wrong. */
typedef struct dwki_guesses {
    bool may_lack_frame; /* they have a frame, but some indirect jump has none */
    bool may_have_frame; /* they have none, but may not be cases at all */
} dwki_guesses;

/* The same for a function whose rules are not read. It starts as a call leaves it. */
dwk_status dwki_flow_settle_unaided(dwki_code_function *f, dwki_guesses *guesses, dwk_error *error);

/* The first instruction of a settled function that is not reached, or NULL. Padding and traps do
 * not count: `idle_traps`, which may be NULL, gets the number of such traps. */
const dwki_step *dwki_flow_first_unreached(const dwki_code_function *f, uint64_t *idle_traps);

/* One instruction that control reaches. */
typedef struct dwki_visit {
    const dwki_step *step;
    const dwki_state *before;
    const dwki_state *after; /* of a call, once the callee has returned */
    dwki_trust trust;        /* whether the code or the table placed the CFA in `before` */
} dwki_visit;

/* Visits each reached instruction of a settled function once, in order of address. */
void dwki_flow_walk(const dwki_code_function *f, void (*visit)(void *user, const dwki_visit *at),
                    void *user);

/* For a walk that keeps no `before`: learns from a step's row, just before the step is executed. */
static inline dwki_trust dwki_flow_learn(const dwki_code_function *f, dwki_state *state,
                                         const dwki_step *step)
{
    if (f->rules.count == 0 || dwki_rules_teach_nothing(state, &f->rules.items[step->rules]))
        return DWKI_COMPARABLE;
    const dwki_code_rules *earlier =
        step->block == DWKI_NO_INDEX ? &f->rules.items[step[-1].rules] : NULL;
    return dwki_state_trust(state, f->convention.machine, &f->rules.items[step->rules], earlier,
                            step->insn.address);
}

static inline bool dwki_step_ends_block(const dwki_step *step)
{
    return !step->continues || step[1].block != DWKI_NO_INDEX;
}

/* What the two ways of settling are made of. Work past the function's budget is an obstacle. */

dwk_status dwki_flow_begin(dwki_code_function *f, dwk_error *error);
void dwki_flow_spend(dwki_code_function *f, size_t instructions);

/* Takes a state to the block that starts at `step`, and on as far as anything changes. False if
 * nothing does. */
bool dwki_flow_spread(dwki_code_function *f, const dwki_state *state, const dwki_step *step);

/* The state after the last instruction of a reached block. */
void dwki_flow_exit_state(dwki_code_function *f, const dwki_block *block, dwki_state *state);

#endif
