/* SPARC, of 32 and 64 bits. */
#include "core/core_arch.h"

#define RECORD(architecture, size)                                                                 \
    {.arch = (architecture),                                                                       \
     .address_size = (size),                                                                       \
     .runs = &(const dwki_register_run)DWKI_GENERAL(0, 32, size, 0),                               \
     .run_count = 1,                                                                               \
     .pc = DWKI_GENERAL(0, 1, size, 33),                                                           \
     .thread_pointer = DWKI_GENERAL(0, 1, size, 7),                                                \
     .bus_signal = 10}

const dwki_core_arch dwki_core_sparc64 = RECORD(DWK_ARCH_SPARC64, 8);
const dwki_core_arch dwki_core_sparc = RECORD(DWK_ARCH_SPARC, 4);
