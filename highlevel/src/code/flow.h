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

#endif
