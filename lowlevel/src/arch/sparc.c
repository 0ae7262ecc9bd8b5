/* SPARC. */
#include "notation.h"

// clang-format off
static const char *const sparc_names[] = {
    N0_7("g"), N0_7("o"), N0_7("l"), N0_7("i"), N0_31("f"),
};
static const dwki_register_alias sparc_aliases[] = {{"r", 0, 0, 32}, {"sp", 14, 0, 0}, {"fp", 30, 0, 0}};

const dwki_arch dwki_arch_sparc = {
    .name = "sparc",
    .abi = {4, BIG, 14, 30, 15, 4, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(sparc_names, sparc_aliases),
    .unnamed_registers = {{64, 103}},
    .callee_saved = {{16, 31}},
    .cfi_extension = DWKI_CFI_REGISTER_WINDOWS,
};

const dwki_arch dwki_arch_sparc64 = {
    .name = "sparc64",
    .big_endian_names = {"sparcv9"},
    .abi = {8, BIG, 14, 30, 15, 4, -8, 2047, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(sparc_names, sparc_aliases),
    .unnamed_registers = {{64, 103}},
    .callee_saved = {{16, 31}},
    .cfi_extension = DWKI_CFI_REGISTER_WINDOWS,
};
// clang-format on
