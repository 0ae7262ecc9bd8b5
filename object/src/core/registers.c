#include "core/registers.h"

/* `count` general registers of `size` bytes, from that slot of the kernel's struct. */
#define GENERAL(number, count, size, slot)                                                         \
    {number, count, DWKI_GENERAL_REGISTERS, size, (slot) * (size), size}
#define DOWNWARD(number, count, size, slot)                                                        \
    {number, count, DWKI_GENERAL_REGISTERS, size, (slot) * (size), -(size)}

static const dwki_register_run x86_64_runs[] = {
    GENERAL(0, 1, 8, 10),                        /* rax */
    DOWNWARD(1, 2, 8, 12),                       /* rdx, rcx */
    GENERAL(3, 1, 8, 5),                         /* rbx */
    GENERAL(4, 2, 8, 13),                        /* rsi, rdi */
    GENERAL(6, 1, 8, 4),                         /* rbp */
    GENERAL(7, 1, 8, 19),                        /* rsp */
    DOWNWARD(8, 4, 8, 9),                        /* r8 to r11 */
    DOWNWARD(12, 4, 8, 3),                       /* r12 to r15 */
    GENERAL(16, 1, 8, 16),                       /* rip */
    {17, 16, DWKI_FLOAT_REGISTERS, 16, 160, 16}, /* xmm */
    {33, 8, DWKI_FLOAT_REGISTERS, 10, 32, 16},   /* st */
    {17, 16, DWKI_FXSAVE_REGISTERS, 16, 160, 16},
    {33, 8, DWKI_FXSAVE_REGISTERS, 10, 32, 16},
    GENERAL(49, 1, 8, 18), /* rflags */
    GENERAL(58, 2, 8, 21), /* fs.base, gs.base */
};

static const dwki_register_run x86_runs[] = {
    GENERAL(0, 1, 4, 6),                         /* eax */
    GENERAL(1, 2, 4, 1),                         /* ecx, edx */
    GENERAL(3, 1, 4, 0),                         /* ebx */
    GENERAL(4, 1, 4, 15),                        /* esp */
    GENERAL(5, 1, 4, 5),                         /* ebp */
    GENERAL(6, 2, 4, 3),                         /* esi, edi */
    GENERAL(8, 1, 4, 12),                        /* eip */
    GENERAL(9, 1, 4, 14),                        /* eflags */
    {11, 8, DWKI_FLOAT_REGISTERS, 10, 28, 10},   /* st */
    {11, 8, DWKI_FXSAVE_REGISTERS, 10, 32, 16},  /* st, where gdb writes only this set */
    {21, 8, DWKI_FXSAVE_REGISTERS, 16, 160, 16}, /* xmm */
};

static const dwki_register_run aarch64_runs[] = {
    GENERAL(0, 33, 8, 0),                      /* x0 to x30, sp, pc */
    {36, 1, DWKI_TLS_REGISTERS, 8, 0, 0},      /* tpidr_el0 */
    {46, 1, DWKI_VECTOR_GRANULES, 8, 0, 0},    /* vg */
    {64, 32, DWKI_FLOAT_REGISTERS, 16, 0, 16}, /* v */
};

/* The program counter takes the slot of x0. */
static const dwki_register_run riscv64_runs[] = {
    {0, 1, DWKI_ZERO_REGISTER, 8, 0, 0},
    GENERAL(1, 31, 8, 1),
    {32, 32, DWKI_FLOAT_REGISTERS, 8, 0, 8},
};

static const dwki_register_run riscv32_runs[] = {
    {0, 1, DWKI_ZERO_REGISTER, 4, 0, 0},
    GENERAL(1, 31, 4, 1),
    {32, 32, DWKI_FLOAT_REGISTERS, 8, 0, 8},
};

#define RUNS(array) array, DWKI_COUNT(array)

static const dwki_core_layout layouts[] = {
    {DWK_ARCH_X86_64, 8, RUNS(x86_64_runs), GENERAL(0, 1, 8, 16), GENERAL(0, 1, 8, 21)},
    {DWK_ARCH_X86, 4, RUNS(x86_runs), GENERAL(0, 1, 4, 12), {0}},
    {DWK_ARCH_AARCH64,
     8,
     RUNS(aarch64_runs),
     GENERAL(0, 1, 8, 32),
     {0, 1, DWKI_TLS_REGISTERS, 8, 0, 0}},
    {DWK_ARCH_RISCV64, 8, RUNS(riscv64_runs), GENERAL(0, 1, 8, 0), GENERAL(0, 1, 8, 4)},
    {DWK_ARCH_RISCV32, 4, RUNS(riscv32_runs), GENERAL(0, 1, 4, 0), GENERAL(0, 1, 4, 4)},
};

const dwki_core_layout *dwki_core_layout_of(const dwk_object_info *info)
{
    for (size_t i = 0; i < DWKI_COUNT(layouts); i++) {
        if (layouts[i].arch == info->arch && layouts[i].address_size == info->address_size)
            return &layouts[i];
    }
    return NULL;
}
