/* Numbers and characters of the target, printed as gdb does. */
#ifndef STACK_SCALARS_H
#define STACK_SCALARS_H

#include <dwarf/lowlevel/base.h>

/* The bits of a scalar of up to 128, whatever the target's byte order. */
typedef struct scalar {
    uint64_t low;
    uint64_t high;
    unsigned width;
} scalar;

/* `width` bits from bit `offset` of `bytes`, numbered as in dwk_member. */
scalar scalar_from_bits(const uint8_t *bytes, unsigned offset, unsigned width, bool big_endian);

void print_integer(scalar number, bool is_signed);

typedef struct float_format {
    unsigned exponent_bits;
    unsigned fraction_bits;
    bool stores_leading_bit;
    int digits; /* that tell any two values apart */
} float_format;

/* The format of a floating-point type, or NULL if it is not known. `name` may be NULL. */
const float_format *float_format_of(uint64_t size, const char *name, bool is_x86);

static inline unsigned float_width(const float_format *format)
{
    return 1 + format->exponent_bits + format->stores_leading_bit + format->fraction_bits;
}

/* A 128-bit value is rounded to the host's `long double`. */
void print_float(scalar bits, const float_format *format);

/* One byte as it is written between two of `quote` in C. */
void print_escaped(uint8_t byte, char quote);

#endif
