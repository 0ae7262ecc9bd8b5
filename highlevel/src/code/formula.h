/* The addresses that unwind rules give, in terms of the tracked registers. */
#ifndef DWKI_CODE_FORMULA_H
#define DWKI_CODE_FORMULA_H

#include "code/state.h"

#include <dwarf/lowlevel/cfi.h>

/* A sum, which may then be loaded from or rounded down, and have `addend` added:
 *
 *     rsp + 16      cfa - 16 - 8*vg      [rsp + 8*r9 + 8] + 8      ((cfa - 8) & -32) - 64
 *
 * Its base may be DWKI_THE_CFA. With a base of DWKI_UNTRACKED it is no formula. */
typedef struct dwki_code_formula {
    uint8_t base;
    uint8_t index; /* 0 if `scale` is */
    bool loads;
    uint8_t aligned_bits;
    int32_t scale;
    int32_t offset;
    int32_t addend;
} dwki_code_formula;

static inline dwki_code_formula dwki_formula_at(unsigned base, int32_t offset)
{
    return (dwki_code_formula){.base = (uint8_t)base, .offset = offset};
}

static inline bool dwki_same_formula(dwki_code_formula left, dwki_code_formula right)
{
    return memcmp(&left, &right, sizeof left) == 0;
}

/* Whether it is a base and an offset, as a rule that is no expression has. */
static inline bool dwki_formula_is_plain(dwki_code_formula formula)
{
    return formula.scale == 0 && !formula.loads && formula.aligned_bits == 0;
}

/* An expression to be put in that form. */
typedef struct dwki_formula_source {
    const dwki_machine *machine;
    dwk_encoding encoding;
    uint64_t pc;
    bool reads_pc; /* set if the result holds only at `pc`, as in a PLT */
} dwki_formula_source;

/* No formula if the expression has another form. A register's starts with the CFA on its stack. */
dwki_code_formula dwki_formula_of_expression(dwki_formula_source *source, dwk_bytes expression,
                                             bool of_register);

/* The value of the sum alone, and of the whole formula. */
dwki_value dwki_formula_sum(const dwki_state *state, dwki_code_formula formula);
dwki_value dwki_formula_value(const dwki_state *state, dwki_code_formula formula);

/* A formula for an address from `base`, or none if the state knows no way. */
dwki_code_formula dwki_formula_from(const dwki_state *state, const dwki_machine *machine,
                                    unsigned base, dwki_value address);

#endif
