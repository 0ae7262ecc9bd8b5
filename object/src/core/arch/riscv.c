/* RISC-V, of 32 and 64 bits. The program counter takes the slot of x0. */
#include "core/core_arch.h"

enum {
    NOTE_VECTOR = 0x901, /* NT_RISCV_VECTOR: vstart, vl, vtype, vcsr, vlenb, and the registers */
    VLENB = 0x1000 + 0xc22,
};

static const dwki_register_run riscv64_runs[] = {
    {0, 1, DWKI_NOTE_OF_ZEROS, 8, 0, 0},
    DWKI_GENERAL(1, 31, 8, 1),
    {32, 32, NT_FPREGSET, 8, 0, 8},
    {VLENB, 1, NOTE_VECTOR, 8, 32, 0},
};

const dwki_core_arch dwki_core_riscv64 = {
    .arch = DWK_ARCH_RISCV64,
    .address_size = 8,
    .runs = riscv64_runs,
    .run_count = DWKI_COUNT(riscv64_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 0),
    .thread_pointer = DWKI_GENERAL(0, 1, 8, 4),
};

static const dwki_register_run riscv32_runs[] = {
    {0, 1, DWKI_NOTE_OF_ZEROS, 4, 0, 0},
    DWKI_GENERAL(1, 31, 4, 1),
    {32, 32, NT_FPREGSET, 8, 0, 8},
    {VLENB, 1, NOTE_VECTOR, 4, 16, 0},
};

const dwki_core_arch dwki_core_riscv32 = {
    .arch = DWK_ARCH_RISCV32,
    .address_size = 4,
    .runs = riscv32_runs,
    .run_count = DWKI_COUNT(riscv32_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 0),
    .thread_pointer = DWKI_GENERAL(0, 1, 4, 4),
};
