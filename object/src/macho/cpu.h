/* Mach-O's numbers for architectures. */
#ifndef DWKI_OBJECT_MACHO_CPU_H
#define DWKI_OBJECT_MACHO_CPU_H

#include <dwarf/lowlevel/arch.h>

typedef struct dwki_macho_cpu {
    uint32_t type;
    uint32_t subtype;
    dwk_arch arch;
    const char *name;
    const char *format_name;
} dwki_macho_cpu;

/* Never NULL. */
const dwki_macho_cpu *dwki_macho_cpu_of(uint32_t type, uint32_t subtype);

#endif
