/* Which integer registers carry values into and out of a function, by their DWARF numbers. */
#ifndef DWKI_VERIFY_CODE_CONVENTIONS_H
#define DWKI_VERIFY_CODE_CONVENTIONS_H

#include "code/machine.h"

typedef struct dwki_passing {
    dwk_arch arch;
    uint8_t argument_count;
    uint8_t arguments[8]; /* in order */
    /* Those that a function with more than scalar parameters may be given: a static chain, a
     * result's address, or a count of variable arguments. */
    uint64_t implicit;
    uint64_t unordered; /* those that any function may be given, however few its parameters */
    uint64_t fixed;     /* the same in every function, as the thread pointer is */
    uint64_t results;
    uint64_t more_results;    /* LLVM's, for a value of several words */
    bool gcc_misplaces_slots; /* in location lists, some of its offsets are too low */
} dwki_passing;

/* NULL if the target has no record. */
const dwki_passing *dwki_passing_for(dwk_arch arch);

#endif
