#include "core/core_arch.h"

static const dwki_register_run arm_runs[] = {
    DWKI_GENERAL(0, 16, 4, 0),
    {256, 32, NT_ARM_VFP, 8, 0, 8}, /* d0 to d31, which hold the s registers */
};

const dwki_core_arch dwki_core_arm = {
    .arch = DWK_ARCH_ARM,
    .address_size = 4,
    .runs = arm_runs,
    .run_count = DWKI_COUNT(arm_runs),
    .pc = DWKI_GENERAL(0, 1, 4, 15),
    .thread_pointer = {0, 1, NT_ARM_TLS, 4, 0, 0}, /* only a 64-bit kernel writes it */
};
