#ifndef TEST_FORMULA_ROUND_TRIP_H
#define TEST_FORMULA_ROUND_TRIP_H

#include <dwarf/lowlevel/cfi.h>

/* Prints an expression rule's formula and encodes that. Returns NULL if the new rule is sound and
 * gives the same as the old on seeded registers and memory, or else what went wrong. */
const char *formula_round_trip_fault(const dwk_cfi_insn *insn, const dwk_cfi_params *params);

#endif
