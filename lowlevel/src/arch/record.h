/* All that lowlevel knows of an architecture. To add one: give it a DWK_ARCH_ constant, fill a
 * record in a file of this folder from its processor supplement, and list it in arches.def. */
#ifndef DWKI_ARCH_RECORD_H
#define DWKI_ARCH_RECORD_H

#include <dwarf/lowlevel/arch.h>

#include <dwki/fail.h>

/* A run of `count` names, `prefix` and then an index from `first_index`, for rising numbers. With
 * a count of 0, `prefix` is the whole name. */
typedef struct dwki_register_alias {
    const char *prefix;
    uint16_t number;
    uint8_t first_index;
    uint8_t count;
} dwki_register_alias;

/* A list of these ends at one whose `last` is 0. */
typedef struct dwki_register_numbers {
    uint32_t first;
    uint32_t last;
} dwki_register_numbers;

/* What the call frame opcodes that depend on the target mean. */
typedef enum dwki_cfi_extension {
    DWKI_CFI_NO_EXTENSION,
    DWKI_CFI_REGISTER_WINDOWS, /* DW_CFA_GNU_window_save */
    DWKI_CFI_SIGNED_RETURNS,   /* DW_CFA_AARCH64_* */
} dwki_cfi_extension;

typedef struct dwki_arch {
    const char *name; /* which implies the byte order of `abi` */
    const char *little_endian_names[6];
    const char *big_endian_names[2];
    dwk_abi abi;
    dwki_cfi_extension cfi_extension;

    const char *const *register_names; /* by DWARF number, with gaps */
    size_t register_name_count;
    const dwki_register_alias *register_aliases; /* also the only names of higher numbers */
    size_t register_alias_count;
    dwki_register_numbers unnamed_registers[2]; /* that exist, but have no name here */
    dwki_register_numbers callee_saved[6];
} dwki_arch;

#define ARCH(constant, name) extern const dwki_arch dwki_arch_##name;
#include "arches.def"
#undef ARCH

/* Never NULL: a number that is not known gets the record of DWK_ARCH_UNKNOWN. */
const dwki_arch *dwki_arch_of(dwk_arch arch);

#endif
