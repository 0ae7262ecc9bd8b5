#include "core/core_arch.h"

static const dwki_register_run x86_64_runs[] = {
    DWKI_GENERAL(0, 1, 8, 10),          /* rax */
    DWKI_DOWNWARD(1, 2, 8, 12),         /* rdx, rcx */
    DWKI_GENERAL(3, 1, 8, 5),           /* rbx */
    DWKI_GENERAL(4, 2, 8, 13),          /* rsi, rdi */
    DWKI_GENERAL(6, 1, 8, 4),           /* rbp */
    DWKI_GENERAL(7, 1, 8, 19),          /* rsp */
    DWKI_DOWNWARD(8, 4, 8, 9),          /* r8 to r11 */
    DWKI_DOWNWARD(12, 4, 8, 3),         /* r12 to r15 */
    DWKI_GENERAL(16, 1, 8, 16),         /* rip */
    {17, 16, NT_FPREGSET, 16, 160, 16}, /* xmm */
    {33, 8, NT_FPREGSET, 10, 32, 16},   /* st */
    {17, 16, NT_X86_XSTATE, 16, 160, 16},
    {33, 8, NT_X86_XSTATE, 10, 32, 16},
    DWKI_GENERAL(49, 1, 8, 18), /* rflags */
    DWKI_GENERAL(58, 2, 8, 21), /* fs.base, gs.base */
};

const dwki_core_arch dwki_core_x86_64 = {
    .arch = DWK_ARCH_X86_64,
    .address_size = 8,
    .runs = x86_64_runs,
    .run_count = DWKI_COUNT(x86_64_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 16),
    .thread_pointer = DWKI_GENERAL(0, 1, 8, 21),
};

/* The same registers, with 4-byte addresses. */
const dwki_core_arch dwki_core_x32 = {
    .arch = DWK_ARCH_X86_64,
    .address_size = 4,
    .runs = x86_64_runs,
    .run_count = DWKI_COUNT(x86_64_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 16),
    .thread_pointer = DWKI_GENERAL(0, 1, 8, 21),
};
