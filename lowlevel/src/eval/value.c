#include "value.h"

#include <dwki/fail.h>

#include "soft_float.h"

enum {
    GENERIC = 0,
    UNORDERED = 2
};

wide dwki_bits_from_bytes(dwk_bytes bytes, bool big_endian)
{
    wide bits = wide_of(0);
    for (size_t i = bytes.size < sizeof bits ? bytes.size : sizeof bits; i-- > 0;) {
        bits = wide_shift_left(bits, 8);
        bits.low |= bytes.data[big_endian ? bytes.size - 1 - i : i];
    }
    return bits;
}

void dwk_value_to_bytes(const dwk_value *value, bool big_endian, uint8_t out[16])
{
    unsigned size = value->type.size < 16 ? value->type.size : 16;
    for (unsigned i = 0; i < size; i++)
        out[big_endian ? size - 1 - i : i] =
            (uint8_t)wide_shift_right(dwki_value_bits(value), 8 * i).low;
}

static bool is_signed(dwk_value_type type)
{
    return type.encoding == DWK_ATE_signed || type.encoding == DWK_ATE_signed_char ||
           type.encoding == DWK_ATE_signed_fixed;
}

static bool is_integer(dwk_value_type type)
{
    switch (type.encoding) {
    case GENERIC:
    case DWK_ATE_address:
    case DWK_ATE_boolean:
    case DWK_ATE_unsigned:
    case DWK_ATE_unsigned_char:
    case DWK_ATE_unsigned_fixed:
    case DWK_ATE_UTF:
    case DWK_ATE_UCS:
    case DWK_ATE_ASCII: return true;
    default: return is_signed(type);
    }
}

/* The generic type is signed for DW_OP_abs, DW_OP_div and comparisons. */
static bool acts_signed(dwk_value_type type)
{
    return type.encoding == GENERIC || is_signed(type);
}

static bool sign_bit(const dwk_value *value)
{
    return wide_bit(dwki_value_bits(value), 8U * value->type.size - 1);
}

static wide sign_extended(const dwk_value *value)
{
    wide sign = sign_bit(value) ? wide_not(wide_of(0)) : wide_of(0);
    return wide_or(dwki_value_bits(value), wide_shift_left(sign, 8U * value->type.size));
}

static wide magnitude(const dwk_value *value, bool negative)
{
    return negative ? wide_negate(sign_extended(value)) : dwki_value_bits(value);
}

dwk_status dwki_value_require_integer(const dwk_value *value, dwk_error *error)
{
    if (is_integer(value->type))
        return DWK_OK;
    return dwki_fail(error, DWK_E_MALFORMED, "an operation needs an integer, and has another type");
}

static dwk_status fail_type(dwk_error *error)
{
    return dwki_fail(error, DWK_E_UNSUPPORTED, "cannot compute with values of this base type");
}

static wide multiply(wide a, wide b)
{
    enum {
        HALF = 32
    };
    uint64_t a0 = a.low & UINT32_MAX, a1 = a.low >> HALF;
    uint64_t b0 = b.low & UINT32_MAX, b1 = b.low >> HALF;
    wide product = {a0 * b0, a1 * b1 + a.low * b.high + a.high * b.low};
    product = wide_add(product, wide_shift_left(wide_of(a0 * b1), HALF));
    return wide_add(product, wide_shift_left(wide_of(a1 * b0), HALF));
}

static wide divide(wide a, wide b, wide *remainder)
{
    if ((a.high | b.high) == 0) {
        *remainder = wide_of(a.low % b.low);
        return wide_of(a.low / b.low);
    }
    wide quotient = wide_of(0);
    *remainder = wide_of(0);
    for (unsigned bit = 128; bit-- > 0;) {
        *remainder = wide_or(wide_shift_left(*remainder, 1), wide_of(wide_bit(a, bit)));
        quotient = wide_shift_left(quotient, 1);
        if (wide_compare(*remainder, b) >= 0) {
            *remainder = wide_subtract(*remainder, b);
            quotient.low |= 1;
        }
    }
    return quotient;
}

/* Rounds towards zero, as C does. */
static wide quotient_or_remainder(uint32_t opcode, const dwk_value *left, const dwk_value *right)
{
    bool has_sign = opcode == DWK_OP_div ? acts_signed(left->type) : is_signed(left->type);
    bool left_negative = has_sign && sign_bit(left);
    bool right_negative = has_sign && sign_bit(right);
    wide remainder;
    wide quotient =
        divide(magnitude(left, left_negative), magnitude(right, right_negative), &remainder);
    if (opcode == DWK_OP_mod)
        return left_negative ? wide_negate(remainder) : remainder;
    return left_negative != right_negative ? wide_negate(quotient) : quotient;
}

static bool is_comparison(uint32_t opcode)
{
    return opcode >= DWK_OP_eq && opcode <= DWK_OP_ne;
}

/* `order` is -1, 0, 1 or UNORDERED. */
static bool comparison_holds(uint32_t opcode, int order)
{
    switch (opcode) {
    case DWK_OP_eq: return order == 0;
    case DWK_OP_ge: return order == 0 || order == 1;
    case DWK_OP_gt: return order == 1;
    case DWK_OP_le: return order <= 0;
    case DWK_OP_lt: return order < 0;
    default: return order != 0;
    }
}

static int integer_order(const dwk_value *left, const dwk_value *right)
{
    if (acts_signed(left->type) && sign_bit(left) != sign_bit(right))
        return sign_bit(left) ? -1 : 1;
    return wide_compare(dwki_value_bits(left), dwki_value_bits(right));
}

static wide integer_binary(uint32_t opcode, const dwk_value *left, const dwk_value *right)
{
    wide a = dwki_value_bits(left);
    wide b = dwki_value_bits(right);
    uint64_t distance = b.high != 0 ? UINT64_MAX : b.low;
    switch (opcode) {
    case DWK_OP_and: return (wide){a.low & b.low, a.high & b.high};
    case DWK_OP_or: return wide_or(a, b);
    case DWK_OP_xor: return (wide){a.low ^ b.low, a.high ^ b.high};
    case DWK_OP_plus: return wide_add(a, b);
    case DWK_OP_minus: return wide_subtract(a, b);
    case DWK_OP_mul: return multiply(a, b);
    case DWK_OP_div:
    case DWK_OP_mod: return quotient_or_remainder(opcode, left, right);
    case DWK_OP_shl: return wide_shift_left(a, distance);
    case DWK_OP_shr: return wide_shift_right(a, distance);
    case DWK_OP_shra:
        return sign_bit(left) ? wide_not(wide_shift_right(wide_not(sign_extended(left)), distance))
                              : wide_shift_right(a, distance);
    default: return wide_of(comparison_holds(opcode, integer_order(left, right)));
    }
}

static dwk_status float_binary(uint32_t opcode, const dwk_value *left, const dwk_value *right,
                               wide *result, dwk_error *error)
{
    const dwki_float_layout *layout = dwki_float_layout_of(left->type);
    if (!layout || layout != dwki_float_layout_of(right->type))
        return fail_type(error);
    dwki_float a = dwki_float_unpack(dwki_value_bits(left), layout);
    dwki_float b = dwki_float_unpack(dwki_value_bits(right), layout);
    if (is_comparison(opcode)) {
        bool is_ordered = a.kind != DWKI_NOT_A_NUMBER && b.kind != DWKI_NOT_A_NUMBER;
        *result =
            wide_of(comparison_holds(opcode, is_ordered ? dwki_float_compare(a, b) : UNORDERED));
        return DWK_OK;
    }
    b.negative ^= opcode == DWK_OP_minus;
    if (opcode == DWK_OP_plus || opcode == DWK_OP_minus)
        a = dwki_float_add(a, b);
    else if (opcode == DWK_OP_mul)
        a = dwki_float_multiply(a, b);
    else if (opcode == DWK_OP_div)
        a = dwki_float_divide(a, b);
    else
        return dwki_value_require_integer(left, error);
    *result = dwki_float_pack(a, layout);
    return DWK_OK;
}

/* The standard wants one type, but LLVM converts only one operand of an operation on narrow
 * integers, and leaves the other generic. It means a signed DW_OP_div even for an unsigned type. */
static void narrow_generic_operand(uint32_t opcode, dwk_value *left, dwk_value *right)
{
    if ((left->type.encoding == GENERIC) == (right->type.encoding == GENERIC))
        return;
    dwk_value_type type = left->type.encoding == GENERIC ? right->type : left->type;
    if (!is_integer(type) || (type.size >= left->type.size && type.size >= right->type.size))
        return;
    if (opcode == DWK_OP_div)
        type.encoding = DWK_ATE_signed;
    *left = dwki_value_of(dwki_value_bits(left), type);
    *right = dwki_value_of(dwki_value_bits(right), type);
}

dwk_status dwki_value_binary(uint32_t opcode, dwk_value *value, dwk_value *right,
                             dwk_value_type generic, dwk_error *error)
{
    bool is_shift = opcode == DWK_OP_shl || opcode == DWK_OP_shr || opcode == DWK_OP_shra;
    if (!is_shift)
        narrow_generic_operand(opcode, value, right);
    if (is_integer(value->type) != is_integer(right->type) ||
        (value->type.size != right->type.size && !is_shift))
        return dwki_fail(error, DWK_E_MALFORMED, "an operation's operands have different types");
    wide result = wide_of(0);
    if (!is_integer(value->type))
        DWKI_TRY(float_binary(opcode, value, right, &result, error));
    else if ((opcode == DWK_OP_div || opcode == DWK_OP_mod) && wide_is_zero(dwki_value_bits(right)))
        return dwki_fail(error, DWK_E_MALFORMED, "an expression divides by zero");
    else
        result = integer_binary(opcode, value, right);
    *value = dwki_value_of(result, is_comparison(opcode) ? generic : value->type);
    return DWK_OK;
}

dwk_status dwki_value_unary(uint32_t opcode, dwk_value *value, dwk_error *error)
{
    wide bits = dwki_value_bits(value);
    if (opcode == DWK_OP_not) {
        DWKI_TRY(dwki_value_require_integer(value, error));
        bits = wide_not(bits);
    } else if (!is_integer(value->type)) {
        const dwki_float_layout *layout = dwki_float_layout_of(value->type);
        if (!layout)
            return fail_type(error);
        dwki_float number = dwki_float_unpack(bits, layout);
        number.negative = opcode == DWK_OP_neg && !number.negative;
        bits = dwki_float_pack(number, layout);
    } else if (opcode == DWK_OP_neg || (acts_signed(value->type) && sign_bit(value))) {
        bits = wide_negate(bits);
    }
    *value = dwki_value_of(bits, value->type);
    return DWK_OK;
}

/* Rounds towards zero. As in C, the result must fit. */
static dwk_status float_to_integer(dwki_float number, dwk_value_type type, wide *bits,
                                   dwk_error *error)
{
    uint64_t up = number.exponent > 0 ? (uint64_t)number.exponent : 0;
    uint64_t down = number.exponent < 0 ? (uint64_t)-number.exponent : 0;
    wide whole = wide_shift_right(wide_shift_left(number.significand, up), down);
    /* A normalised significand has one spare bit. */
    if (number.kind != DWKI_FINITE || up > 1 ||
        !wide_is_zero(wide_shift_right(whole, 8U * type.size)))
        return dwki_fail(error, DWK_E_OVERFLOW, "a float does not fit the integer type");
    *bits = number.negative ? wide_negate(whole) : whole;
    return DWK_OK;
}

dwk_status dwki_value_convert(dwk_value *value, dwk_value_type type, dwk_error *error)
{
    const dwki_float_layout *from = dwki_float_layout_of(value->type);
    const dwki_float_layout *to = dwki_float_layout_of(type);
    if ((!from && !is_integer(value->type)) || (!to && !is_integer(type)))
        return fail_type(error);
    bool negative = is_signed(value->type) && sign_bit(value);
    dwki_float number = {.negative = negative, .significand = magnitude(value, negative)};
    if (from)
        number = dwki_float_unpack(dwki_value_bits(value), from);
    wide bits = wide_of(0);
    if (to)
        bits = dwki_float_pack(number, to);
    else if (from)
        DWKI_TRY(float_to_integer(number, type, &bits, error));
    else
        bits = negative ? sign_extended(value) : dwki_value_bits(value);
    *value = dwki_value_of(bits, type);
    return DWK_OK;
}
