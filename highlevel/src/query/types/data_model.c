#include "query/types/data_model.h"

#include <dwki/fail.h>

static const dwki_data_model models[] = {
    [DWK_ARCH_UNKNOWN] = {0, 0, 0, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_X86] = {4, 16, 64, DWK_FLOAT_X87, false},
    [DWK_ARCH_X86_64] = {8, 16, 64, DWK_FLOAT_X87, false},
    [DWK_ARCH_ARM] = {8, 8, 8, DWK_FLOAT_IEEE, true},
    [DWK_ARCH_AARCH64] = {8, 16, 16, DWK_FLOAT_IEEE, true},
    [DWK_ARCH_RISCV32] = {8, 16, 128, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_RISCV64] = {8, 16, 128, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_PPC] = {8, 16, 16, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_PPC64] = {8, 16, 16, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_S390X] = {8, 8, 128, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_S390] = {8, 8, 128, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_MIPS] = {8, 16, 16, DWK_FLOAT_IEEE, true},
    [DWK_ARCH_MIPS64] = {8, 16, 16, DWK_FLOAT_IEEE, true},
    [DWK_ARCH_LOONGARCH32] = {8, 16, 32, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_LOONGARCH64] = {8, 16, 32, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_SPARC] = {8, 8, 8, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_SPARC64] = {8, 16, 16, DWK_FLOAT_IEEE, false},
    [DWK_ARCH_M68K] = {2, 2, 16, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_BPF] = {8, 16, 16, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_AVR] = {1, 1, 1, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_MSP430] = {2, 2, 128, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_HEXAGON] = {8, 8, 128, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_AMDGPU] = {8, 16, 128, DWK_FLOAT_OTHER, false},
    [DWK_ARCH_WASM32] = {8, 16, 16, DWK_FLOAT_IEEE, true},
    [DWK_ARCH_WASM64] = {8, 16, 16, DWK_FLOAT_IEEE, true},
};

const dwki_data_model *dwki_data_model_of(const dwk_context *file)
{
    size_t row = dwk_context_target(file)->arch;
    return &models[row < DWKI_COUNT(models) ? row : 0];
}
