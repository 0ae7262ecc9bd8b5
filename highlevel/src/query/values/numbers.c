/* The numbers that scalars hold, whatever the formats of the target and the host. */
#include "query/types/data_model.h"
#include "query/values/datum.h"

#include <float.h>
#include <math.h>

enum {
    MAX_BITS = 128,
    MAX_SCALE = 4096, /* of a fixed-point type */
};

static bool bit_of(dwki_number number, unsigned index)
{
    return (index < 64 ? number.low >> index : number.high >> (index - 64)) & 1;
}

/* `width` bits from bit `offset` of `bytes`, numbered as in dwk_member. */
static dwki_number gather_bits(const uint8_t *bytes, unsigned offset, unsigned width,
                               bool big_endian)
{
    dwki_number number = {0};
    unsigned step = offset == 0 && width % 8 == 0 ? 8 : 1;
    for (unsigned done = 0; done < width; done += step) {
        unsigned at = big_endian ? offset + done : offset + width - step - done;
        unsigned shift = big_endian ? 8 - step - at % 8 : at % 8;
        number.high = number.high << step | number.low >> (64 - step);
        number.low = number.low << step | ((unsigned)bytes[at / 8] >> shift & ((1U << step) - 1));
    }
    return number;
}

dwk_status dwki_place_bits(const dwk_datum *datum, const dwk_datum_place *place, uint64_t width,
                           bool big_endian, dwki_number *number, dwki_reading *reading)
{
    if (width > MAX_BITS)
        return DWK_NOT_FOUND;
    uint8_t data[MAX_BITS / 8 + 1], known[sizeof data];
    dwk_variable_bytes bytes = {data, (place->bit_ + (size_t)width + 7) / 8, .known = known};
    DWKI_TRY(dwki_place_read(datum, place, &bytes, reading));
    *number = gather_bits(data, place->bit_, (unsigned)width, big_endian);
    if (bytes.gaps == 0)
        return DWK_OK;
    for (size_t i = 0; i < bytes.size; i++)
        known[i] = (uint8_t)~known[i];
    dwki_number unknown = gather_bits(known, place->bit_, (unsigned)width, big_endian);
    return unknown.low == 0 && unknown.high == 0 ? DWK_OK : dwki_fail_gap(reading, bytes.gaps);
}

static dwk_status read_scalar_type(const dwk_datum *datum, dwki_scalar_type *scalar,
                                   dwki_reading *reading)
{
    const dwk_encoding *encoding = dwki_datum_encoding(datum);
    *scalar = (dwki_scalar_type){datum->bare_, encoding->address_size, .encoding = DWK_ATE_address,
                                 .big_endian = encoding->big_endian};
    switch (datum->kind) {
    case DWK_DATUM_POINTER:
    case DWK_DATUM_REFERENCE:
        (void)dwk_die_unsigned(&datum->bare_, DWK_AT_byte_size, &scalar->size, NULL);
        return DWK_OK;
    case DWK_DATUM_CHARACTER:
        if (!datum->type.unit) {
            scalar->size = 1;
            scalar->encoding = DWK_ATE_unsigned_char;
            return DWK_OK;
        }
        break;
    case DWK_DATUM_INTEGER:
    case DWK_DATUM_BOOLEAN:
    case DWK_DATUM_ENUMERATION:
    case DWK_DATUM_REAL:
    case DWK_DATUM_COMPLEX: break;
    default: return DWK_NOT_FOUND;
    }
    return dwki_scalar_type_read(&datum->bare_, scalar, &reading->error);
}

/* A base type may fill only the low bits of its bytes, as _BitInt(7) does. */
static uint64_t value_bits(const dwk_datum *datum, const dwki_scalar_type *scalar, uint64_t stored)
{
    dwk_attr bits;
    return datum->bit_size_ == 0 &&
                   dwk_die_attr(&scalar->base, DWK_AT_bit_size, &bits, NULL) == DWK_OK &&
                   bits.raw > 0 && bits.raw < stored
               ? bits.raw
               : stored;
}

static dwk_status read_integer(const dwk_datum *datum, const dwki_scalar_type *scalar,
                               dwki_number *number, dwki_reading *reading)
{
    if (scalar->size > MAX_BITS / 8)
        return DWK_NOT_FOUND;
    uint64_t stored = datum->bit_size_ != 0 ? datum->bit_size_ : scalar->size * 8;
    DWKI_TRY(dwki_place_bits(datum, &datum->place_, stored, scalar->big_endian, number, reading));
    unsigned width = (unsigned)value_bits(datum, scalar, stored);
    number->is_negative = scalar->is_signed && width > 0 && bit_of(*number, width - 1);
    number->low = dwki_extend(number->low, width, scalar->is_signed);
    number->high = width > 64 ? dwki_extend(number->high, width - 64, scalar->is_signed)
                              : 0 - (uint64_t)number->is_negative;
    if (scalar->bias != 0) {
        number->low += (uint64_t)scalar->bias;
        number->high += (number->low < (uint64_t)scalar->bias) - (uint64_t)(scalar->bias < 0);
        number->is_negative = number->high >> 63;
    }
    return DWK_OK;
}

dwk_status dwki_datum_integer(const dwk_datum *datum, dwki_scalar_type *scalar, dwki_number *number,
                              dwki_reading *reading)
{
    if (datum->kind == DWK_DATUM_REAL || datum->kind == DWK_DATUM_COMPLEX)
        return DWK_NOT_FOUND;
    DWKI_TRY(read_scalar_type(datum, scalar, reading));
    return read_integer(datum, scalar, number, reading);
}

dwk_status dwki_datum_word(const dwk_datum *datum, uint64_t *word, dwki_reading *reading)
{
    dwki_scalar_type scalar;
    dwki_number number;
    DWKI_TRY(dwki_datum_integer(datum, &scalar, &number, reading));
    *word = number.low;
    return DWK_OK;
}

static dwk_status read_64_bits(const dwk_datum *datum, bool as_signed, uint64_t *bits,
                               dwk_error *error)
{
    dwki_reading reading;
    dwki_scalar_type scalar;
    dwki_number number = {0};
    dwki_reading_begin(&reading, &datum->bare_);
    DWKI_TRY(
        dwki_reading_end(&reading, dwki_datum_integer(datum, &scalar, &number, &reading), error));
    *bits = number.low;
    bool fits = number.high == 0 - (uint64_t)number.is_negative &&
                number.is_negative == (as_signed && number.low >> 63);
    return fits ? DWK_OK : dwki_fail(error, DWK_E_OVERFLOW, "the number does not fit");
}

dwk_status dwk_datum_unsigned(const dwk_datum *datum, uint64_t *number, dwk_error *error)
{
    return read_64_bits(datum, false, number, error);
}

dwk_status dwk_datum_signed(const dwk_datum *datum, int64_t *number, dwk_error *error)
{
    uint64_t bits = 0;
    dwk_status status = read_64_bits(datum, true, &bits, error);
    *number = (int64_t)bits;
    return status;
}

typedef struct float_format {
    unsigned exponent_bits;
    unsigned fraction_bits;
    bool stores_leading_bit;
    int digits;
} float_format;

/* Only a type's name tells apart the formats of one size. */
static const float_format *format_of(const dwk_die *type, uint64_t size)
{
    static const float_format half = {5, 10, false, 5}, brain = {8, 7, false, 4},
                              single = {8, 23, false, 9}, twice = {11, 52, false, 17},
                              x87 = {15, 63, true, 21}, quadruple = {15, 112, false, 18};
    if (size == 4 || size == 8)
        return size == 4 ? &single : &twice;
    const char *name = dwki_die_name_or_empty(type);
    if (size == 2)
        return strstr(name, "bf16") ? &brain : &half;
    uint8_t long_double = dwki_data_model_of(dwk_unit_get_info(type->unit)->context)->long_double;
    bool is_quadruple = long_double == DWK_FLOAT_IEEE ||
                        (strstr(name, "128") && !strstr(name, "ibm")) ||
                        (long_double == DWK_FLOAT_X87 && strstr(name, "kind=16"));
    if (size == 16 && is_quadruple)
        return &quadruple;
    return long_double == DWK_FLOAT_X87 && size >= 10 && size <= 16 ? &x87 : NULL;
}

static long double magnitude_of(uint64_t high, uint64_t low)
{
    return ldexpl((long double)high, 64) + (long double)low;
}

static long double decode_float(dwki_number bits, unsigned width, const float_format *format)
{
    int exponent = 0, all_ones = (1 << format->exponent_bits) - 1;
    for (unsigned i = 2; i <= format->exponent_bits + 1; i++)
        exponent = exponent * 2 + bit_of(bits, width - i);
    unsigned count = format->fraction_bits;
    long double fraction =
        ldexpl(magnitude_of(count > 64 ? dwki_extend(bits.high, count - 64, false) : 0,
                            dwki_extend(bits.low, count, false)),
               -(int)count);
    bool leading = format->stores_leading_bit ? bit_of(bits, count) : exponent > 0;
    long double value = exponent != all_ones ? ldexpl(leading + fraction,
                                                      (exponent > 0 ? exponent : 1) - all_ones / 2)
                        : fraction > 0       ? NAN
                                             : INFINITY;
    return bit_of(bits, width - 1) ? -value : value;
}

static dwk_status read_float(const dwk_datum *datum, const dwki_scalar_type *scalar, unsigned part,
                             dwki_real *real, dwki_reading *reading)
{
    uint64_t size = datum->kind == DWK_DATUM_COMPLEX ? scalar->size / 2 : scalar->size;
    const float_format *format = format_of(&scalar->base, size);
    if (!format)
        return DWK_NOT_FOUND;
    unsigned width = 1 + format->exponent_bits + format->stores_leading_bit + format->fraction_bits;
    dwk_datum_place place = dwki_place_moved(datum->place_, part * size * 8);
    dwki_number bits;
    DWKI_TRY(dwki_place_bits(datum, &place, width, scalar->big_endian, &bits, reading));
    *real = (dwki_real){decode_float(bits, width, format), format->digits};
    return DWK_OK;
}

/* A constant, which GCC writes as a block if it needs over 64 bits. */
static bool read_factor(const dwk_die *die, uint32_t name, long double *factor)
{
    dwk_attr attr;
    dwk_bytes block;
    if (dwk_die_attr(die, name, &attr, NULL) != DWK_OK)
        return false;
    if (dwk_attr_kind_of(&attr) == DWK_ATTR_CONSTANT) {
        *factor = (long double)attr.raw;
    } else if (dwk_attr_kind_of(&attr) == DWK_ATTR_BLOCK &&
               dwk_attr_block(&attr, &block, NULL) == DWK_OK && block.size <= MAX_BITS / 8) {
        dwki_number wide = gather_bits(block.data, 0, (unsigned)block.size * 8,
                                       dwk_unit_get_info(die->unit)->encoding.big_endian);
        *factor = magnitude_of(wide.high, wide.low);
    } else {
        return false;
    }
    return *factor > 0;
}

/* Applies the scale of a fixed-point type (DWARF 5, 5.1.3). False if it has none that is known. */
static bool scale(const dwk_die *type, long double *value)
{
    dwk_attr attr;
    dwk_die small;
    int64_t power;
    long double numerator, denominator;
    if (dwk_die_reference(type, DWK_AT_small, &small, NULL) == DWK_OK) {
        if (!read_factor(&small, DWK_AT_GNU_numerator, &numerator) ||
            !read_factor(&small, DWK_AT_GNU_denominator, &denominator))
            return false;
        *value = *value * numerator / denominator;
        return true;
    }
    bool is_binary = dwk_die_attr(type, DWK_AT_binary_scale, &attr, NULL) == DWK_OK;
    if ((!is_binary && dwk_die_attr(type, DWK_AT_decimal_scale, &attr, NULL) != DWK_OK) ||
        dwk_attr_signed(&attr, &power, NULL) != DWK_OK || power < -MAX_SCALE || power > MAX_SCALE)
        return false;
    long double factor = 1;
    for (int64_t i = power < 0 ? -power : power; i > 0; i--)
        factor *= is_binary ? 2 : 10;
    *value = power < 0 ? *value / factor : *value * factor;
    return true;
}

dwk_status dwki_datum_real(const dwk_datum *datum, unsigned part, dwki_real *real,
                           dwki_reading *reading)
{
    dwki_scalar_type scalar;
    dwki_number number;
    DWKI_TRY(read_scalar_type(datum, &scalar, reading));
    if (scalar.encoding == DWK_ATE_float || scalar.encoding == DWK_ATE_complex_float)
        return read_float(datum, &scalar, part, real, reading);
    DWKI_TRY(read_integer(datum, &scalar, &number, reading));
    real->digits = LDBL_DIG < 18 ? LDBL_DIG : 18;
    real->value = number.is_negative ? -(magnitude_of(~number.high, ~number.low) + 1)
                                     : magnitude_of(number.high, number.low);
    return datum->kind != DWK_DATUM_REAL || scale(&scalar.base, &real->value) ? DWK_OK
                                                                              : DWK_NOT_FOUND;
}

dwk_status dwk_datum_real(const dwk_datum *datum, double *number, dwk_error *error)
{
    if (datum->kind == DWK_DATUM_COMPLEX)
        return DWK_NOT_FOUND;
    dwki_reading reading;
    dwki_real real = {0};
    dwki_reading_begin(&reading, &datum->bare_);
    DWKI_TRY(dwki_reading_end(&reading, dwki_datum_real(datum, 0, &real, &reading), error));
    *number = (double)real.value;
    return DWK_OK;
}
