/* Typed arithmetic against the host compiler's own, on seeded operands. */
#include <dwarf/lowlevel/eval.h>

#include "support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The host's widest integers. */
#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 uwide;
__extension__ typedef __int128 swide;
#else
typedef uint64_t uwide;
typedef int64_t swide;
#endif

enum {
    WIDE_SIZE = sizeof(uwide),
    WIDE_BITS = 8 * WIDE_SIZE,
};

/* A value's bytes, the least significant first. */
typedef struct image {
    uint8_t bytes[16];
} image;

/* Copies a number from the host's byte order to an image's, or back. */
static void copy_number(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t source = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? size - 1 - i : i;
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[source];
    }
}

static image image_of(const void *number, size_t size)
{
    image result = {{0}};
    copy_number(result.bytes, number, size);
    return result;
}

static image integer(uwide number)
{
    return image_of(&number, sizeof number);
}

static bool equal(image a, image b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
__extension__ typedef __float128 quad;
#endif

/* A type's offset in the unit is its encoding, its size and its float format. */
#define TYPE(encoding, size, format) ((uint64_t)DWK_ATE_##encoding << 16 | (size) << 8 | (format))

static bool answer_type(void *user, const dwk_eval_request *request, dwk_eval_answer *answer)
{
    (void)user;
    answer->type = (dwk_value_type){.encoding = (uint8_t)(request->number >> 16),
                                    .size = (uint8_t)(request->number >> 8),
                                    .float_format = (uint8_t)request->number};
    return true;
}

/* Pushes `a` and, for a binary operation, `b`, and runs one operation. */
static image compute(uint64_t type, image a, image b, uint32_t opcode, uint64_t target_type)
{
    const dwk_encoding encoding = {.version = 5, .address_size = 8};
    size_t type_size = (uint8_t)(type >> 8);
    dwk_expr_op ops[] = {
        {.opcode = DWK_OP_const_type, .operands = {type}, .block = {a.bytes, type_size}},
        {.opcode = DWK_OP_const_type, .operands = {type}, .block = {b.bytes, type_size}},
        {.opcode = opcode, .operands = {target_type}},
    };
    if (opcode == DWK_OP_convert || opcode == DWK_OP_neg || opcode == DWK_OP_abs ||
        opcode == DWK_OP_not)
        ops[1].opcode = DWK_OP_nop;
    uint8_t bytes[64];
    size_t used = 0;
    for (size_t i = 0, size = 0; i < COUNT(ops); i++, used += size)
        (void)dwk_expr_encode(&ops[i], encoding, bytes + used, sizeof bytes - used, &size, NULL);
    dwk_value stack[2];
    dwk_eval eval;
    dwk_eval_options options = {.struct_size = sizeof options,
                                .arch = LDBL_MANT_DIG == 64 ? DWK_ARCH_X86_64 : DWK_ARCH_AARCH64};
    dwk_eval_begin(&eval, (dwk_bytes){bytes, used}, encoding, stack, COUNT(stack), &options);
    dwk_piece piece;
    dwk_error error;
    if (dwk_eval_next_with(&eval, answer_type, NULL, &piece, &error) != DWK_OK)
        ck_abort_msg("%s: %s", dwk_constant_name(DWK_FAMILY_OP, opcode), error.what);
    image result = {{0}};
    dwk_value_to_bytes(&piece.value, false, result.bytes);
    return result;
}

static image convert(uint64_t type, image value, uint64_t target_type)
{
    return compute(type, value, value, DWK_OP_convert, target_type);
}

/* Check's own assertions cost a system call each. */
#define require(condition, round)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("round %u: %s", round, #condition);                                       \
    } while (0)

/* Long runs of equal bits make carries and ties likely. */
static uwide random_bits(uint64_t *seed)
{
    uwide bits = next_random(seed);
    bits = bits << 32 << 32 | next_random(seed);
    uint64_t shape = next_random(seed);
    if (shape & 1)
        bits >>= (shape >> 8) % WIDE_BITS;
    if (shape & 2)
        bits <<= (shape >> 16) % WIDE_BITS;
    return shape & 4 ? ~bits : bits;
}

#define INTEGER(opcode, expected)                                                                  \
    require(equal(compute(type, integer((uwide)a), integer((uwide)b), DWK_OP_##opcode, 0),         \
                  integer((uwide)(expected) & mask)),                                              \
            round)
#define COMPARISONS(check)                                                                         \
    check(eq, a == b);                                                                             \
    check(ne, a != b);                                                                             \
    check(lt, a < b);                                                                              \
    check(le, a <= b);                                                                             \
    check(gt, a > b);                                                                              \
    check(ge, a >= b)

static void check_unsigned(unsigned size, uwide a, uwide b, unsigned round)
{
    uint64_t type = TYPE(unsigned, size, 0);
    uwide mask = ~(uwide)0 >> (WIDE_BITS - 8 * size);
    a &= mask;
    b &= mask;
    INTEGER(plus, a + b);
    INTEGER(minus, a - b);
    INTEGER(mul, a * b);
    INTEGER(and, a & b);
    INTEGER(or, a | b);
    INTEGER(xor, a ^ b);
    INTEGER(not, ~a);
    INTEGER(neg, -a);
    INTEGER(abs, a);
    COMPARISONS(INTEGER);
    if (b != 0) {
        INTEGER(div, a / b);
        INTEGER(mod, a % b);
    }
    b = round % 2 ? b % 140 : b;
    INTEGER(shl, b < WIDE_BITS ? a << b : 0);
    INTEGER(shr, b < WIDE_BITS ? a >> b : 0);
    require(equal(convert(type, integer(a), TYPE(signed, WIDE_SIZE, 0)), integer(a)), round);
}

static void check_signed(unsigned size, swide a, swide b, unsigned round)
{
    uint64_t type = TYPE(signed, size, 0);
    uwide mask = ~(uwide)0 >> (WIDE_BITS - 8 * size);
    a >>= WIDE_BITS - 8 * size;
    b >>= WIDE_BITS - 8 * size;
    INTEGER(abs, a < 0 ? -(uwide)a : (uwide)a);
    COMPARISONS(INTEGER);
    if (b != 0 && b != -1) {
        INTEGER(div, a / b);
        INTEGER(mod, a % b);
    }
    b &= WIDE_BITS - 1;
    INTEGER(shra, a >> b);
    require(
        equal(convert(type, integer((uwide)a), TYPE(unsigned, WIDE_SIZE, 0)), integer((uwide)a)),
        round);
}

START_TEST(integers_wrap_at_their_own_size)
{
    uint64_t seed = 5;
    for (unsigned round = 0; round < 4000; round++) {
        unsigned size = round % 3 ? round % WIDE_SIZE + 1 : WIDE_SIZE;
        uwide a = random_bits(&seed);
        uwide b = round % 7 ? random_bits(&seed) : a;
        check_unsigned(size, a, b, round);
        check_signed(size, (swide)a, (swide)b, round);
    }
}
END_TEST

static image from_halves(const uint64_t high_and_low[2])
{
    image result;
    copy_number(result.bytes, &high_and_low[1], 8);
    copy_number(result.bytes + 8, &high_and_low[0], 8);
    return result;
}

/* A 32-bit host has no such type to compare with, so these answers are Python's. */
START_TEST(integers_of_sixteen_bytes)
{
    static const uint64_t a[2] = {0xfedcba9876543210, 0xf0e1d2c3b4a59687};
    static const struct {
        uint32_t opcode;
        uint64_t b[2], result[2];
    } cases[] = {
        {DWK_OP_plus, {0x12345678, 0x9abcdef00fedcba9}, {0xfedcba9888888889, 0x8b9eb1b3c4936230}},
        {DWK_OP_minus, {0x12345678, 0x9abcdef00fedcba9}, {0xfedcba98641fdb98, 0x5624f3d3a4b7cade}},
        {DWK_OP_mul, {0x12345678, 0x9abcdef00fedcba9}, {0x3691cf66c390362c, 0x62e3751fd3a86c1f}},
        {DWK_OP_div, {0x12345678, 0x9abcdef00fedcba9}, {0x0, 0xe00000000}},
        {DWK_OP_mod, {0x12345678, 0x9abcdef00fedcba9}, {0xf0, 0x11e0af85b4a59687}},
        {DWK_OP_shl, {0x0, 0x46}, {0x3874b0ed2965a1c0, 0x0}},
        {DWK_OP_shr, {0x0, 0x25}, {0x7f6e5d4, 0xc3b2a19087870e96}},
        {DWK_OP_shra, {0x0, 0x46}, {0xffffffffffffffff, 0xfffb72ea61d950c8}},
    };
    for (unsigned i = 0; i < COUNT(cases); i++) {
        image result = compute(TYPE(unsigned, 16, 0), from_halves(a), from_halves(cases[i].b),
                               cases[i].opcode, 0);
        require(equal(result, from_halves(cases[i].result)), i);
    }
}
END_TEST

/* Infinities, zeros, NaNs, subnormals, and above all numbers that are close to each other. */
static quad random_real(uint64_t *seed, int largest_exponent)
{
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 3};
    uint64_t shape = next_random(seed);
    if (shape % 8 == 0)
        return special[(shape >> 8) % COUNT(special)];
    quad value = (quad)(swide)random_bits(seed);
    if (WIDE_BITS < 128)
        value = value * 0x1p64 + (quad)random_bits(seed);
    int scale = shape % 8 == 1 ? -largest_exponent : shape % 8 == 2 ? largest_exponent - 2 : 0;
    return value * (quad)ldexpl(1, -126) * (quad)ldexpl(1, scale);
}

#define REAL(opcode, expected)                                                                     \
    same(compute(type, bits_of(a), bits_of(b), DWK_OP_##opcode, 0), expected, #opcode, round)
#define REAL_COMPARISON(opcode, expected)                                                          \
    require(equal(compute(type, bits_of(a), bits_of(b), DWK_OP_##opcode, 0), integer(expected)),   \
            round)

#define DEFINE_FLOAT_CHECK(name, real, type_offset, largest_exponent)                              \
    static image name##_bits(real value)                                                           \
    {                                                                                              \
        return image_of(&value, sizeof value);                                                     \
    }                                                                                              \
    static void name##_same(image bits, real expected, const char *what, unsigned round)           \
    {                                                                                              \
        real value;                                                                                \
        copy_number(&value, bits.bytes, sizeof value);                                             \
        bool is_same = value == expected && (value != 0 || 1 / value == 1 / expected);             \
        if (__builtin_isnan(expected) ? !__builtin_isnan(value) : !is_same)                        \
            ck_abort_msg("round %u: %s of " #real, round, what);                                   \
    }                                                                                              \
    static void name(uint64_t *seed, unsigned round)                                               \
    {                                                                                              \
        const uint64_t type = type_offset;                                                         \
        image (*bits_of)(real) = name##_bits;                                                      \
        void (*same)(image, real, const char *, unsigned) = name##_same;                           \
        quad precise = random_real(seed, largest_exponent);                                        \
        real a = (real)precise;                                                                    \
        real b = round % 16 ? (real)random_real(seed, largest_exponent) : a;                       \
        REAL(plus, a + b);                                                                         \
        REAL(minus, a - b);                                                                        \
        REAL(mul, a * b);                                                                          \
        REAL(div, a / b);                                                                          \
        REAL(neg, -a);                                                                             \
        REAL(abs, a < 0 ? -a : a + 0);                                                             \
        COMPARISONS(REAL_COMPARISON);                                                              \
        same(convert(TYPE(float, 16, DWK_FLOAT_IEEE), image_of(&precise, sizeof precise), type),   \
             a, "narrowing", round);                                                               \
        swide whole = (swide)random_bits(seed);                                                    \
        same(convert(TYPE(signed, WIDE_SIZE, 0), integer((uwide)whole), type), (real)whole,        \
             "conversion", round);                                                                 \
        a = (real)whole / 3;                                                                       \
        require(equal(convert(type, bits_of(a), TYPE(signed, WIDE_SIZE, 0)),                       \
                      integer((uwide)(swide)a)),                                                   \
                round);                                                                            \
    }

DEFINE_FLOAT_CHECK(check_float, float, TYPE(float, 4, 0), FLT_MAX_EXP)
DEFINE_FLOAT_CHECK(check_double, double, TYPE(float, 8, 0), DBL_MAX_EXP)
DEFINE_FLOAT_CHECK(check_long_double, long double, TYPE(float, sizeof(long double), 0),
                   LDBL_MAX_EXP)
DEFINE_FLOAT_CHECK(check_quad, quad, TYPE(float, 16, DWK_FLOAT_IEEE), LDBL_MAX_EXP)

START_TEST(floats_round_as_the_hardware_does)
{
    uint64_t seed = 6;
    for (unsigned round = 0; round < 5000; round++) {
        check_float(&seed, round);
        check_double(&seed, round);
        check_long_double(&seed, round);
        check_quad(&seed, round);
    }
}
END_TEST

START_TEST(half_floats)
{
    enum {
        ONE = 0x3c00,
        THREE = 0x4200,
        A_THIRD = 0x3555,
        LARGEST = 0x7bff,
        INFINITE = 0x7c00
    };
    const uint64_t half = TYPE(float, 2, 0);
    ck_assert(equal(compute(half, integer(ONE), integer(THREE), DWK_OP_div, 0), integer(A_THIRD)));
    ck_assert(
        equal(compute(half, integer(LARGEST), integer(THREE), DWK_OP_mul, 0), integer(INFINITE)));
    ck_assert(equal(convert(half, integer(LARGEST), 0), integer(65504)));
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("eval typed");
    tcase_add_test(tests, integers_wrap_at_their_own_size);
    tcase_add_test(tests, integers_of_sixteen_bytes);
    tcase_add_test(tests, floats_round_as_the_hardware_does);
    tcase_add_test(tests, half_floats);
    return run_tests(tests);
}
