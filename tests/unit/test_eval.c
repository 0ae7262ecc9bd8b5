/* The evaluator: operations, requests, locations and limits. */
#include <dwarf/highlevel/expr_verify.h>
#include <dwarf/lowlevel/eval.h>

#include "support/support.h"

#include <string.h>

#define OP(name) DWK_OP_##name

static const dwk_encoding little64 = {.version = 5, .address_size = 8, .offset_size = 4};
static const dwk_encoding big32 = {.version = 5, .address_size = 4, .big_endian = true};

/* Base types' offsets, callable DIEs, and a register that is not available. */
enum {
    INT16 = 1,
    DOUBLE,
    HUGE_TYPE,
    DECIMAL,
    ODD_FLOAT,
    UINT8,
    INT128
};
enum {
    DOUBLING = 1,
    RECURSING,
    EMPTY,
    ELSEWHERE,
    NARROWER
};
enum {
    LOST = 9
};

static dwk_eval_request last_request;

static bool answer_call(const dwk_eval_request *request, dwk_eval_answer *answer)
{
    static const uint8_t doubling[] = {OP(dup), OP(plus)};
    static const uint8_t recursing[] = {OP(call2), RECURSING, 0};
    static const uint8_t elsewhere[] = {OP(constx), 0};
    if (request->number == DOUBLING)
        answer->bytes = (dwk_bytes){doubling, sizeof doubling};
    if (request->number == RECURSING)
        answer->bytes = (dwk_bytes){recursing, sizeof recursing};
    if (request->number == ELSEWHERE && request->in_section) {
        answer->bytes = (dwk_bytes){elsewhere, sizeof elsewhere};
        answer->unit = elsewhere;
        answer->encoding = little64;
    }
    if (request->number == NARROWER)
        answer->encoding = big32;
    return true;
}

/* Register N holds 0x100 * N. Each byte of memory holds the low byte of its address. Anything else
 * is 1000 times the request's kind, plus its number, plus 500 in another unit. */
static bool answer(void *user, const dwk_eval_request *request, dwk_eval_answer *reply)
{
    static const dwk_value_type types[] = {
        [INT16] = {.encoding = DWK_ATE_signed, .size = 2},
        [UINT8] = {.encoding = DWK_ATE_unsigned, .size = 1},
        [INT128] = {.encoding = DWK_ATE_signed, .size = 16},
        [DOUBLE] = {.encoding = DWK_ATE_float, .size = 8},
        [HUGE_TYPE] = {.encoding = DWK_ATE_unsigned, .size = 32},
        [ODD_FLOAT] = {.encoding = DWK_ATE_float, .size = 3},
        [DECIMAL] = {.encoding = DWK_ATE_decimal_float, .size = 8},
    };
    (void)user;
    last_request = *request;
    switch (request->kind) {
    case DWK_REQUEST_REGISTER:
        reply->number = 0x100 * request->number;
        return request->number != LOST;
    case DWK_REQUEST_MEMORY:
        for (size_t i = 0; i < request->size; i++)
            reply->buffer[i] = (uint8_t)(request->number + i);
        reply->bytes = (dwk_bytes){reply->buffer, request->size};
        return request->number != 0;
    case DWK_REQUEST_BASE_TYPE: reply->type = types[request->number % COUNT(types)]; return true;
    case DWK_REQUEST_CALL: return answer_call(request, reply);
    default:
        if (request->kind == DWK_REQUEST_VARIABLE_VALUE)
            reply->type = types[INT16];
        reply->number = 1000 * request->kind + request->number + (request->unit ? 500 : 0);
        return true;
    }
}

static uint64_t number_in(dwk_encoding encoding, dwk_bytes bytes)
{
    uint64_t result = 0;
    assert_ok(dwk_eval_number(bytes, encoding, NULL, answer, NULL, &result, NULL));
    return result;
}

#define expect(expected, ...)                                                                      \
    ck_assert_int_eq((int64_t)number_in(little64, BYTES(__VA_ARGS__)), expected)
#define expect32(expected, ...) ck_assert_uint_eq(number_in(big32, BYTES(__VA_ARGS__)), expected)

#define expect_failure(status, at, ...)                                                            \
    do {                                                                                           \
        uint64_t result;                                                                           \
        dwk_error error;                                                                           \
        assert_status(                                                                             \
            dwk_eval_number(BYTES(__VA_ARGS__), little64, NULL, answer, NULL, &result, &error),    \
            status);                                                                               \
        ck_assert_uint_eq(error.offset, at);                                                       \
    } while (0)

/* The top three entries as the digits of a number, deepest first. */
#define DIGITS OP(swap), OP(lit10), OP(mul), OP(plus), OP(swap), OP(const1u), 100, OP(mul), OP(plus)

START_TEST(stack_operations)
{
    expect(123, OP(lit1), OP(lit2), OP(lit3), DIGITS);
    expect(312, OP(lit1), OP(lit2), OP(lit3), OP(rot), DIGITS);
    expect(121, OP(lit1), OP(lit2), OP(over), DIGITS);
    expect(122, OP(lit1), OP(lit2), OP(dup), DIGITS);
    expect(231, OP(lit1), OP(lit2), OP(lit3), OP(pick), 2, DIGITS);
    expect(1, OP(lit1), OP(lit2), OP(drop), OP(nop), OP(LLVM_user), DWK_OP_LLVM_nop);
    /* 5 + 4 + 3 + 2 + 1 */
    expect(15, OP(lit0), OP(lit5), OP(dup), OP(rot), OP(plus), OP(swap), OP(lit1), OP(minus),
           OP(dup), OP(bra), 0xf6, 0xff, OP(skip), 1, 0, OP(lit9), OP(drop));
}
END_TEST

START_TEST(the_generic_type_wraps_at_the_address_size)
{
    expect32(0xffffffff, OP(lit0), OP(lit1), OP(minus));
    expect32(0, OP(const1s), 0xff, OP(plus_uconst), 1);
    expect32(1, OP(const4u), 0x80, 0, 0, 0, OP(lit0), OP(lt));
    expect32(0x7fffffff, OP(const1s), 0xff, OP(lit1), OP(shr));
    expect32(0xffffffff, OP(const1s), 0xff, OP(const1u), 200, OP(shra));
    expect32(0, OP(lit1), OP(const1u), 32, OP(shl));
    expect(-3, OP(const1s), 0xf9, OP(lit2), OP(div));
    expect(9, OP(const1s), 0xf9, OP(lit10), OP(mod));
    expect(7, OP(const1s), 0xf9, OP(abs));
    expect(INT64_MIN, OP(lit1), OP(const1u), 63, OP(shl), OP(const1s), 0xff, OP(div));
}
END_TEST

START_TEST(registers_and_memory)
{
    expect(0x6f8, OP(breg7), 0x78);
    expect(0x2e01, OP(bregx), 46, 1);
    expect(0x708, OP(reg7), OP(plus_uconst), 8);
    expect(0x0807060504030201, OP(lit1), OP(deref));
    expect32(0x01020304, OP(lit1), OP(deref));
    expect32(0x0102, OP(lit1), OP(deref_size), 2);
    expect(0x0201, OP(lit7), OP(lit1), OP(xderef_size), 2);
    ck_assert_uint_eq(last_request.address_space, 7);
    expect(-258, OP(const1u), 0xfd, OP(deref_type), 2, INT16, OP(convert), 0, OP(plus_uconst), 1);
    expect(-0x8000, OP(regval_type), 0x80, 1, INT16, OP(convert), 0);
    expect(0x4008000000000000, OP(lit3), OP(convert), DOUBLE, OP(reinterpret), 0);
    expect32(0x102, OP(GNU_const_type), INT16, 2, 1, 2);
    /* As LLVM writes operations on narrow integers, with one operand left generic. */
    expect(0xfa, OP(lit2), OP(convert), UINT8, OP(const1s), 0xfd, OP(mul));
    expect(0xfb, OP(const1s), 0xfd, OP(lit2), OP(convert), UINT8, OP(minus));
    expect(0xfd, OP(const1u), 0xfa, OP(convert), UINT8, OP(lit2), OP(div));
    expect(1, OP(const1u), 0xff, OP(convert), UINT8, OP(const1s), 0xff, OP(eq));
}
END_TEST

START_TEST(other_requests)
{
    expect(2992, OP(fbreg), 0x78);
    expect(4000, OP(call_frame_cfa));
    expect(5000, OP(push_object_address));
    expect(6016, OP(lit16), OP(GNU_push_tls_address));
    expect(7002, OP(GNU_addr_index), 2);
    expect(7003, OP(GNU_const_index), 3);
    expect(10013, OP(GNU_parameter_ref), 13, 0, 0, 0);
    expect(0x10000 - 11013, OP(GNU_variable_value), 13, 0, 0, 0, OP(neg));
    expect(13005, OP(WASM_location), 2, 5);
    ck_assert_uint_eq(last_request.address_space, 2);
    expect(0x201, OP(GNU_encoded_addr), DWK_EH_PE_udata2, 1, 2);
}
END_TEST

START_TEST(entry_values_say_their_shape)
{
    expect(9005, OP(entry_value), 1, OP(reg5));
    ck_assert(!last_request.is_indirect && last_request.size == 8);
    expect(9017, OP(entry_value), 3, OP(regval_type), 17, INT16);
    ck_assert(!last_request.is_indirect && last_request.size == 2);
    expect(9005, OP(entry_value), 4, OP(breg5), 0, OP(deref_size), 4);
    ck_assert(last_request.is_indirect && last_request.size == 4);
    expect(9000 + (int64_t)DWK_NO_REGISTER, OP(entry_value), 2, OP(breg5), 1);
    expect(9000 + (int64_t)DWK_NO_REGISTER, OP(entry_value), 3, OP(breg5), 0, OP(neg));
    ck_assert_uint_eq(last_request.expression.size, 3);
}
END_TEST

START_TEST(calls_share_the_stack_and_may_change_unit)
{
    expect(12, OP(lit3), OP(call2), DOUBLING, 0, OP(call2), EMPTY, 0, OP(call4), DOUBLING, 0, 0, 0);
    expect(500, OP(call_ref), ELSEWHERE, 0, 0, 0, OP(constx), 0, OP(minus));
    expect_failure(DWK_E_LIMIT, 0, OP(call2), RECURSING, 0);
    expect_failure(DWK_E_UNSUPPORTED, 0, OP(call2), NARROWER, 0);
}
END_TEST

START_TEST(failures_point_at_their_operation)
{
    expect_failure(DWK_E_MALFORMED, 1, OP(lit1), OP(plus));
    expect_failure(DWK_E_MALFORMED, 1, OP(lit1), OP(drop));
    expect_failure(DWK_E_MALFORMED, 2, OP(lit1), OP(lit0), OP(mod));
    expect_failure(DWK_E_MALFORMED, 0, OP(skip), 1, 0);
    expect_failure(DWK_E_MALFORMED, 1, OP(lit1), OP(deref_size), 0);
    expect_failure(DWK_E_MALFORMED, 2, OP(lit1), OP(stack_value), OP(lit1));
    expect_failure(DWK_E_MALFORMED, 1, OP(lit1), OP(piece), 1);
    expect_failure(DWK_E_MALFORMED, 0, OP(const_type), INT16, 1, 0);
    expect_failure(DWK_E_MALFORMED, 6, OP(lit1), OP(convert), INT16, OP(dup), OP(convert), UINT8,
                   OP(plus));
    expect_failure(DWK_E_MALFORMED, 4, OP(lit1), OP(convert), INT128, OP(lit1), OP(plus));
    expect_failure(DWK_E_MALFORMED, 4, OP(lit1), OP(convert), DOUBLE, OP(lit1), OP(plus));
    expect_failure(DWK_E_MALFORMED, 3, OP(lit1), OP(convert), INT16, OP(reinterpret), DOUBLE);
    expect_failure(DWK_E_MALFORMED, 3, OP(lit1), OP(convert), DOUBLE, OP(deref));
    expect_failure(DWK_E_MALFORMED, 4, OP(lit1), OP(convert), DOUBLE, OP(dup), OP(xor));
    expect_failure(DWK_E_UNSUPPORTED, 1, OP(lit1), OP(convert), HUGE_TYPE);
    expect_failure(DWK_E_UNSUPPORTED, 1, OP(lit1), OP(convert), DECIMAL);
    expect_failure(DWK_E_UNSUPPORTED, 3, OP(lit1), OP(reinterpret), DECIMAL, OP(neg));
    expect_failure(DWK_E_UNSUPPORTED, 4, OP(lit1), OP(reinterpret), DECIMAL, OP(dup), OP(plus));
    expect_failure(DWK_E_UNSUPPORTED, 1, OP(lit1), OP(convert), ODD_FLOAT);
    expect_failure(DWK_E_UNSUPPORTED, 0, OP(PGI_omp_thread_num));
    expect_failure(DWK_E_OVERFLOW, 5, OP(const1s), 0xff, OP(nop), OP(convert), DOUBLE, OP(convert),
                   INT16);
    expect_failure(DWK_E_OVERFLOW, 0, OP(piece), 255, 255, 255, 255, 255, 255, 255, 255, 127);
    expect_failure(DWK_E_TRUNCATED, 1, OP(lit1), OP(const2u), 1);
    expect_failure(DWK_E_TRUNCATED, 2, OP(breg9), 0, OP(const2u));
    expect_failure(DWK_E_UNAVAILABLE, 1, OP(lit1), OP(breg9), 0, OP(plus));
    expect_failure(DWK_E_UNAVAILABLE, 1, OP(lit0), OP(deref));
    expect_failure(DWK_E_LIMIT, 0, OP(skip), 0xfd, 0xff);
    expect_failure(DWK_E_LIMIT, 0, OP(lit0), OP(skip), 0xfc, 0xff);
}
END_TEST

static dwk_value stack[64];
static dwk_eval eval;

static void begin(dwk_bytes bytes, dwk_eval_options options)
{
    options.struct_size = sizeof options;
    dwk_eval_begin(&eval, bytes, little64, stack, COUNT(stack), &options);
}

static dwk_piece next_piece(uint32_t kind, uint64_t bit_size)
{
    dwk_piece piece;
    assert_ok(dwk_eval_next_with(&eval, answer, NULL, &piece, NULL));
    ck_assert_uint_eq(piece.kind, kind);
    ck_assert_uint_eq(piece.bit_size, bit_size);
    ck_assert_int_eq(piece.is_whole, bit_size == 0);
    return piece;
}

static dwk_status run_on(void)
{
    dwk_piece piece;
    return dwk_eval_next_with(&eval, answer, NULL, &piece, NULL);
}

START_TEST(a_location_has_pieces_of_each_kind)
{
    begin(BYTES(OP(reg3), OP(piece), 4, OP(piece), 2, OP(breg1), 1, OP(GNU_uninit), OP(piece), 1,
                OP(lit1), OP(breg9), 0, OP(plus), OP(stack_value), OP(piece), 8, OP(lit7),
                OP(stack_value), OP(bit_piece), 3, 5, OP(implicit_value), 1, 42, OP(GNU_uninit),
                OP(piece), 1, OP(implicit_pointer), 13, 0, 0, 0, 0x7f, OP(piece), 8, OP(reg0)),
          (dwk_eval_options){0});
    ck_assert_uint_eq(next_piece(DWK_PIECE_REGISTER, 32).number, 3);
    next_piece(DWK_PIECE_UNDEFINED, 16);
    dwk_piece piece = next_piece(DWK_PIECE_MEMORY, 8);
    ck_assert(piece.number == 0x101 && piece.is_uninitialized);
    next_piece(DWK_PIECE_UNAVAILABLE, 64);
    piece = next_piece(DWK_PIECE_VALUE, 3);
    ck_assert(piece.value.low == 7 && piece.bit_offset == 5 && !piece.is_uninitialized);
    piece = next_piece(DWK_PIECE_BYTES, 8);
    ck_assert(piece.bytes.data[0] == 42 && piece.is_uninitialized);
    piece = next_piece(DWK_PIECE_POINTER, 64);
    ck_assert(piece.number == 13 && piece.pointer_offset == -1);
    assert_status(run_on(), DWK_END);

    begin((dwk_bytes){0}, (dwk_eval_options){0});
    next_piece(DWK_PIECE_UNDEFINED, 0);
    assert_status(run_on(), DWK_END);
}
END_TEST

START_TEST(options_apply)
{
    dwk_eval_options moved = {.load_bias = 0x10000};
    begin(BYTES(OP(addr), 8, 0, 0, 0, 0, 0, 0, 0, OP(piece), 1, OP(addrx), 0, OP(piece), 1,
                OP(addr), 8, 0, 0, 0, 0, 0, 0, 0, OP(form_tls_address), OP(piece), 1),
          moved);
    ck_assert_uint_eq(next_piece(DWK_PIECE_MEMORY, 8).number, 0x10008);
    ck_assert_uint_eq(next_piece(DWK_PIECE_MEMORY, 8).number, 0x10000 + 7000);
    ck_assert_uint_eq(next_piece(DWK_PIECE_MEMORY, 8).number, 6008);
    dwk_bytes three_steps = BYTES(OP(breg1), 0, OP(deref), OP(deref));
    begin(three_steps, (dwk_eval_options){.max_steps = 3});
    assert_ok(run_on());
    begin(three_steps, (dwk_eval_options){.max_steps = 2});
    assert_status(run_on(), DWK_E_LIMIT);
    assert_status(run_on(), DWK_E_LIMIT);
    begin(BYTES(OP(call2), RECURSING, 0), (dwk_eval_options){.max_depth = 2});
    dwk_error error;
    dwk_piece piece;
    assert_status(dwk_eval_next_with(&eval, answer, NULL, &piece, &error), DWK_E_LIMIT);
    ck_assert_ptr_nonnull(strstr(error.what, "max_depth"));
    dwk_eval_begin(&eval, three_steps, (dwk_encoding){0}, stack, COUNT(stack), NULL);
    assert_status(run_on(), DWK_E_ARGUMENT);
}
END_TEST

START_TEST(evaluation_resumes)
{
    begin(BYTES(OP(breg6), 0, OP(plus), OP(deref)), (dwk_eval_options){0});
    assert_ok(dwk_eval_push(&eval, 0x1000, NULL));
    dwk_eval_supply(&eval, &(dwk_eval_answer){.number = 99});
    ck_assert_ptr_null(dwk_eval_pending(&eval));
    dwk_piece piece;
    for (int i = 0; i < 2; i++)
        assert_status(dwk_eval_next(&eval, &piece, NULL), DWK_NEED_INPUT);
    ck_assert_uint_eq(dwk_eval_pending(&eval)->number, 6);
    dwk_eval_supply(&eval, &(dwk_eval_answer){.bytes = BYTES(1, 2, 0, 0, 0, 0, 0, 0, 9, 9)});
    assert_status(dwk_eval_next(&eval, &piece, NULL), DWK_NEED_INPUT);
    ck_assert_uint_eq(dwk_eval_pending(&eval)->number, 0x1201);
    dwk_eval_supply(&eval, &(dwk_eval_answer){.bytes = BYTES(1, 2)});
    assert_status(dwk_eval_next(&eval, &piece, NULL), DWK_E_ARGUMENT);

    dwk_bytes unanswered[] = {BYTES(OP(fbreg), 0), BYTES(OP(entry_value), 1, OP(reg0))};
    for (size_t i = 0; i < COUNT(unanswered); i++) {
        uint64_t result;
        assert_status(dwk_eval_number(unanswered[i], little64, NULL, NULL, NULL, &result, NULL),
                      DWK_E_UNAVAILABLE);
    }
}
END_TEST

START_TEST(what_the_verifier_passes_does_not_underflow_or_stray)
{
    static const uint8_t alphabet[] = {OP(lit0), OP(lit1), OP(lit2), OP(dup),  OP(drop), OP(over),
                                       OP(swap), OP(rot),  OP(neg),  OP(plus), OP(lt),   OP(breg1),
                                       OP(pick), OP(bra),  OP(skip), OP(bra)};
    dwk_expr_verify_options options = {.struct_size = sizeof options,
                                       .purpose = DWK_EXPR_REGISTER_RULE};
    uint64_t seed = 4;
    size_t passed = 0;
    for (int i = 0; i < 30000; i++) {
        uint8_t bytes[32];
        size_t size = 0;
        while (size < (size_t)i % 14) {
            uint8_t opcode = bytes[size++] = alphabet[next_random(&seed) % sizeof alphabet];
            int operand = (int)(next_random(&seed) % 16) - 9;
            if (opcode == OP(breg1) || opcode == OP(pick))
                bytes[size++] = (uint8_t)(operand & 3);
            if (opcode == OP(bra) || opcode == OP(skip)) {
                bytes[size++] = (uint8_t)operand;
                bytes[size++] = operand < 0 ? 0xff : 0;
            }
        }
        if (dwk_expr_verify((dwk_bytes){bytes, size}, little64, &options,
                            (dwk_bytecode_reporter){0}))
            continue;
        begin((dwk_bytes){bytes, size}, (dwk_eval_options){.max_steps = 200});
        assert_ok(dwk_eval_push(&eval, 5, NULL));
        dwk_status status = run_on();
        ck_assert_msg(status == DWK_OK || status == DWK_E_LIMIT, "expression %d", i);
        passed++;
    }
    ck_assert_uint_gt(passed, 3000);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("eval");
    tcase_add_test(tests, stack_operations);
    tcase_add_test(tests, the_generic_type_wraps_at_the_address_size);
    tcase_add_test(tests, registers_and_memory);
    tcase_add_test(tests, other_requests);
    tcase_add_test(tests, entry_values_say_their_shape);
    tcase_add_test(tests, calls_share_the_stack_and_may_change_unit);
    tcase_add_test(tests, failures_point_at_their_operation);
    tcase_add_test(tests, a_location_has_pieces_of_each_kind);
    tcase_add_test(tests, options_apply);
    tcase_add_test(tests, evaluation_resumes);
    tcase_add_test(tests, what_the_verifier_passes_does_not_underflow_or_stray);
    return run_tests(tests);
}
