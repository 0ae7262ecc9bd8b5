#include "soft_float.h"

/* Where a normalised significand has its leading bit: one below the top, to leave room for a
 * carry. Bit 0 is sticky: it is set if anything nonzero was dropped below it. */
enum {
    LEADING_BIT = 126
};

static const dwki_float not_a_number = {.kind = DWKI_NOT_A_NUMBER};

const dwki_float_layout *dwki_float_layout_of(dwk_value_type type)
{
    static const dwki_float_layout binary16 = {11, 5, false};
    static const dwki_float_layout binary32 = {24, 8, false};
    static const dwki_float_layout binary64 = {53, 11, false};
    static const dwki_float_layout binary128 = {113, 15, false};
    static const dwki_float_layout x87 = {64, 15, true};
    if (type.encoding != DWK_ATE_float)
        return NULL;
    if (type.float_format != DWK_FLOAT_IEEE)
        return type.float_format == DWK_FLOAT_X87 && type.size >= 10 ? &x87 : NULL;
    switch (type.size) {
    case 2: return &binary16;
    case 4: return &binary32;
    case 8: return &binary64;
    case 16: return &binary128;
    default: return NULL;
    }
}

static bool is_zero(dwki_float value)
{
    return value.kind == DWKI_FINITE && wide_is_zero(value.significand);
}

static wide shift_right_sticky(wide significand, uint64_t bits)
{
    wide shifted = wide_shift_right(significand, bits);
    shifted.low |= !wide_is_zero(wide_low_bits(significand, bits));
    return shifted;
}

static dwki_float normalise(dwki_float value)
{
    if (wide_bit(value.significand, LEADING_BIT + 1)) {
        value.significand = shift_right_sticky(value.significand, 1);
        value.exponent++;
    }
    while (!wide_is_zero(value.significand) && !wide_bit(value.significand, LEADING_BIT)) {
        value.significand = wide_shift_left(value.significand, 1);
        value.exponent--;
    }
    return value;
}

static unsigned stored_bits(const dwki_float_layout *layout)
{
    return layout->precision - !layout->stores_leading_bit;
}

static int32_t largest_exponent(const dwki_float_layout *layout)
{
    return ((int32_t)1 << layout->exponent_bits) - 1;
}

dwki_float dwki_float_unpack(wide bits, const dwki_float_layout *layout)
{
    unsigned fraction_bits = layout->precision - 1;
    int32_t largest = largest_exponent(layout);
    int32_t biased = (int32_t)(wide_shift_right(bits, stored_bits(layout)).low & (uint64_t)largest);
    dwki_float value = {.negative = wide_bit(bits, stored_bits(layout) + layout->exponent_bits)};
    if (biased == largest) {
        bool has_payload = !wide_is_zero(wide_low_bits(bits, fraction_bits));
        value.kind = has_payload ? DWKI_NOT_A_NUMBER : DWKI_INFINITE;
        return value;
    }
    value.significand = wide_low_bits(bits, stored_bits(layout));
    if (biased != 0 && !layout->stores_leading_bit)
        value.significand = wide_or(value.significand, wide_shift_left(wide_of(1), fraction_bits));
    value.exponent = (biased == 0 ? 1 : biased) - largest / 2 - (int32_t)fraction_bits;
    return normalise(value);
}

/* Rounds a finite value to the layout's precision, and returns its biased exponent. */
static int32_t round_to_layout(dwki_float *value, const dwki_float_layout *layout)
{
    *value = normalise(*value);
    int32_t biased = value->exponent + LEADING_BIT + largest_exponent(layout) / 2;
    uint64_t dropped = LEADING_BIT + 1 - layout->precision;
    if (biased < 1) {
        dropped += (uint64_t)(1 - biased);
        biased = 1;
    }
    wide with_guard = shift_right_sticky(value->significand, dropped - 2);
    bool rounds_up = (with_guard.low & 2) != 0 && (with_guard.low & 5) != 0;
    value->significand = wide_add(wide_shift_right(with_guard, 2), wide_of(rounds_up));
    if (wide_bit(value->significand, layout->precision)) {
        value->significand = wide_shift_right(value->significand, 1);
        biased++;
    }
    return wide_bit(value->significand, layout->precision - 1) ? biased : 0;
}

wide dwki_float_pack(dwki_float value, const dwki_float_layout *layout)
{
    int32_t largest = largest_exponent(layout);
    int32_t biased = value.kind == DWKI_FINITE ? round_to_layout(&value, layout) : largest;
    if (biased >= largest) {
        biased = largest;
        wide top_two_bits = wide_of(value.kind == DWKI_NOT_A_NUMBER ? 3 : 2);
        value.significand = wide_shift_left(top_two_bits, layout->precision - 2);
    }
    uint64_t head = (uint64_t)value.negative << layout->exponent_bits | (uint64_t)biased;
    return wide_or(wide_shift_left(wide_of(head), stored_bits(layout)),
                   wide_low_bits(value.significand, stored_bits(layout)));
}

static int compare_magnitudes(dwki_float a, dwki_float b)
{
    if (a.kind != DWKI_FINITE || b.kind != DWKI_FINITE)
        return (a.kind != DWKI_FINITE) - (b.kind != DWKI_FINITE);
    if (!is_zero(a) && !is_zero(b) && a.exponent != b.exponent)
        return a.exponent < b.exponent ? -1 : 1;
    return wide_compare(a.significand, b.significand);
}

int dwki_float_compare(dwki_float a, dwki_float b)
{
    if (is_zero(a) && is_zero(b))
        return 0;
    int order = a.negative != b.negative ? 1 : compare_magnitudes(a, b);
    return a.negative ? -order : order;
}

dwki_float dwki_float_add(dwki_float a, dwki_float b)
{
    if (a.kind == DWKI_NOT_A_NUMBER || b.kind == DWKI_NOT_A_NUMBER)
        return not_a_number;
    int order = compare_magnitudes(a, b);
    if (order == 0 && a.negative != b.negative)
        return a.kind == DWKI_INFINITE ? not_a_number : (dwki_float){.kind = DWKI_FINITE};
    dwki_float larger = order < 0 ? b : a;
    dwki_float smaller = order < 0 ? a : b;
    if (larger.kind == DWKI_INFINITE || is_zero(smaller))
        return larger;
    wide aligned =
        shift_right_sticky(smaller.significand, (uint64_t)(larger.exponent - smaller.exponent));
    larger.significand = a.negative == b.negative ? wide_add(larger.significand, aligned)
                                                  : wide_subtract(larger.significand, aligned);
    return larger;
}

dwki_float dwki_float_multiply(dwki_float a, dwki_float b)
{
    dwki_float product = {.negative = a.negative != b.negative};
    if (a.kind == DWKI_NOT_A_NUMBER || b.kind == DWKI_NOT_A_NUMBER)
        return not_a_number;
    if (a.kind == DWKI_INFINITE || b.kind == DWKI_INFINITE) {
        product.kind = DWKI_INFINITE;
        return is_zero(a) || is_zero(b) ? not_a_number : product;
    }
    uint64_t dropped = 0;
    for (unsigned bit = 0; bit <= LEADING_BIT; bit++) {
        if (wide_bit(b.significand, bit))
            product.significand = wide_add(product.significand, a.significand);
        dropped |= product.significand.low & 1;
        product.significand = wide_shift_right(product.significand, 1);
    }
    product.significand.low |= dropped;
    product.exponent = a.exponent + b.exponent + LEADING_BIT + 1;
    return product;
}

dwki_float dwki_float_divide(dwki_float a, dwki_float b)
{
    dwki_float quotient = {.negative = a.negative != b.negative};
    if (a.kind == DWKI_NOT_A_NUMBER || b.kind == DWKI_NOT_A_NUMBER || (is_zero(a) && is_zero(b)) ||
        (a.kind == DWKI_INFINITE && b.kind == DWKI_INFINITE))
        return not_a_number;
    if (a.kind == DWKI_INFINITE || is_zero(b))
        quotient.kind = DWKI_INFINITE;
    if (quotient.kind == DWKI_INFINITE || b.kind == DWKI_INFINITE)
        return quotient;
    wide remainder = a.significand;
    for (unsigned bit = 0; bit <= LEADING_BIT; bit++) {
        quotient.significand = wide_shift_left(quotient.significand, 1);
        if (wide_compare(remainder, b.significand) >= 0) {
            remainder = wide_subtract(remainder, b.significand);
            quotient.significand.low |= 1;
        }
        remainder = wide_shift_left(remainder, 1);
    }
    quotient.significand.low |= !wide_is_zero(remainder);
    quotient.exponent = a.exponent - b.exponent - LEADING_BIT;
    return quotient;
}
