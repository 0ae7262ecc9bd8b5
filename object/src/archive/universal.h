/* Mach-O universal files, which hold one file for each architecture. */
#ifndef DWKI_OBJECT_UNIVERSAL_H
#define DWKI_OBJECT_UNIVERSAL_H

#include "macho/cpu.h"

typedef struct dwki_slice {
    dwk_bytes bytes;
    const dwki_macho_cpu *cpu;
} dwki_slice;

bool dwki_is_universal(dwk_bytes file);

/* DWK_END past the last. */
dwk_status dwki_slice_at(dwk_bytes file, uint32_t index, dwki_slice *slice, dwk_error *error);

/* Narrows `*file` to its slice for `arch`, or to the first if that is DWK_ARCH_UNKNOWN. */
dwk_status dwki_choose_slice(dwk_bytes *file, dwk_arch arch, dwk_error *error);

#endif
