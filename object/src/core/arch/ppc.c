/* PowerPC, of 32 and 64 bits. */
#include "core/core_arch.h"

/* The general registers, lr, ctr, and the floating-point and vector registers. */
#define RUNS(size)                                                                                 \
    {DWKI_GENERAL(0, 32, size, 0),                                                                 \
     DWKI_DOWNWARD(65, 2, size, 36),                                                               \
     {32, 32, NT_FPREGSET, 8, 0, 8},                                                               \
     {77, 32, NT_PPC_VMX, 16, 0, 16}}

static const dwki_register_run ppc64_runs[] = RUNS(8), ppc_runs[] = RUNS(4);

const dwki_core_arch dwki_core_ppc64 = {
    .arch = DWK_ARCH_PPC64,
    .address_size = 8,
    .runs = ppc64_runs,
    .run_count = DWKI_COUNT(ppc64_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 32),
    .thread_pointer = DWKI_GENERAL(0, 1, 8, 13),
};

const dwki_core_arch dwki_core_ppc = {
    .arch = DWK_ARCH_PPC,
    .address_size = 4,
    .runs = ppc_runs,
    .run_count = DWKI_COUNT(ppc_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 32),
    .thread_pointer = DWKI_GENERAL(0, 1, 4, 2),
};
