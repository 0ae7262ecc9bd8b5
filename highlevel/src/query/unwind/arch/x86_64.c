#include "query/unwind/unwind_arch.h"

static const dwki_trampoline rt_sigreturn = {
    .code = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, /* mov $15, %rax; syscall */
    .code_size = 9,
    .first_size = 7,
    .registers_offset = 40,
    .pc_column = 16,
    .count = 17,
    .order = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16},
};

const dwki_unwind_arch dwki_unwind_x86_64 = {
    .arch = DWK_ARCH_X86_64,
    .pc_register = 16,
    .fixed = {{58, 2}}, /* fs.base, gs.base */
    .wide = {17, 16},   /* xmm0 to xmm15 */
    .wide_size = 16,
    .frame_record = {.cfa_offset = 16, .frame_pointer = -16, .return_address = -8},
    .trampolines = &rt_sigreturn,
    .trampoline_count = 1,
    .trusts_trampoline_rules = true,
    .faked_call = {.frame_pointer = -16},
    .thread_storage = {.is_below = true, .vector_slot = 1},
};
