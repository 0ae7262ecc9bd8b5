#include "macho/cpu.h"

#include <dwki/fail.h>

enum {
    CPU_X86 = 7,
    CPU_ARM = 12,
    CPU_PPC = 18,
    CPU_64_BIT = 0x1000000,
    CPU_32_BIT_POINTERS = 0x2000000,
    SUBTYPE_MASK = 0xffffff,
    ANY_SUBTYPE = SUBTYPE_MASK,
};

static const dwki_macho_cpu cpus[] = {
    {CPU_X86, ANY_SUBTYPE, DWK_ARCH_X86, "i386", "Mach-O 32-bit i386"},
    {CPU_X86 | CPU_64_BIT, 8, DWK_ARCH_X86_64, "x86_64h", "Mach-O 64-bit x86-64"},
    {CPU_X86 | CPU_64_BIT, ANY_SUBTYPE, DWK_ARCH_X86_64, "x86_64", "Mach-O 64-bit x86-64"},
    {CPU_ARM | CPU_64_BIT, 2, DWK_ARCH_AARCH64, "arm64e", "Mach-O arm64"},
    {CPU_ARM | CPU_64_BIT, ANY_SUBTYPE, DWK_ARCH_AARCH64, "arm64", "Mach-O arm64"},
    {CPU_ARM | CPU_32_BIT_POINTERS, ANY_SUBTYPE, DWK_ARCH_AARCH64, "arm64_32",
     "Mach-O arm64 (ILP32)"},
    {CPU_ARM, 5, DWK_ARCH_ARM, "armv4t", "Mach-O arm"},
    {CPU_ARM, 6, DWK_ARCH_ARM, "armv6", "Mach-O arm"},
    {CPU_ARM, 7, DWK_ARCH_ARM, "armv5e", "Mach-O arm"},
    {CPU_ARM, 9, DWK_ARCH_ARM, "armv7", "Mach-O arm"},
    {CPU_ARM, 11, DWK_ARCH_ARM, "armv7s", "Mach-O arm"},
    {CPU_ARM, 12, DWK_ARCH_ARM, "armv7k", "Mach-O arm"},
    {CPU_ARM, 14, DWK_ARCH_ARM, "armv6m", "Mach-O arm"},
    {CPU_ARM, 15, DWK_ARCH_ARM, "armv7m", "Mach-O arm"},
    {CPU_ARM, 16, DWK_ARCH_ARM, "armv7em", "Mach-O arm"},
    {CPU_ARM, ANY_SUBTYPE, DWK_ARCH_ARM, "arm", "Mach-O arm"},
    {CPU_PPC, ANY_SUBTYPE, DWK_ARCH_PPC, "ppc", "Mach-O 32-bit ppc"},
    {CPU_PPC | CPU_64_BIT, ANY_SUBTYPE, DWK_ARCH_PPC64, "ppc64", "Mach-O 64-bit ppc64"},
};

const dwki_macho_cpu *dwki_macho_cpu_of(uint32_t type, uint32_t subtype)
{
    static const dwki_macho_cpu unknown[] = {
        {.name = "unknown", .format_name = "Mach-O 32-bit unknown"},
        {.name = "unknown", .format_name = "Mach-O 64-bit unknown"},
    };
    for (size_t i = 0; i < DWKI_COUNT(cpus); i++) {
        if (cpus[i].type == type &&
            (cpus[i].subtype == ANY_SUBTYPE || cpus[i].subtype == (subtype & SUBTYPE_MASK)))
            return &cpus[i];
    }
    return &unknown[(type & CPU_64_BIT) != 0];
}
