#include "support/support.h"

#include <dwarf/highlevel/verify_code.h>

#include <string.h>

enum {
    CODE_ADDRESS = 0x7000,
    FDE_LENGTH = 24,
    FDE_START = 32,
    FDE_CFA_OFFSET = 43,
};

/* push %rbx; xor %ebx, %ebx; pop %rbx; ret */
static const uint8_t code[] = {0x53, 0x31, 0xdb, 0x5b, 0xc3};

/* clang-format off */
static const uint8_t records[] = {
    /* A CIE with 4-byte absolute addresses: cfa = rsp + 8; rip saved at [cfa - 8]. */
    20, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  1, 0x78, 16, 1, 3,  0x0c, 7, 8,  0x90, 1,  0, 0,
    /* Its FDE: after the push, cfa = rsp + 16 and rbx is at [cfa - 16]; after the pop, rsp + 8. */
    28, 0, 0, 0,  28, 0, 0, 0,  0, 0x70, 0, 0,  5, 0, 0, 0,  0,
    0x41, 0x0e, 16, 0x83, 2,  0x43, 0x0e, 8, 0xc3,  0, 0, 0, 0, 0, 0,
    0, 0, 0, 0};
/* clang-format on */

typedef struct outcome {
    dwk_status status;
    dwk_verify_code_summary summary;
    const char *check;
    uint64_t address;
} outcome;

static bool take_finding(void *user, const dwk_finding *finding)
{
    outcome *seen = user;
    seen->check = finding->check->id;
    seen->address = finding->address;
    return true;
}

/* Checks the code against the records, with one of their bytes replaced. */
static outcome check_with(dwk_arch arch, size_t offset, uint8_t byte)
{
    uint8_t changed[sizeof records];
    memcpy(changed, records, sizeof records);
    changed[offset] = byte;
    outcome seen = {0};
    dwk_jit_code jit = {arch, {code, sizeof code}, CODE_ADDRESS, {changed, sizeof changed}, 0, {0}};
    dwk_verify_options verify = {sizeof verify, .report = take_finding, .user = &seen};
    dwk_verify_code_options options = {sizeof options, .verify = &verify};
    seen.status = dwk_verify_jit_code(&jit, &options, &seen.summary, NULL);
    return seen;
}

START_TEST(right_records_draw_nothing)
{
    outcome seen = check_with(DWK_ARCH_X86_64, FDE_CFA_OFFSET, 16);
    assert_ok(seen.status);
    ck_assert_ptr_null(seen.check);
    ck_assert_uint_eq(seen.summary.instructions, 4);
    ck_assert_uint_eq(seen.summary.checked, 4);
}
END_TEST

START_TEST(a_wrong_rule_is_found_at_its_instruction)
{
    outcome seen = check_with(DWK_ARCH_X86_64, FDE_CFA_OFFSET, 24);
    assert_ok(seen.status);
    ck_assert_str_eq(seen.check, "code-cfa");
    ck_assert_uint_eq(seen.address, CODE_ADDRESS + 1);
    ck_assert_uint_eq(seen.summary.warnings, 1);
}
END_TEST

START_TEST(records_that_cannot_be_read_are_errors)
{
    outcome seen = check_with(DWK_ARCH_X86_64, FDE_LENGTH, 200);
    ck_assert_int_eq(seen.status, DWK_E_MISSING);
    ck_assert_uint_gt(seen.summary.errors, 0);
}
END_TEST

START_TEST(nothing_checked_is_no_success)
{
    ck_assert_int_eq(check_with(DWK_ARCH_X86_64, FDE_START + 1, 0x60).status, DWK_E_MISSING);
    ck_assert_int_eq(check_with(DWK_ARCH_SPARC64, FDE_CFA_OFFSET, 16).status, DWK_E_UNSUPPORTED);
}
END_TEST

/* push {r4, lr}; pop {r4, pc}, whose FDE has lr in the wrong slot. */
static dwk_verify_code_summary check_thumb(uint64_t address)
{
    static const uint8_t thumb[] = {0x10, 0xb5, 0x10, 0xbd};
    /* clang-format off */
    static const uint8_t frame[] = {
        16, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  2, 0x7c, 14, 1, 3,  0x0c, 13, 0,
        20, 0, 0, 0,  24, 0, 0, 0,  0, 0x70, 0, 0,  4, 0, 0, 0,  0,  0x41, 0x0e, 8, 0x84, 2, 0x8e, 3,
        0, 0, 0, 0};
    /* clang-format on */
    dwk_jit_code jit = {DWK_ARCH_ARM, {thumb, sizeof thumb}, address, {frame, sizeof frame}, 0,
                        {0}};
    dwk_verify_code_summary summary;
    assert_ok(dwk_verify_jit_code(&jit, NULL, &summary, NULL));
    return summary;
}

START_TEST(an_odd_address_is_thumbs)
{
    dwk_verify_code_summary summary = check_thumb(CODE_ADDRESS + 1);
    ck_assert_uint_eq(summary.checked, 2);
    ck_assert_uint_eq(summary.warnings, 1);
    ck_assert_uint_lt(check_thumb(CODE_ADDRESS).checked, 2);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("jit_code");
    tcase_add_test(tests, right_records_draw_nothing);
    tcase_add_test(tests, a_wrong_rule_is_found_at_its_instruction);
    tcase_add_test(tests, records_that_cannot_be_read_are_errors);
    tcase_add_test(tests, nothing_checked_is_no_success);
    tcase_add_test(tests, an_odd_address_is_thumbs);
    return run_tests(tests);
}
