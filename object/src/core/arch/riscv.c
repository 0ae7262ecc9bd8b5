/* RISC-V, of 32 and 64 bits. The program counter takes the slot of x0. */
#include "core/core_arch.h"

static const dwki_register_run riscv64_runs[] = {
    {0, 1, DWKI_NOTE_OF_ZEROS, 8, 0, 0},
    DWKI_GENERAL(1, 31, 8, 1),
    {32, 32, NT_FPREGSET, 8, 0, 8},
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
};

const dwki_core_arch dwki_core_riscv32 = {
    .arch = DWK_ARCH_RISCV32,
    .address_size = 4,
    .runs = riscv32_runs,
    .run_count = DWKI_COUNT(riscv32_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 0),
    .thread_pointer = DWKI_GENERAL(0, 1, 4, 4),
};
