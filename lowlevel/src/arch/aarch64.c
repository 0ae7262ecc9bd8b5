/* AArch64. */
#include "notation.h"

// clang-format off
static const char *const aarch64_names[] = {
    N0_15("x"), N16_30("x"), "sp", "pc", "elr_mode", "ra_sign_state",
    "tpidrro_el0", "tpidr_el0", "tpidr_el1", "tpidr_el2", "tpidr_el3",
    [46] = "vg", "ffr", N0_15("p"), N0_31("v"), N0_31("z"),
};
static const dwki_register_alias aarch64_aliases[] = {
    {"w", 0, 0, 31}, {"fp", 29, 0, 0}, {"lr", 30, 0, 0}, {"wsp", 31, 0, 0},
    {"b", 64, 0, 32}, {"h", 64, 0, 32}, {"s", 64, 0, 32}, {"d", 64, 0, 32}, {"q", 64, 0, 32},
};

const dwki_arch dwki_arch_aarch64 = {
    .name = "aarch64",
    .little_endian_names = {"arm64", "arm64e"},
    .big_endian_names = {"aarch64_be"},
    .abi = {8, LITTLE, 31, 29, 30, 4, -8, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(aarch64_names, aarch64_aliases),
    .unnamed_registers = {{40, 40}},
    .callee_saved = {{19, 29}, {72, 79}},
    .cfi_extension = DWKI_CFI_SIGNED_RETURNS,
};
// clang-format on
