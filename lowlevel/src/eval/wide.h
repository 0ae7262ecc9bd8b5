/* 128-bit numbers that wrap, for hosts with no such type. */
#ifndef DWKI_WIDE_H
#define DWKI_WIDE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct wide {
    uint64_t low;
    uint64_t high;
} wide;

static inline wide wide_of(uint64_t low)
{
    return (wide){low, 0};
}

static inline bool wide_is_zero(wide a)
{
    return (a.low | a.high) == 0;
}

/* Unsigned: -1, 0 or 1. */
static inline int wide_compare(wide a, wide b)
{
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return a.low < b.low ? -1 : a.low > b.low;
}

static inline wide wide_or(wide a, wide b)
{
    return (wide){a.low | b.low, a.high | b.high};
}

static inline wide wide_not(wide a)
{
    return (wide){~a.low, ~a.high};
}

static inline wide wide_add(wide a, wide b)
{
    uint64_t low = a.low + b.low;
    return (wide){low, a.high + b.high + (low < a.low)};
}

static inline wide wide_subtract(wide a, wide b)
{
    return (wide){a.low - b.low, a.high - b.high - (a.low < b.low)};
}

static inline wide wide_negate(wide a)
{
    return wide_subtract(wide_of(0), a);
}

/* Shifts of any length. */
static inline wide wide_shift_left(wide a, uint64_t bits)
{
    if (bits >= 64)
        return (wide){0, bits >= 128 ? 0 : a.low << (bits - 64)};
    return bits == 0 ? a : (wide){a.low << bits, a.high << bits | a.low >> (64 - bits)};
}

static inline wide wide_shift_right(wide a, uint64_t bits)
{
    if (bits >= 64)
        return wide_of(bits >= 128 ? 0 : a.high >> (bits - 64));
    return bits == 0 ? a : (wide){a.low >> bits | a.high << (64 - bits), a.high >> bits};
}

static inline bool wide_bit(wide a, unsigned bit)
{
    return (wide_shift_right(a, bit).low & 1) != 0;
}

static inline wide wide_low_bits(wide a, uint64_t bits)
{
    wide above = wide_shift_left(wide_not(wide_of(0)), bits);
    return (wide){a.low & ~above.low, a.high & ~above.high};
}

#endif
