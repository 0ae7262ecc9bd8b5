/* LoongArch. */
#include "notation.h"

// clang-format off
static const char *const loongarch_names[] = {
    "zero", "ra", "tp", "sp", N0_7("a"), N0_7("t"), "t8", "r21", "fp", N0_7("s"), "s8",
    N0_7("fa"), N0_15("ft"), N0_7("fs"), N0_7("fcc"),
};
static const dwki_register_alias loongarch_aliases[] = {{"r", 0, 0, 32}, {"f", 32, 0, 32}, {"s9", 22, 0, 0}};

const dwki_arch dwki_arch_loongarch32 = {
    .name = "loongarch32",
    .abi = {4, LITTLE, 3, 22, 1, 1, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(loongarch_names, loongarch_aliases),
    .unnamed_registers = {{72, 74}},
    .callee_saved = {{22, 31}, {56, 63}},
};

const dwki_arch dwki_arch_loongarch64 = {
    .name = "loongarch64",
    .little_endian_names = {"loong64", "loongarch"},
    .abi = {8, LITTLE, 3, 22, 1, 1, -8, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(loongarch_names, loongarch_aliases),
    .unnamed_registers = {{72, 74}},
    .callee_saved = {{22, 31}, {56, 63}},
};
// clang-format on
