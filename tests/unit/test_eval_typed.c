/* Typed arithmetic against the host compiler's own, on seeded operands. */
#include <dwarf/lowlevel/eval.h>

#include "support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 u128;
__extension__ typedef __int128 s128;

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
static u128 compute(uint64_t type, u128 a, u128 b, uint32_t opcode, uint64_t target_type)
{
    const dwk_encoding encoding = {.version = 5, .address_size = 8};
    size_t type_size = (uint8_t)(type >> 8);
    dwk_expr_op ops[] = {
        {.opcode = DWK_OP_const_type, .operands = {type}, .block = {(uint8_t *)&a, type_size}},
        {.opcode = DWK_OP_const_type, .operands = {type}, .block = {(uint8_t *)&b, type_size}},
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
    u128 result = 0;
    dwk_value_to_bytes(&piece.value, false, (uint8_t *)&result);
    return result;
}

/* Check's own assertions cost a system call each. */
#define require(condition, round)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("round %u: %s", round, #condition);                                       \
    } while (0)

/* Long runs of equal bits make carries and ties likely. */
static u128 random_bits(uint64_t *seed)
{
    u128 bits = next_random(seed);
    bits = bits << 64 | next_random(seed);
    uint64_t shape = next_random(seed);
    if (shape & 1)
        bits >>= (shape >> 8) % 128;
    if (shape & 2)
        bits <<= (shape >> 16) % 128;
    return shape & 4 ? ~bits : bits;
}

#define INTEGER(opcode, expected)                                                                  \
    require(compute(type, (u128)a, (u128)b, DWK_OP_##opcode, 0) == ((u128)(expected) & mask), round)
#define COMPARISONS(check)                                                                         \
    check(eq, a == b);                                                                             \
    check(ne, a != b);                                                                             \
    check(lt, a < b);                                                                              \
    check(le, a <= b);                                                                             \
    check(gt, a > b);                                                                              \
    check(ge, a >= b)

static void check_unsigned(unsigned size, u128 a, u128 b, unsigned round)
{
    uint64_t type = TYPE(unsigned, size, 0);
    u128 mask = ~(u128)0 >> (128 - 8 * size);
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
    INTEGER(shl, b < 128 ? a << b : 0);
    INTEGER(shr, b < 128 ? a >> b : 0);
    require(compute(type, a, 0, DWK_OP_convert, TYPE(signed, 16, 0)) == a, round);
}

static void check_signed(unsigned size, s128 a, s128 b, unsigned round)
{
    uint64_t type = TYPE(signed, size, 0);
    u128 mask = ~(u128)0 >> (128 - 8 * size);
    a >>= 128 - 8 * size;
    b >>= 128 - 8 * size;
    INTEGER(abs, a < 0 ? -(u128)a : (u128)a);
    COMPARISONS(INTEGER);
    if (b != 0 && b != -1) {
        INTEGER(div, a / b);
        INTEGER(mod, a % b);
    }
    b &= 127;
    INTEGER(shra, a >> b);
    require(compute(type, (u128)a, 0, DWK_OP_convert, TYPE(unsigned, 16, 0)) == (u128)a, round);
}

START_TEST(integers_wrap_at_their_own_size)
{
    uint64_t seed = 5;
    for (unsigned round = 0; round < 4000; round++) {
        unsigned size = round % 3 ? round % 16 + 1 : 16;
        u128 a = random_bits(&seed);
        u128 b = round % 7 ? random_bits(&seed) : a;
        check_unsigned(size, a, b, round);
        check_signed(size, (s128)a, (s128)b, round);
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
    quad value = (quad)(s128)random_bits(seed);
    int scale = shape % 8 == 1 ? -largest_exponent : shape % 8 == 2 ? largest_exponent - 2 : 0;
    return value * (quad)ldexpl(1, -126) * (quad)ldexpl(1, scale);
}

#define REAL(opcode, expected)                                                                     \
    same(compute(type, bits_of(a), bits_of(b), DWK_OP_##opcode, 0), expected, #opcode, round)
#define REAL_COMPARISON(opcode, expected)                                                          \
    require(compute(type, bits_of(a), bits_of(b), DWK_OP_##opcode, 0) == (expected), round)

#define DEFINE_FLOAT_CHECK(name, real, type_offset, largest_exponent)                              \
    static u128 name##_bits(real value)                                                            \
    {                                                                                              \
        u128 bits = 0;                                                                             \
        memcpy(&bits, &value, sizeof value);                                                       \
        return bits;                                                                               \
    }                                                                                              \
    static void name##_same(u128 bits, real expected, const char *what, unsigned round)            \
    {                                                                                              \
        real value;                                                                                \
        memcpy(&value, &bits, sizeof value);                                                       \
        bool is_same = value == expected && (value != 0 || 1 / value == 1 / expected);             \
        if (__builtin_isnan(expected) ? !__builtin_isnan(value) : !is_same)                        \
            ck_abort_msg("round %u: %s of " #real, round, what);                                   \
    }                                                                                              \
    static void name(uint64_t *seed, unsigned round)                                               \
    {                                                                                              \
        const uint64_t type = type_offset;                                                         \
        u128 (*bits_of)(real) = name##_bits;                                                       \
        void (*same)(u128, real, const char *, unsigned) = name##_same;                            \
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
        u128 bits;                                                                                 \
        memcpy(&bits, &precise, sizeof bits);                                                      \
        same(compute(TYPE(float, 16, DWK_FLOAT_IEEE), bits, 0, DWK_OP_convert, type), a,           \
             "narrowing", round);                                                                  \
        s128 whole = (s128)random_bits(seed);                                                      \
        same(compute(TYPE(signed, 16, 0), (u128)whole, 0, DWK_OP_convert, type), (real)whole,      \
             "conversion", round);                                                                 \
        a = (real)whole / 3;                                                                       \
        require(compute(type, bits_of(a), 0, DWK_OP_convert, TYPE(signed, 16, 0)) ==               \
                    (u128)(s128)a,                                                                 \
                round);                                                                            \
    }

DEFINE_FLOAT_CHECK(check_float, float, TYPE(float, 4, 0), FLT_MAX_EXP)
DEFINE_FLOAT_CHECK(check_double, double, TYPE(float, 8, 0), DBL_MAX_EXP)
DEFINE_FLOAT_CHECK(check_long_double, long double, TYPE(float, 16, 0), LDBL_MAX_EXP)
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
    ck_assert(compute(TYPE(float, 2, 0), ONE, THREE, DWK_OP_div, 0) == A_THIRD);
    ck_assert(compute(TYPE(float, 2, 0), LARGEST, THREE, DWK_OP_mul, 0) == INFINITE);
    ck_assert(compute(TYPE(float, 2, 0), LARGEST, 0, DWK_OP_convert, 0) == 65504);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("eval typed");
    tcase_add_test(tests, integers_wrap_at_their_own_size);
    tcase_add_test(tests, floats_round_as_the_hardware_does);
    tcase_add_test(tests, half_floats);
    return run_tests(tests);
}
