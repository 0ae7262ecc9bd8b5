/* Each check of the expression verifier, on a planted fault and on its sound twin. */
#include <dwarf/highlevel/expr_verify.h>

#include "support/support.h"

#include <stdio.h>
#include <string.h>

#define OP(name) DWK_OP_##name
#define BACK(distance) (256 - (distance)), 0xff

static char findings[4096];
static size_t error_count;

static void note_finding(void *user, const dwk_bytecode_finding *finding)
{
    (void)user;
    size_t used = strlen(findings);
    bool is_error = finding->severity == DWK_SEVERITY_ERROR;
    ck_assert(finding->message[0] != '\0' && !strchr(finding->message, '%'));
    snprintf(findings + used, sizeof findings - used, "%s%s%s@%d", used ? " " : "",
             finding->id + strlen("expr-"), is_error ? "" : "?", (int)finding->offset);
    error_count += is_error;
}

/* The findings as `id@offset`, with `?` after a warning's id. */
static const char *verify(dwk_expr_verify_options options, dwk_bytes bytes)
{
    options.struct_size = sizeof options;
    options.arch = options.arch ? options.arch : DWK_ARCH_X86_64;
    findings[0] = '\0';
    error_count = 0;
    dwk_encoding encoding = {.version = 5, .address_size = 8, .offset_size = 4};
    size_t errors =
        dwk_expr_verify(bytes, encoding, &options, (dwk_bytecode_reporter){note_finding, NULL});
    ck_assert_uint_eq(errors, error_count);
    ck_assert_uint_eq(dwk_expr_verify(bytes, encoding, &options, (dwk_bytecode_reporter){0}),
                      errors);
    return findings;
}

#define expect(expected, options, ...)                                                             \
    ck_assert_str_eq(verify(options, BYTES(__VA_ARGS__)), expected)

static const dwk_expr_verify_options location = {.purpose = DWK_EXPR_LOCATION};
static const dwk_expr_verify_options value = {.purpose = DWK_EXPR_VALUE};
static const dwk_expr_verify_options cfa_rule = {.purpose = DWK_EXPR_CFA_RULE};
static const dwk_expr_verify_options register_rule = {.purpose = DWK_EXPR_REGISTER_RULE};

START_TEST(bytes_that_do_not_decode)
{
    expect("truncated@1", location, OP(lit0), OP(const2u), 1);
    expect("truncated@0", location, OP(implicit_value));
    expect("block-length@0", location, OP(implicit_value), 2, 1);
    expect("", location, OP(implicit_value), 1, 1);
    expect("unknown-opcode@0", location, 0x01);
    expect("unknown-opcode?@0", location, 0xe5);
    expect("unknown-opcode?@0", location, OP(LLVM_user), 99);
    expect("unknown-opcode@0", cfa_rule, 0xe5);
    expect("bad-operand@0", location, OP(constu), 255, 255, 255, 255, 255, 255, 255, 255, 255, 2);
    expect("bad-operand@0", cfa_rule, OP(GNU_encoded_addr), 5, 0);
    expect("bad-operand@1", location, OP(lit0), OP(deref_size), 9);
    expect("", location, OP(lit0), OP(deref_size), 8);
}
END_TEST

START_TEST(the_stack_starts_as_the_purpose_says)
{
    expect("stack-underflow@1", cfa_rule, OP(lit8), OP(minus));
    expect("", register_rule, OP(lit8), OP(minus));
    expect("", (dwk_expr_verify_options){.initial_depth = 1}, OP(plus_uconst), 8);
    expect("stack-underflow@1", register_rule, OP(lit0), OP(pick), 2);
    expect("", register_rule, OP(lit0), OP(pick), 1);
    expect("no-result@0", register_rule, OP(drop));
    expect("no-result@1", location, OP(lit0), OP(drop));
    ck_assert_str_eq(verify(cfa_rule, (dwk_bytes){0}), "no-result@0");
    ck_assert_str_eq(verify(value, (dwk_bytes){0}), "no-result@0");
    ck_assert_str_eq(verify(location, (dwk_bytes){0}), "");
    expect("", location, OP(call2), 1, 0, OP(plus));
    expect("stack-underflow@3", location, OP(lit0), OP(piece), 4, OP(deref), OP(piece), 4);
}
END_TEST

START_TEST(every_path_counts)
{
    expect("stack-underflow@6", cfa_rule, OP(breg7), 0, OP(bra), 1, 0, OP(lit1), OP(neg));
    expect("", cfa_rule, OP(breg7), 0, OP(dup), OP(bra), 1, 0, OP(lit1), OP(neg));
    expect("no-result@5", cfa_rule, OP(breg7), 0, OP(bra), 1, 0, OP(lit1));
    expect("stack-underflow@3", cfa_rule, OP(lit1), OP(lit1), OP(lit1), OP(bra), BACK(3));
    expect("", cfa_rule, OP(lit1), OP(skip), 1, 0, OP(plus));
}
END_TEST

START_TEST(branches_and_loops)
{
    expect("branch-target@1", cfa_rule, OP(lit1), OP(skip), 1, 0);
    expect("branch-target@1", cfa_rule, OP(lit1), OP(skip), BACK(5));
    expect("branch-target@0", cfa_rule, OP(skip), 1, 0, OP(const1u), OP(lit0));
    expect("endless-loop@1", cfa_rule, OP(lit1), OP(skip), BACK(3));
    expect("endless-loop@2", cfa_rule, OP(lit1), OP(lit1), OP(bra), BACK(4));
    expect("", cfa_rule, OP(lit1), OP(const1u), 0, OP(bra), BACK(5));
    expect("", cfa_rule, OP(lit9), OP(lit1), OP(minus), OP(dup), OP(bra), BACK(6));
    expect("endless-loop@5", register_rule, OP(dup), OP(bra), 4, 0, OP(nop), OP(skip), BACK(4));
}
END_TEST

START_TEST(what_cfi_allows)
{
    expect("not-in-cfi@0", cfa_rule, OP(fbreg), 0);
    expect("not-in-cfi@0", register_rule, OP(call_frame_cfa));
    expect("not-in-cfi@1", cfa_rule, OP(lit0), OP(stack_value));
    expect("register-in-cfi?@0", cfa_rule, OP(reg7), OP(plus_uconst), 8);
    expect("unknown-register@0", cfa_rule, OP(bregx), 56, 0);
    expect("", cfa_rule, OP(bregx), 55, 0);
    dwk_expr_verify_options gpu = {.arch = DWK_ARCH_AMDGPU, .purpose = DWK_EXPR_REGISTER_RULE};
    expect("", gpu, OP(regx), 62, OP(piece), 4, OP(regx), 63, OP(piece), 4);
}
END_TEST

START_TEST(the_shape_of_a_location)
{
    expect("after-location@1", location, OP(reg0), OP(lit0));
    expect("after-location@2", location, OP(lit0), OP(stack_value), OP(lit0));
    expect("", location, OP(reg0), OP(GNU_uninit), OP(piece), 4, OP(piece), 4);
    expect("", location, OP(reg0), OP(LLVM_user), DWK_OP_LLVM_offset_uconst, 4);
    expect("unfinished-piece?@3", location, OP(reg0), OP(piece), 4, OP(reg1));
    expect("not-a-value?@1", value, OP(reg0), OP(piece), 4, OP(piece), 4);
    expect("", value, OP(reg0));
    dwk_expr_verify_options sized = {.object_bit_size = 40};
    expect("piece-size?@2", sized, OP(piece), 4, OP(bit_piece), 9, 0, OP(piece), 1);
    expect("", sized, OP(piece), 4, OP(bit_piece), 8, 0);
    expect("no-frame-base@0", (dwk_expr_verify_options){.lacks_frame_base = true}, OP(fbreg), 0);
    expect("", location, OP(fbreg), 0);
}
END_TEST

static bool base_type(void *user, uint64_t offset, uint64_t *byte_size)
{
    (void)user;
    *byte_size = 2;
    return offset == 13;
}

static bool has_die(void *user, uint64_t offset, bool in_section)
{
    (void)user;
    return offset == (in_section ? 113 : 13);
}

static bool has_address(void *user, uint64_t index)
{
    (void)user;
    return index < 2;
}

START_TEST(references_into_the_unit)
{
    dwk_expr_verify_options unit = {
        .base_type = base_type, .has_die = has_die, .has_address = has_address};
    expect("", unit, OP(const_type), 13, 2, 0, 0, OP(convert), 0);
    expect("base-type@0", unit, OP(const_type), 13, 1, 0);
    expect("base-type@0", unit, OP(GNU_regval_type), 0, 0);
    expect("", unit, OP(implicit_pointer), 113, 0, 0, 0, 0);
    expect("reference@0", unit, OP(implicit_pointer), 13, 0, 0, 0, 0);
    expect("", unit, OP(GNU_parameter_ref), 13, 0, 0, 0, OP(addrx), 1);
    expect("reference@0 reference@3", unit, OP(call2), 113, 0, OP(addrx), 2);
}
END_TEST

START_TEST(nested_expressions)
{
    expect("", location, OP(entry_value), 1, OP(reg5), OP(stack_value));
    expect("stack-underflow@102", (dwk_expr_verify_options){.base_offset = 100}, OP(entry_value), 1,
           OP(neg));
    expect("no-result@0", location, OP(entry_value), 0);
    expect("too-complex?@8", location, OP(entry_value), 9, OP(entry_value), 7, OP(entry_value), 5,
           OP(entry_value), 3, OP(entry_value), 1, OP(reg5));
}
END_TEST

START_TEST(limits)
{
    static uint8_t bytes[4 * (512 + 1)]; /* one branch past the limit */
    for (size_t i = 0; i < sizeof bytes; i += 4)
        memcpy(bytes + i, (uint8_t[]){OP(dup), OP(bra), i + 8 < sizeof bytes, 0}, 4);
    ck_assert_str_eq(verify(register_rule, (dwk_bytes){bytes, sizeof bytes}), "too-complex?@0");
    ck_assert_str_eq(verify((dwk_expr_verify_options){.initial_depth = 1000},
                            (dwk_bytes){bytes, sizeof bytes - 4}),
                     "");
    expect("too-complex?@0", (dwk_expr_verify_options){.initial_depth = 1000}, OP(bra), BACK(3));
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("expr verify");
    tcase_add_test(tests, bytes_that_do_not_decode);
    tcase_add_test(tests, the_stack_starts_as_the_purpose_says);
    tcase_add_test(tests, every_path_counts);
    tcase_add_test(tests, branches_and_loops);
    tcase_add_test(tests, what_cfi_allows);
    tcase_add_test(tests, the_shape_of_a_location);
    tcase_add_test(tests, references_into_the_unit);
    tcase_add_test(tests, nested_expressions);
    tcase_add_test(tests, limits);
    return run_tests(tests);
}
