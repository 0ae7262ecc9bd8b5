/* IBM Z, of 64 and 31 bits. The status word's two parts come first, and the access registers last.
 */
#include "core/core_arch.h"

/* DWARF numbers the even floating-point registers of each eight before the odd ones. */
#define FLOATS(number, first) {number, 4, NT_FPREGSET, 8, 8 + 8 * (first), 16}

#define RUNS(size)                                                                                 \
    {DWKI_GENERAL(0, 16, size, 2),                                                                 \
     FLOATS(16, 0),                                                                                \
     FLOATS(20, 1),                                                                                \
     FLOATS(24, 8),                                                                                \
     FLOATS(28, 9),                                                                                \
     {48, 16, NT_PRSTATUS, 4, 18 * (size), 4},                                                     \
     DWKI_GENERAL(64, 2, size, 0)}

static const dwki_register_run s390x_runs[] = RUNS(8), s390_runs[] = RUNS(4);

const dwki_core_arch dwki_core_s390x = {
    .arch = DWK_ARCH_S390X,
    .address_size = 8,
    .runs = s390x_runs,
    .run_count = DWKI_COUNT(s390x_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 1),
    .thread_pointer = DWKI_GENERAL(0, 1, 8, 18), /* a0 and a1 */
};

const dwki_core_arch dwki_core_s390 = {
    .arch = DWK_ARCH_S390,
    .address_size = 4,
    .runs = s390_runs,
    .run_count = DWKI_COUNT(s390_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 1),
    .pc_flags = 0x80000000, /* the addressing mode */
    .thread_pointer = DWKI_GENERAL(0, 1, 4, 18),
};
