/* Targets' names and ABI defaults. */
#include <dwarf/lowlevel/arch.h>

#include <dwki/fail.h>

#include "names.h"

#define NONE DWK_NO_REGISTER
#define LITTLE false
#define BIG true

static const struct {
    const char *name;
    dwk_abi abi;
} targets[] = {
    [DWK_ARCH_UNKNOWN] = {"unknown", {8, LITTLE, NONE, NONE, NONE, 1, 1, 0, 0}},
    [DWK_ARCH_X86] = {"x86", {4, LITTLE, 4, 5, 8, 1, -4, 4, -4}},
    [DWK_ARCH_X86_64] = {"x86_64", {8, LITTLE, 7, 6, 16, 1, -8, 8, -8}},
    [DWK_ARCH_ARM] = {"arm", {4, LITTLE, 13, 11, 14, 2, -4, 0, 0}},
    [DWK_ARCH_AARCH64] = {"aarch64", {8, LITTLE, 31, 29, 30, 4, -8, 0, 0}},
    [DWK_ARCH_RISCV32] = {"riscv32", {4, LITTLE, 2, 8, 1, 1, -4, 0, 0}},
    [DWK_ARCH_RISCV64] = {"riscv64", {8, LITTLE, 2, 8, 1, 1, -4, 0, 0}},
    [DWK_ARCH_PPC] = {"ppc", {4, BIG, 1, 31, 65, 4, -4, 0, 0}},
    [DWK_ARCH_PPC64] = {"ppc64", {8, BIG, 1, 31, 65, 4, -8, 0, 0}},
    [DWK_ARCH_S390X] = {"s390x", {8, BIG, 15, 11, 14, 1, -8, 160, 0}},
    [DWK_ARCH_S390] = {"s390", {4, BIG, 15, 11, 14, 1, -4, 96, 0}},
    [DWK_ARCH_MIPS] = {"mips", {4, BIG, 29, 30, 31, 1, -4, 0, 0}},
    [DWK_ARCH_MIPS64] = {"mips64", {8, BIG, 29, 30, 31, 1, -4, 0, 0}},
    [DWK_ARCH_LOONGARCH32] = {"loongarch32", {4, LITTLE, 3, 22, 1, 1, -4, 0, 0}},
    [DWK_ARCH_LOONGARCH64] = {"loongarch64", {8, LITTLE, 3, 22, 1, 1, -8, 0, 0}},
    [DWK_ARCH_SPARC] = {"sparc", {4, BIG, 14, 30, 15, 4, -4, 0, 0}},
    [DWK_ARCH_SPARC64] = {"sparc64", {8, BIG, 14, 30, 15, 4, -8, 2047, 0}},
    [DWK_ARCH_M68K] = {"m68k", {4, BIG, 15, 14, 24, 2, -4, 4, -4}},
    [DWK_ARCH_BPF] = {"bpf", {8, LITTLE, NONE, 10, NONE, 1, 1, 0, 0}},
    [DWK_ARCH_AVR] = {"avr", {2, LITTLE, 32, 28, 36, 2, -1, 2, -1}},
    [DWK_ARCH_MSP430] = {"msp430", {2, LITTLE, 1, 4, 0, 1, -2, 2, -2}},
    [DWK_ARCH_HEXAGON] = {"hexagon", {4, LITTLE, 29, 30, 31, 1, -4, 0, 0}},
    [DWK_ARCH_AMDGPU] = {"amdgpu", {8, LITTLE, NONE, NONE, 16, 4, 4, 0, 0}},
    [DWK_ARCH_WASM32] = {"wasm32", {4, LITTLE, NONE, NONE, NONE, 1, 1, 0, 0}},
    [DWK_ARCH_WASM64] = {"wasm64", {8, LITTLE, NONE, NONE, NONE, 1, 1, 0, 0}},
};

static const struct {
    const char *name;
    dwk_arch arch;
    bool big_endian;
} aliases[] = {
    {"i386", DWK_ARCH_X86, LITTLE},
    {"i486", DWK_ARCH_X86, LITTLE},
    {"i586", DWK_ARCH_X86, LITTLE},
    {"i686", DWK_ARCH_X86, LITTLE},
    {"ia32", DWK_ARCH_X86, LITTLE},
    {"x86-64", DWK_ARCH_X86_64, LITTLE},
    {"amd64", DWK_ARCH_X86_64, LITTLE},
    {"x64", DWK_ARCH_X86_64, LITTLE},
    {"arm32", DWK_ARCH_ARM, LITTLE},
    {"armel", DWK_ARCH_ARM, LITTLE},
    {"armhf", DWK_ARCH_ARM, LITTLE},
    {"armv7", DWK_ARCH_ARM, LITTLE},
    {"thumb", DWK_ARCH_ARM, LITTLE},
    {"armeb", DWK_ARCH_ARM, BIG},
    {"arm64", DWK_ARCH_AARCH64, LITTLE},
    {"arm64e", DWK_ARCH_AARCH64, LITTLE},
    {"aarch64_be", DWK_ARCH_AARCH64, BIG},
    {"rv32", DWK_ARCH_RISCV32, LITTLE},
    {"rv64", DWK_ARCH_RISCV64, LITTLE},
    {"riscv", DWK_ARCH_RISCV64, LITTLE},
    {"powerpc", DWK_ARCH_PPC, BIG},
    {"ppc32", DWK_ARCH_PPC, BIG},
    {"powerpc64", DWK_ARCH_PPC64, BIG},
    {"powerpc64le", DWK_ARCH_PPC64, LITTLE},
    {"ppc64le", DWK_ARCH_PPC64, LITTLE},
    {"ppc64el", DWK_ARCH_PPC64, LITTLE},
    {"systemz", DWK_ARCH_S390X, BIG},
    {"mipsel", DWK_ARCH_MIPS, LITTLE},
    {"mips64el", DWK_ARCH_MIPS64, LITTLE},
    {"loong64", DWK_ARCH_LOONGARCH64, LITTLE},
    {"loongarch", DWK_ARCH_LOONGARCH64, LITTLE},
    {"sparcv9", DWK_ARCH_SPARC64, BIG},
    {"bpfel", DWK_ARCH_BPF, LITTLE},
    {"bpfeb", DWK_ARCH_BPF, BIG},
    {"amdgcn", DWK_ARCH_AMDGPU, LITTLE},
    {"wasm", DWK_ARCH_WASM32, LITTLE},
};

const char *dwk_arch_name(dwk_arch arch)
{
    return targets[arch < DWKI_COUNT(targets) ? arch : DWK_ARCH_UNKNOWN].name;
}

const dwk_abi *dwk_arch_abi(dwk_arch arch)
{
    return &targets[arch < DWKI_COUNT(targets) ? arch : DWK_ARCH_UNKNOWN].abi;
}

static dwk_arch found(dwk_arch arch, bool is_big_endian, bool *big_endian)
{
    if (big_endian)
        *big_endian = is_big_endian;
    return arch;
}

dwk_arch dwk_arch_from_name(const char *name, bool *big_endian)
{
    enum {
        LONGEST_NAME = 16
    };
    size_t size = 0;
    while (size < LONGEST_NAME && name[size] != '\0')
        size++;
    for (dwk_arch arch = 0; arch < DWKI_COUNT(targets); arch++) {
        if (dwki_name_is(name, size, targets[arch].name))
            return found(arch, targets[arch].abi.big_endian, big_endian);
    }
    for (size_t i = 0; i < DWKI_COUNT(aliases); i++) {
        if (dwki_name_is(name, size, aliases[i].name))
            return found(aliases[i].arch, aliases[i].big_endian, big_endian);
    }
    return found(DWK_ARCH_UNKNOWN, false, big_endian);
}
