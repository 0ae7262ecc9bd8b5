#include "core/core_arch.h"

static const dwki_register_run x86_runs[] = {
    DWKI_GENERAL(0, 1, 4, 6),           /* eax */
    DWKI_GENERAL(1, 2, 4, 1),           /* ecx, edx */
    DWKI_GENERAL(3, 1, 4, 0),           /* ebx */
    DWKI_GENERAL(4, 1, 4, 15),          /* esp */
    DWKI_GENERAL(5, 1, 4, 5),           /* ebp */
    DWKI_GENERAL(6, 2, 4, 3),           /* esi, edi */
    DWKI_GENERAL(8, 1, 4, 12),          /* eip */
    DWKI_GENERAL(9, 1, 4, 14),          /* eflags */
    {11, 8, NT_FPREGSET, 10, 28, 10},   /* st */
    {11, 8, NT_X86_XSTATE, 10, 32, 16}, /* st, where gdb writes only this set */
    {11, 8, NT_PRXFPREG, 10, 32, 16},   {21, 8, NT_X86_XSTATE, 16, 160, 16}, /* xmm */
    {21, 8, NT_PRXFPREG, 16, 160, 16},
};

const dwki_core_arch dwki_core_x86 = {
    .arch = DWK_ARCH_X86,
    .address_size = 4,
    .runs = x86_runs,
    .run_count = DWKI_COUNT(x86_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 12),
    .thread_pointer = {0, 1, NT_386_TLS, 4, 4, 0}, /* the base of the first descriptor */
};
