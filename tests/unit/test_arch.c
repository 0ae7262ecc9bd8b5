/* Targets and their registers. */
#include <dwarf/lowlevel/arch.h>

#include "support/support.h"

#include <string.h>

static uint32_t number_of(dwk_arch arch, const char *name)
{
    return dwk_register_from_name(arch, name, strlen(name));
}

START_TEST(targets_have_names_and_aliases)
{
    for (dwk_arch arch = 0; arch <= DWK_ARCH_WASM64; arch++)
        ck_assert_uint_eq(dwk_arch_from_name(dwk_arch_name(arch), NULL), arch);
    bool big_endian = true;
    ck_assert_uint_eq(dwk_arch_from_name("AMD64", &big_endian), DWK_ARCH_X86_64);
    ck_assert(!big_endian);
    ck_assert_uint_eq(dwk_arch_from_name("ppc64", &big_endian), DWK_ARCH_PPC64);
    ck_assert(big_endian);
    ck_assert_uint_eq(dwk_arch_from_name("ppc64le", &big_endian), DWK_ARCH_PPC64);
    ck_assert(!big_endian);
    ck_assert_uint_eq(dwk_arch_from_name("x86_64 and a long tail", NULL), DWK_ARCH_UNKNOWN);
    ck_assert_str_eq(dwk_arch_name(999), "unknown");
    ck_assert_uint_eq(dwk_arch_abi(999)->stack_pointer, DWK_NO_REGISTER);
}
END_TEST

START_TEST(register_names_go_both_ways)
{
    for (dwk_arch arch = DWK_ARCH_X86; arch <= DWK_ARCH_HEXAGON; arch++) {
        size_t named = 0;
        for (uint32_t number = 0; number < 8200; number++) {
            const char *name = dwk_register_name(arch, number);
            if (name) {
                ck_assert_msg(number_of(arch, name) == number, "%s %s", dwk_arch_name(arch), name);
                named += dwk_register_exists(arch, number);
            }
        }
        ck_assert_uint_ge(named, arch <= DWK_ARCH_SPARC64 ? 32 : 11);
        ck_assert_uint_eq(number_of(arch, "sp"), dwk_arch_abi(arch)->stack_pointer);
        ck_assert(dwk_register_is_callee_saved(arch, dwk_arch_abi(arch)->frame_pointer));
        ck_assert(!dwk_register_is_callee_saved(arch, dwk_arch_abi(arch)->stack_pointer));
        ck_assert(!dwk_register_exists(arch, (uint64_t)1 << 32));
    }
}
END_TEST

START_TEST(aliases_and_gaps)
{
    ck_assert_uint_eq(number_of(DWK_ARCH_X86_64, "%RBP"), 6);
    ck_assert_uint_eq(number_of(DWK_ARCH_X86_64, "zmm17"), 68);
    ck_assert_uint_eq(number_of(DWK_ARCH_AARCH64, "w29"), 29);
    ck_assert_uint_eq(number_of(DWK_ARCH_AARCH64, "VG"), 46);
    ck_assert_uint_eq(number_of(DWK_ARCH_RISCV64, "vlenb"), 7202);
    ck_assert_uint_eq(number_of(DWK_ARCH_MIPS, "$31"), 31);
    ck_assert_uint_eq(number_of(DWK_ARCH_AARCH64, "w31"), DWK_NO_REGISTER);
    ck_assert_uint_eq(number_of(DWK_ARCH_AARCH64, "w100"), DWK_NO_REGISTER);
    ck_assert_uint_eq(number_of(DWK_ARCH_MIPS, ""), DWK_NO_REGISTER);
    ck_assert_uint_eq(dwk_register_from_name(DWK_ARCH_X86_64, "r10", 2), DWK_NO_REGISTER);
    ck_assert(!dwk_register_exists(DWK_ARCH_X86_64, 56));
    ck_assert(dwk_register_exists(DWK_ARCH_RISCV64, 4096 + 0x300));
}
END_TEST

START_TEST(a_target_with_no_table_may_have_any_register)
{
    ck_assert(dwk_register_exists(DWK_ARCH_AMDGPU, 2560));
    ck_assert_ptr_null(dwk_register_name(DWK_ARCH_UNKNOWN, 0));
    ck_assert_uint_eq(number_of(DWK_ARCH_UNKNOWN, "r0"), DWK_NO_REGISTER);
    ck_assert(!dwk_register_is_callee_saved(DWK_ARCH_UNKNOWN, 3));
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("arch");
    tcase_add_test(tests, targets_have_names_and_aliases);
    tcase_add_test(tests, register_names_go_both_ways);
    tcase_add_test(tests, aliases_and_gaps);
    tcase_add_test(tests, a_target_with_no_table_may_have_any_register);
    return run_tests(tests);
}
