/* The checks that read machine code. To add one: declare its ids in verify/code/code.def, write a
 * function that takes an analysed function, and call it from check_function in verify_code.c. */
#ifndef DWKI_VERIFY_CODE_CHECKS_H
#define DWKI_VERIFY_CODE_CHECKS_H

#include "code/flow.h"
#include "verify/verifier.h"

#include <dwki/host.h>
#include <dwki/text.h>

/* A rule that the code contradicts. The CFA's rules are held as places too. */
typedef struct dwki_mismatch {
    uint64_t address;
    uint64_t jump; /* if `is_foreign`, the instruction that leads to `address` */
    dwki_saved_place said, actual;
    uint32_t extent;  /* the index of the function whose code contradicts it */
    uint8_t reg;      /* or DWKI_THE_CFA */
    bool released;    /* the slot holds the value, but is no longer part of the stack */
    bool is_foreign;  /* the rule is another function's */
    bool is_at_start; /* and is that function's first */
} dwki_mismatch;

static inline dwki_mismatch dwki_cfa_mismatch(uint64_t address, dwki_code_formula said,
                                              dwki_code_formula actual)
{
    dwki_place_kind kind = actual.base == DWKI_UNTRACKED ? DWKI_ELSEWHERE : DWKI_IN_SLOT;
    return (dwki_mismatch){address, .said = {DWKI_IN_SLOT, said}, .actual = {kind, actual},
                           .reg = DWKI_THE_CFA};
}

/* The first mismatch for each register, and for the CFA. */
typedef struct dwki_mismatches {
    uint64_t registers;
    dwki_mismatch of[DWKI_MAX_REGISTERS];
} dwki_mismatches;

/* What comparing one function with its unwind rows found. */
typedef struct dwki_verdict {
    uint64_t checked;
    const dwki_step *first_trusted; /* where the CFA rule could not be compared, or NULL */
    uint64_t given_up;              /* registers that it makes no attempt to keep for its caller */
    uint64_t may_give_up;           /* those that it need not keep, as it never returns */
    uint32_t wrong_cfa_steps;       /* how many directives it would take to mend the CFA */
    bool wrong_at_checkpoint;       /* at a call, or just where a row starts: never a habit */
    bool has_late_directive;
    bool describes_prologue;
    bool describes_epilogue;
    bool returns;
    bool is_unbalanced; /* its stack does not add up, so some callee must have moved it */
    bool switches_stacks;
    dwki_mismatch late_directive; /* a habit, which is not among the mismatches */
    dwki_mismatches own, foreign;
} dwki_verdict;

/* Settles a function that has its rules, and compares the two. */
dwk_status dwki_check_rows(dwki_code_function *f, dwki_verdict *verdict);

/* Compares a function, whose rules are not read yet, with any entry that holds only at its calls.
 * Gives the number of calls at which it could. */
dwk_status dwki_check_calls(dwki_verifier *v, dwki_code_function *f, uint64_t *compared);

/* A call or jump from one function to another that is not global, by their indexes. */
typedef struct dwki_code_edge {
    uint64_t unsaved; /* the registers that the caller has no rule for there */
    uint32_t caller;
    uint32_t callee : 30;
    uint32_t is_call : 1;
    uint32_t to_start : 1;
} dwki_code_edge;

/* Verdicts wait here until all functions are checked. A function's neighbours decide whether its
 * faults are a habit, which is something that its toolchain does on purpose, and its callers
 * whether it keeps to a private convention. */
typedef struct dwki_verdicts {
    const dwki_code_program *program;
    struct dwki_outcome *outcomes; /* for each function */
    dwki_lock lock;                /* guards the arrays */
    DWKI_ARRAY(dwki_mismatch) mismatches;
    DWKI_ARRAY(dwki_code_edge) edges;
} dwki_verdicts;

/* Release them after a failure too. */
dwk_status dwki_verdicts_init(dwki_verdicts *verdicts, const dwki_code_program *program,
                              dwk_error *error);
void dwki_verdicts_release(dwki_verdicts *verdicts);

/* From any thread. */
dwk_status dwki_verdicts_add(dwki_verdicts *verdicts, const dwki_code_function *f,
                             const dwki_verdict *verdict);

dwk_status dwki_verdicts_report(dwki_verifier *v, dwki_verdicts *verdicts);

/* Reports a decoded function that has no FDE, if it needs one. True if it does. */
bool dwki_check_missing_fde(dwki_verifier *v, const dwki_code_function *f);

/* Says where a function was not compared with its rows, if anywhere. Gives the number of its
 * instructions that count. */
uint64_t dwki_check_coverage(dwki_verifier *v, const dwki_code_function *f,
                             const dwki_verdict *verdict);

/* Whether a decoded function's instructions surely start where they seem to. */
bool dwki_boundaries_are_sure(const dwki_code_function *f);

/* Checks that a decoded function's unwind rows and exception table fall on its instructions. */
dwk_status dwki_check_boundaries(dwki_verifier *v, const dwki_code_function *f);

/* Adds the tasks that hold each unit's debug information to the code: see debug_info/audit.h. */
struct dwki_run;
dwk_status dwki_add_audit_tasks(struct dwki_run *run, dwki_code_program *program, dwk_error *error);

/* The check that a mismatch comes under, unless it is excused. */
dwki_check dwki_mismatch_check(const dwki_machine *machine, const dwki_mismatch *mismatch);

/* From "the table says" on. */
void dwki_put_mismatch(dwki_text *text, const dwki_machine *machine, const dwki_mismatch *mismatch);

void dwki_report_mismatch(dwki_verifier *v, const dwki_machine *machine, dwki_check check,
                          const dwki_mismatch *mismatch);

#endif
