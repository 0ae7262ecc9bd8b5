#include "scalars.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool bit_of(scalar number, unsigned index)
{
    return (index < 64 ? number.low >> index : number.high >> (index - 64)) & 1;
}

static void append_bit(scalar *number, bool bit)
{
    number->high = number->high << 1 | number->low >> 63;
    number->low = number->low << 1 | bit;
}

scalar scalar_from_bits(const uint8_t *bytes, unsigned offset, unsigned width, bool big_endian)
{
    scalar number = {.width = width};
    for (unsigned i = 0; i < width; i++) {
        unsigned at = big_endian ? offset + i : offset + width - 1 - i;
        append_bit(&number, bytes[at / 8] >> (big_endian ? 7 - at % 8 : at % 8) & 1);
    }
    return number;
}

/* Multiplies a decimal number, stored from its last digit, and adds `carry`. */
static void multiply_and_add(uint8_t *digits, size_t count, unsigned factor, unsigned carry)
{
    for (size_t i = 0; i < count; i++) {
        carry += digits[i] * factor;
        digits[i] = (uint8_t)(carry % 10);
        carry /= 10;
    }
}

void print_integer(scalar number, bool is_signed)
{
    bool is_negative = is_signed && number.width > 0 && bit_of(number, number.width - 1);
    uint8_t digits[40] = {0};
    for (unsigned i = number.width; i-- > 0;)
        multiply_and_add(digits, sizeof digits, 2, bit_of(number, i) != is_negative);
    multiply_and_add(digits, sizeof digits, 1, is_negative);
    size_t count = sizeof digits;
    while (count > 1 && digits[count - 1] == 0)
        count--;
    if (is_negative)
        putchar('-');
    while (count-- > 0)
        putchar('0' + digits[count]);
}

const float_format *float_format_of(uint64_t size, const char *name, bool is_x86)
{
    static const float_format half = {5, 10, false, 5}, brain = {8, 7, false, 4},
                              single = {8, 23, false, 9}, twice = {11, 52, false, 17},
                              x87 = {15, 63, true, 21}, quadruple = {15, 112, false, 18};
    switch (size) {
    case 2: return name && strstr(name, "bf16") ? &brain : &half;
    case 4: return &single;
    case 8: return &twice;
    case 10:
    case 12: return is_x86 ? &x87 : NULL;
    case 16: return is_x86 && !(name && strstr(name, "128")) ? &x87 : &quadruple;
    default: return NULL;
    }
}

void print_float(scalar bits, const float_format *format)
{
    unsigned sign_at = float_width(format) - 1;
    int exponent = 0, all_ones = (1 << format->exponent_bits) - 1;
    for (unsigned i = 1; i <= format->exponent_bits; i++)
        exponent = exponent * 2 + bit_of(bits, sign_at - i);
    long double fraction = 0;
    for (unsigned i = 0; i < format->fraction_bits; i++)
        fraction = (fraction + bit_of(bits, i)) / 2;
    bool leading = format->stores_leading_bit ? bit_of(bits, format->fraction_bits) : exponent > 0;

    if (bit_of(bits, sign_at))
        putchar('-');
    if (exponent == all_ones)
        fputs(fraction > 0 ? "nan" : "inf", stdout);
    else
        printf("%.*Lg", format->digits,
               ldexpl(leading + fraction, (exponent > 0 ? exponent : 1) - all_ones / 2));
}

void print_escaped(uint8_t byte, char quote)
{
    if (byte >= '\a' && byte <= '\r')
        printf("\\%c", "abtnvfr"[byte - '\a']);
    else if (byte < ' ' || byte > '~')
        printf("\\%03o", byte);
    else
        printf(byte == '\\' || byte == (uint8_t)quote ? "\\%c" : "%c", byte);
}
