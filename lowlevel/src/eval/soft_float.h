/* Binary floating point in integers, rounding to nearest even. The host's own would lack the
 * target's formats, and touch registers that a kernel or a signal handler may not. */
#ifndef DWKI_SOFT_FLOAT_H
#define DWKI_SOFT_FLOAT_H

#include <dwarf/lowlevel/eval.h>

#include "wide.h"

typedef enum dwki_float_kind {
    DWKI_FINITE,
    DWKI_INFINITE,
    DWKI_NOT_A_NUMBER,
} dwki_float_kind;

/* A finite one is `significand` times two to the `exponent`. */
typedef struct dwki_float {
    dwki_float_kind kind;
    bool negative;
    int32_t exponent;
    wide significand;
} dwki_float;

typedef struct dwki_float_layout {
    unsigned precision; /* with the leading bit */
    unsigned exponent_bits;
    bool stores_leading_bit;
} dwki_float_layout;

/* NULL unless the type is a float that can be computed with. */
const dwki_float_layout *dwki_float_layout_of(dwk_value_type type);

dwki_float dwki_float_unpack(wide bits, const dwki_float_layout *layout);
wide dwki_float_pack(dwki_float value, const dwki_float_layout *layout);

/* Results are exact enough to be rounded once, by dwki_float_pack. */
dwki_float dwki_float_add(dwki_float a, dwki_float b);
dwki_float dwki_float_multiply(dwki_float a, dwki_float b);
dwki_float dwki_float_divide(dwki_float a, dwki_float b);

/* -1, 0 or 1. Neither may be a NaN. */
int dwki_float_compare(dwki_float a, dwki_float b);

#endif
