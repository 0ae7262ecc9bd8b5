#include "targets.h"

#include <dwki/fail.h>

enum {
    PPC_CR0 = 68
};

static const dwki_inspect_arch inspect_records[] = {
    [DWK_ARCH_X86] = {.fixed_data_alignment = true},
    [DWK_ARCH_X86_64] = {.fixed_data_alignment = true},
    [DWK_ARCH_PPC] = {.first_field = PPC_CR0, .field_count = 8},
    [DWK_ARCH_PPC64] = {.first_field = PPC_CR0, .field_count = 8},
    [DWK_ARCH_BPF] = {.cfa_is_optional = true},
    [DWK_ARCH_AMDGPU] = {.cfa_is_optional = true, .locations_in_cfi = true},
};

const dwki_inspect_arch *dwki_inspect_arch_of(dwk_arch arch)
{
    return &inspect_records[arch < DWKI_COUNT(inspect_records) ? arch : DWK_ARCH_UNKNOWN];
}
