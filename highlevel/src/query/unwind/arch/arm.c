/* 32-bit ARM, in ARM and Thumb states, under Linux or on Cortex-M. */
#include "query/unwind/arch/arm.h"

enum {
    S0 = 64,
    DOUBLES_WITH_HALVES = 16,
    SIGRETURN = 119,
    RT_SIGRETURN = 173,
    /* r0 in `struct ucontext`, which for rt_sigreturn follows `siginfo_t`. */
    REGISTERS = 32,
    RT_REGISTERS = 128 + REGISTERS,
};

#define TRAMPOLINE(offset, first, size, ...)                                                       \
    {.code = {__VA_ARGS__},                                                                        \
     .code_size = (size),                                                                          \
     .first_size = (first),                                                                        \
     .registers_offset = (offset),                                                                 \
     .pc_column = DWKI_ARM_PC,                                                                     \
     .count = 16,                                                                                  \
     .order = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}}

/* `mov r7, #call` and `svc`: the C library's in ARM and Thumb-2, and the kernel's in ARM and Thumb.
 */
#define TRAMPOLINES(call, offset)                                                                  \
    TRAMPOLINE(offset, 4, 8, call, 0x70, 0xa0, 0xe3, 0, 0, 0, 0xef),                               \
        TRAMPOLINE(offset, 4, 6, 0x4f, 0xf0, call, 0x07, 0, 0xdf),                                 \
        TRAMPOLINE(offset, 4, 8, call, 0x70, 0xa0, 0xe3, call, 0, 0x90, 0xef),                     \
        TRAMPOLINE(offset, 2, 4, call, 0x27, 0, 0xdf)

static const dwki_trampoline trampolines[] = {
    TRAMPOLINES(SIGRETURN, REGISTERS),
    TRAMPOLINES(RT_SIGRETURN, RT_REGISTERS),
};

static uint64_t clean_return_address(uint64_t saved, uint32_t ra_state, uint64_t signature_mask)
{
    (void)ra_state, (void)signature_mask;
    if (saved == UINT32_MAX)
        return 0;
    return dwki_arm_is_exception_return(saved) ? saved : saved & ~(uint64_t)1;
}

static void set_or_forget(dwk_registers *registers, uint32_t number, bool is_known, uint64_t value)
{
    if (is_known)
        dwk_registers_set(registers, number, value);
    else
        dwk_registers_set_bytes(registers, number, (dwk_bytes){0}, false);
}

/* Each of d0 to d15 is two s registers. GCC names the halves, and Clang and ARM's tables the whole.
 */
static void join_registers(dwk_registers *registers, const dwk_cfi_row *row)
{
    for (uint32_t i = 0; i < DOUBLES_WITH_HALVES; i++) {
        uint32_t d = DWKI_ARM_D0 + i, s = S0 + 2 * i;
        uint64_t whole = 0, low = 0, high = 0;
        bool has_whole = dwk_registers_get(registers, d, &whole);
        bool halves_changed = row && (dwk_cfi_row_rule(row, s) || dwk_cfi_row_rule(row, s + 1));
        if (!halves_changed && (has_whole || (row && dwk_cfi_row_rule(row, d)))) {
            set_or_forget(registers, s, has_whole, whole & UINT32_MAX);
            set_or_forget(registers, s + 1, has_whole, whole >> 32);
        } else {
            bool has_halves =
                dwk_registers_get(registers, s, &low) && dwk_registers_get(registers, s + 1, &high);
            set_or_forget(registers, d, has_halves, high << 32 | (low & UINT32_MAX));
        }
    }
}

/* Its compilers do not agree on a frame record, so a guess reads the prologue instead. */
const dwki_unwind_arch dwki_unwind_arm = {
    .arch = DWK_ARCH_ARM,
    .pc_register = DWKI_ARM_PC,
    .fixed = {{DWK_REGISTER_ARM_PSP, 1}},
    .unnumbered = {"psp", DWK_REGISTER_ARM_PSP},
    .wide = {DWKI_ARM_D0, DWKI_ARM_DOUBLES},
    .wide_size = 8,
    .trampolines = trampolines,
    .trampoline_count = DWKI_COUNT(trampolines),
    .clean_return_address = clean_return_address,
    .faked_call = {.pushed = 4},
    .thread_storage = {.control_block_size = 8},
    .join_registers = join_registers,
    .exception_rules = dwki_arm_exception_rules,
    .can_return_to = dwki_arm_can_return_to,
    .find_prologue = dwki_arm_find_prologue,
};
