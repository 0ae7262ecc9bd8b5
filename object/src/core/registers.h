/* Where Linux puts each register in a thread's notes. */
#ifndef DWKI_OBJECT_CORE_REGISTERS_H
#define DWKI_OBJECT_CORE_REGISTERS_H

#include "internal.h"

typedef enum dwki_register_set {
    DWKI_GENERAL_REGISTERS,
    DWKI_FLOAT_REGISTERS,
    DWKI_FXSAVE_REGISTERS, /* x86's FXSAVE area, which also starts its XSAVE area */
    DWKI_TLS_REGISTERS,
    DWKI_VECTOR_GRANULES, /* AArch64's VG, which is worked out from a note */
    DWKI_ZERO_REGISTER,
    DWKI_REGISTER_SET_COUNT,
} dwki_register_set;

/* Registers with consecutive DWARF numbers, at even steps in one set. A register may be in
 * several runs, of which the first whose set the core holds is used. */
typedef struct dwki_register_run {
    uint8_t number;
    uint8_t count;
    uint8_t set;
    uint8_t size;
    uint16_t offset;
    int16_t step;
} dwki_register_run;

typedef struct dwki_core_layout {
    dwk_arch arch;
    uint8_t address_size;
    const dwki_register_run *runs;
    size_t run_count;
    dwki_register_run pc;
    dwki_register_run thread_pointer; /* of size 0 if there is none */
} dwki_core_layout;

/* NULL if cores of this architecture are not read. */
const dwki_core_layout *dwki_core_layout_of(const dwk_object_info *info);

#endif
