#include "verify_code/debug_info/conventions.h"

#define R(number) ((uint64_t)1 << (number))
#define FROM_TO(first, last) (2 * R(last) - R(first))

/* t2 is the static chain, and zero, gp and tp are fixed. */
#define RISCV(name)                                                                                \
    {name,                                                                                         \
     8,                                                                                            \
     {10, 11, 12, 13, 14, 15, 16, 17},                                                             \
     .implicit = R(7),                                                                             \
     .fixed = R(0) | R(3) | R(4),                                                                  \
     .results = R(10) | R(11)}

static const dwki_passing records[] = {
    /* rax counts vector arguments, and r10 is the static chain. */
    {DWK_ARCH_X86_64,
     6,
     {5, 4, 1, 2, 8, 9},
     .implicit = R(0) | R(10),
     .results = R(0) | R(1),
     .more_results = R(2)},
    {DWK_ARCH_X86, .unordered = FROM_TO(0, 2), .results = R(0) | R(2), .more_results = R(1)},
    /* x8 points at the result, x18 is the platform's, and x15 or x18 the static chain. */
    {DWK_ARCH_AARCH64,
     8,
     {0, 1, 2, 3, 4, 5, 6, 7},
     .implicit = R(8) | R(15),
     .fixed = R(18),
     .results = R(0) | R(1),
     .more_results = FROM_TO(2, 7)},
    {DWK_ARCH_ARM,
     4,
     {0, 1, 2, 3},
     .implicit = R(12),
     .unordered = FROM_TO(0, 3),
     .fixed = R(9) | R(15),
     .results = FROM_TO(0, 3),
     .gcc_misplaces_slots = true},
    RISCV(DWK_ARCH_RISCV64),
    RISCV(DWK_ARCH_RISCV32),
};

const dwki_passing *dwki_passing_for(dwk_arch arch)
{
    for (size_t i = 0; i < DWKI_COUNT(records); i++)
        if (records[i].arch == arch)
            return &records[i];
    return NULL;
}
