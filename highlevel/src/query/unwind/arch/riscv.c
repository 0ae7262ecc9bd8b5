/* RISC-V, of 32 and 64 bits. Its frame pointer is just above the pair that it saves. */
#include "query/unwind/unwind_arch.h"

static const dwki_trampoline rt_sigreturn = {
    .code = {0x93, 0x08, 0xb0, 0x08, 0x73, 0, 0, 0}, /* li a7, 139; ecall */
    .code_size = 8,
    .first_size = 4,
    .registers_offset = 128 + 176,
    .pc_column = 64,
    .count = 32,
    .order = {64, DWKI_FROM_1_TO_31},
};

const dwki_unwind_arch dwki_unwind_riscv64 = {
    .arch = DWK_ARCH_RISCV64,
    .pc_register = DWK_NO_REGISTER,
    .fixed = {{0, 1}, {3, 2}, {DWKI_VLENB, 1}}, /* zero, gp and tp, vlenb */
    .frame_record = {.frame_pointer = -16, .return_address = -8},
    .trampolines = &rt_sigreturn,
    .trampoline_count = 1,
    .faked_call = {.pushed = 8},
    .thread_storage = {.vector_slot = -2},
};

const dwki_unwind_arch dwki_unwind_riscv32 = {
    .arch = DWK_ARCH_RISCV32,
    .pc_register = DWK_NO_REGISTER,
    .fixed = {{0, 1}, {3, 2}, {DWKI_VLENB, 1}},
    .wide = {32, 32}, /* f0 to f31 */
    .wide_size = 8,
    .frame_record = {.frame_pointer = -8, .return_address = -4},
    .thread_storage = {.vector_slot = -2},
};
