/* The checks that read machine code. To add one: declare its ids in verify/code/code.def, write a
 * function that takes an analysed function, and call it from check_function in verify_code.c. */
#ifndef DWKI_VERIFY_CODE_CHECKS_H
#define DWKI_VERIFY_CODE_CHECKS_H

#include "code/flow.h"
#include "verify/verifier.h"

/* What comparing one function with its unwind rows found. */
typedef struct dwki_verdict {
    uint64_t checked;
    uint64_t mismatched;                          /* a bit for each of `mismatches` */
    dwki_mismatch mismatches[DWKI_MAX_REGISTERS]; /* the first for each register, and the CFA */
    uint32_t wrong_cfa_steps; /* how many directives it would take to mend the CFA */
    bool wrong_at_checkpoint; /* at a call, or just where a row starts: never a habit */
    bool has_late_directive;
    dwki_mismatch late_directive; /* a habit, which is not among `mismatches` */
    bool describes_prologue;
    bool describes_epilogue;
} dwki_verdict;

void dwki_compare_rows(dwki_code_function *f, dwki_verdict *verdict);

/* Verdicts wait here until all functions are checked, since a function's neighbours decide whether
 * its faults are mistakes or a habit: something that its toolchain does on purpose. */
typedef struct dwki_verdicts {
    DWKI_ARRAY(struct dwki_outcome) outcomes;
    DWKI_ARRAY(dwki_mismatch) mismatches;
} dwki_verdicts;

dwk_status dwki_verdicts_add(dwki_verdicts *verdicts, dwki_memory *memory,
                             const dwki_verdict *verdict);

/* Reports the verdicts of `count` runs of functions, which are in order of address. */
dwk_status dwki_verdicts_report(dwki_verifier *v, const dwki_code_program *program,
                                const dwki_verdicts *parts, size_t count);

void dwki_verdicts_release(dwki_verdicts *verdicts, dwki_memory *memory);

/* Reports a decoded function that has no FDE, if it needs one. */
void dwki_check_missing_fde(dwki_verifier *v, const dwki_code_function *f);

void dwki_report_mismatch(dwki_verifier *v, const dwki_machine *machine,
                          const dwki_mismatch *mismatch, bool habit);

#endif
