/* Arithmetic on stack entries (DWARF 5, 2.5.1.4 to 2.5.1.6). Each call changes `*value` in place,
 * and fails with no offset. */
#ifndef DWKI_VALUE_H
#define DWKI_VALUE_H

#include <dwarf/lowlevel/eval.h>

#include "wide.h"

/* Cuts `bits` to the type's size. */
static inline dwk_value dwki_value_of(wide bits, dwk_value_type type)
{
    bits = wide_low_bits(bits, 8U * type.size);
    return (dwk_value){bits.low, bits.high, type};
}

static inline wide dwki_value_bits(const dwk_value *value)
{
    return (wide){value->low, value->high};
}

/* The number in `bytes`, or its low 128 bits. */
wide dwki_bits_from_bytes(dwk_bytes bytes, bool big_endian);

/* Fails unless the value is an integer. */
dwk_status dwki_value_require_integer(const dwk_value *value, dwk_error *error);

dwk_status dwki_value_unary(uint32_t opcode, dwk_value *value, dwk_error *error);

/* A comparison gives 0 or 1, of the type `generic`. */
dwk_status dwki_value_binary(uint32_t opcode, dwk_value *value, dwk_value *right,
                             dwk_value_type generic, dwk_error *error);

dwk_status dwki_value_convert(dwk_value *value, dwk_value_type type, dwk_error *error);

#endif
