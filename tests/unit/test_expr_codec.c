/* Decoding, encoding and printing operations. */
#include <dwarf/highlevel/expr_print.h>
#include <dwarf/highlevel/expr_verify.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/reader.h>

#include "support/support.h"

#include <stdio.h>
#include <string.h>

static const dwk_encoding plain = {.version = 5, .address_size = 8, .offset_size = 4};

static uint64_t random_operand(uint64_t *seed)
{
    uint64_t value = next_random(seed);
    value >>= next_random(seed) % 64;
    return next_random(seed) % 4 == 0 ? ~value : value;
}

static void assert_decodes_to(dwk_bytes bytes, dwk_encoding encoding, const dwk_expr_op *op)
{
    dwk_expr_iter iter = dwk_expr_begin(bytes, encoding);
    dwk_expr_op back;
    assert_ok(dwk_expr_next(&iter, &back, NULL));
    ck_assert(back.opcode == op->opcode && back.end == bytes.size);
    ck_assert(op->opcode != DWK_OP_LLVM_user || back.sub_opcode == op->sub_opcode);
    for (size_t k = 0; k < 2 && back.kinds[k] != DWK_OPERAND_NONE; k++) {
        bool is_block =
            back.kinds[k] >= DWK_OPERAND_BLOCK && back.kinds[k] <= DWK_OPERAND_EXPRESSION;
        ck_assert_uint_eq(back.operands[k], is_block ? op->block.size : op->operands[k]);
        ck_assert(!is_block || memcmp(back.block.data, op->block.data, op->block.size) == 0);
    }
    assert_status(dwk_expr_next(&iter, &back, NULL), DWK_END);
    if (bytes.size > 1) {
        iter = dwk_expr_begin((dwk_bytes){bytes.data, bytes.size - 1}, encoding);
        assert_status(dwk_expr_next(&iter, &back, NULL), DWK_E_TRUNCATED);
    }
}

START_TEST(every_operation_round_trips)
{
    uint64_t seed = 3;
    uint8_t block[300];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (uint8_t)next_random(&seed);
    for (uint32_t opcode = 0; opcode < 0x101; opcode++) {
        size_t encoded = 0;
        for (unsigned i = 0; i < 2000 && encoded < 48; i++) {
            dwk_encoding encoding = {.version = i % 3 ? 5 : 2,
                                     .address_size = (uint8_t)(i % 8 + 1),
                                     .offset_size = i % 5 ? 4 : 8,
                                     .big_endian = next_random(&seed) % 2};
            dwk_expr_op op = {
                .opcode = opcode, .sub_opcode = i % 14, .block = {block, i * 7 % 300}};
            op.operands[0] = i % 2 ? random_operand(&seed) : i / 2 % 16;
            op.operands[1] = random_operand(&seed);
            uint8_t bytes[400];
            size_t size = 0;
            if (dwk_expr_encode(&op, encoding, bytes, sizeof bytes, &size, NULL) != DWK_OK)
                continue;
            assert_decodes_to((dwk_bytes){bytes, size}, encoding, &op);
            encoded++;
        }
        ck_assert_uint_eq(encoded, dwk_constant_name(DWK_FAMILY_OP, opcode) ? 48 : 0);
    }
}
END_TEST

static dwk_status encode(uint32_t opcode, int64_t operand, size_t capacity)
{
    uint8_t bytes[16];
    size_t size = 0;
    dwk_expr_op op = {.opcode = opcode, .operands = {(uint64_t)operand}};
    return dwk_expr_encode(&op, plain, bytes, capacity, &size, NULL);
}

START_TEST(encoding_refuses_what_does_not_fit)
{
    assert_ok(encode(DWK_OP_const1s, -128, 2));
    assert_ok(encode(DWK_OP_const1u, 255, 2));
    assert_status(encode(DWK_OP_const1s, -129, 2), DWK_E_OVERFLOW);
    assert_status(encode(DWK_OP_const1s, 128, 2), DWK_E_OVERFLOW);
    assert_status(encode(DWK_OP_const1u, 256, 2), DWK_E_OVERFLOW);
    assert_status(encode(DWK_OP_const2u, 1, 2), DWK_E_LIMIT);
    assert_status(encode(DWK_OP_GNU_encoded_addr, 5, 16), DWK_E_UNSUPPORTED);
}
END_TEST

START_TEST(a_negative_operand_may_lack_its_sign_extension)
{
    for (unsigned last = 0; last < 0x80; last++) {
        uint8_t bytes[] = {DWK_OP_breg7, 0xf9, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0};
        bytes[10] = (uint8_t)last;
        dwk_expr_iter iter = dwk_expr_begin((dwk_bytes){bytes, sizeof bytes}, plain);
        dwk_expr_op op;
        bool fits = last <= 1 || last == 0x7f;
        assert_status(dwk_expr_next(&iter, &op, NULL), fits ? DWK_OK : DWK_E_OVERFLOW);
        ck_assert(!fits || op.end == sizeof bytes);
        ck_assert(!fits || (int64_t)op.operands[0] == (last == 0 ? INT64_MAX - 6 : -7));
    }
}
END_TEST

START_TEST(a_failure_stays)
{
    dwk_expr_iter iter = dwk_expr_begin(BYTES(DWK_OP_lit1, 0x01, DWK_OP_lit2), plain);
    dwk_expr_op op;
    assert_ok(dwk_expr_next(&iter, &op, NULL));
    for (int i = 0; i < 2; i++) {
        dwk_error error;
        assert_status(dwk_expr_next(&iter, &op, &error), DWK_E_UNSUPPORTED);
        ck_assert(error.offset == 1 && error.value == 0x01);
    }
}
END_TEST

static const char *print(dwk_bytes bytes, const dwk_expr_print_options *options, dwk_error *error)
{
    static captured_text out;
    out.size = 0;
    ck_assert_int_eq(dwk_expr_print(bytes, plain, options, capture(&out), error) < 0,
                     error != NULL);
    return out.text;
}

static bool type_at_13(void *user, uint64_t offset, const char **name)
{
    *name = offset == 13 ? user : NULL;
    return offset == 13;
}

static uint64_t halve(void *user, uint64_t address)
{
    (void)user;
    return address / 2;
}

START_TEST(printing_uses_what_it_is_told)
{
    dwk_bytes typed = BYTES(DWK_OP_regval_type, 17, 13, DWK_OP_convert, 14, DWK_OP_convert, 0);
    ck_assert_str_eq(print(typed, NULL, NULL), "DW_OP_regval_type 0x11 <base_type ref: 0xd>, "
                                               "DW_OP_convert 0xe, DW_OP_convert 0x0");
    dwk_expr_print_options options = {.struct_size = sizeof options,
                                      .arch = DWK_ARCH_X86_64,
                                      .verbose = true,
                                      .base_type = type_at_13,
                                      .user = "in\tt",
                                      .unit_offset = 0x100,
                                      .address = halve};
    ck_assert_str_eq(print(typed, &options, NULL),
                     "DW_OP_regval_type XMM0 (0x0000000d -> 0x0000010d) \"in\\x09t\", "
                     "DW_OP_convert <invalid base_type ref: 0xe>, DW_OP_convert 0x0");
    ck_assert_str_eq(print(BYTES(DWK_OP_addr, 8, 0, 0, 0, 0, 0, 0, 0), &options, NULL),
                     "DW_OP_addr 0x4");
}
END_TEST

START_TEST(printing_goes_on_after_a_bad_nested_expression)
{
    dwk_error error;
    ck_assert_str_eq(
        print(BYTES(DWK_OP_entry_value, 3, DWK_OP_lit0, 1, 2, DWK_OP_neg), NULL, &error),
        "DW_OP_entry_value(DW_OP_lit0, <decoding error> 01 02), DW_OP_neg");
    ck_assert_uint_eq(error.offset, 3);

    uint8_t nested[120];
    for (size_t i = 0; i < sizeof nested; i += 2) {
        nested[i] = DWK_OP_entry_value;
        nested[i + 1] = (uint8_t)(sizeof nested - i - 2);
    }
    ck_assert_ptr_nonnull(strstr(print((dwk_bytes){nested, sizeof nested}, NULL, NULL),
                                 "(DW_OP_entry_value 0x56 0xa3 0x54"));
}
END_TEST

static bool type_of_unit(void *unit, uint64_t offset, uint64_t *byte_size)
{
    dwk_die die;
    return dwk_unit_die_at(unit, dwk_unit_get_info(unit)->offset + offset, &die, NULL) == DWK_OK &&
           die.tag == DWK_TAG_base_type &&
           dwk_die_unsigned(&die, DWK_AT_byte_size, byte_size, NULL) == DWK_OK;
}

/* Writes `name: OP OP ...` for each of a variable's locations, with the operands that matter. */
static void describe_locations(const dwk_die *die, FILE *out)
{
    dwk_attr attr;
    const char *name;
    if (dwk_die_attr(die, DWK_AT_location, &attr, NULL) != DWK_OK ||
        dwk_die_name(die, &name, NULL) != DWK_OK)
        return;
    dwk_encoding encoding = dwk_unit_get_info(die->unit)->encoding;
    dwk_expr_verify_options options = {.struct_size = sizeof options,
                                       .arch = DWK_ARCH_X86_64,
                                       .user = (void *)die->unit,
                                       .base_type = type_of_unit};
    dwk_list_iter list;
    assert_ok(dwk_attr_locations(&attr, &list, NULL));
    for (dwk_location_entry entry; dwk_location_next(&list, &entry, NULL) == DWK_OK;) {
        ck_assert_uint_eq(
            dwk_expr_verify(entry.expression, encoding, &options, (dwk_bytecode_reporter){0}), 0);
        fprintf(out, "\n%s:", name);
        dwk_expr_iter iter = dwk_expr_begin(entry.expression, encoding);
        for (dwk_expr_op op; dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
            uint32_t opcode = dwk_expr_standard_opcode(op.opcode);
            fprintf(out, " %s", dwk_constant_name(DWK_FAMILY_OP, opcode) + strlen("DW_OP_"));
            double constant;
            if (opcode == DWK_OP_const_type && op.block.size == sizeof constant) {
                dwk_reader block = dwk_reader_begin(op.block, encoding.big_endian);
                uint64_t bits = dwk_read_u64(&block);
                memcpy(&constant, &bits, sizeof constant);
                fprintf(out, "(%g)", constant);
            } else if (opcode == DWK_OP_regval_type) {
                fprintf(out, "(%s)", dwk_register_name(DWK_ARCH_X86_64, op.operands[0]));
            } else if (opcode == DWK_OP_implicit_pointer) {
                fprintf(out, "(%d bytes)", (int)(op.end - op.offset - 2));
            }
        }
    }
}

START_TEST(gcc_expression_ops)
{
    static const char *const files[] = {"v2.so", "v4.so", "v5.so"};
    for (size_t i = 0; i < COUNT(files); i++) {
        dwk_context *context;
        const dwk_unit *unit;
        assert_ok(
            dwk_context_open(fixture("cases/gcc-expression-ops", files[i]), NULL, &context, NULL));
        assert_ok(dwk_unit_by_index(context, 0, &unit, NULL));
        char text[8192];
        FILE *out = fmemopen(text, sizeof text, "w");
        dwk_die_iter iter = dwk_die_begin(unit, 0);
        for (dwk_die die; dwk_die_next(&iter, &die, NULL) == DWK_OK;)
            describe_locations(&die, out);
        fclose(out);
        dwk_context_close(context);
        const char *expected[] = {
            "\nhalf: regval_type(xmm0) const_type(0.5) mul stack_value",
            "\ncopy: GNU_parameter_ref plus_uconst stack_value",
            "\nwide: breg5 deref_type convert stack_value",
            "\nlost: entry_value stack_value",
            i == 0 ? "\np: implicit_pointer(8 bytes)" : "\np: implicit_pointer(4 bytes)",
        };
        for (size_t k = 0; k < COUNT(expected); k++)
            ck_assert_msg(strstr(text, expected[k]), "%s lacks%s", files[i], expected[k]);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("expr codec");
    tcase_add_test(tests, every_operation_round_trips);
    tcase_add_test(tests, encoding_refuses_what_does_not_fit);
    tcase_add_test(tests, a_negative_operand_may_lack_its_sign_extension);
    tcase_add_test(tests, a_failure_stays);
    tcase_add_test(tests, printing_uses_what_it_is_told);
    tcase_add_test(tests, printing_goes_on_after_a_bad_nested_expression);
    tcase_add_test(tests, gcc_expression_ops);
    return run_tests(tests);
}
