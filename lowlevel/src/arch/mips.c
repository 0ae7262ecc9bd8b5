/* MIPS. */
#include "notation.h"

// clang-format off
#define MIPS_FROM_16 N0_7("s"), "t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra", N0_31("f"), \
    "hi", "lo"
static const char *const mips_names[] = {
    "zero", "at", "v0", "v1", N0_3("a"), N0_7("t"), MIPS_FROM_16,
};
static const char *const mips64_names[] = {
    "zero", "at", "v0", "v1", N0_7("a"), N0_3("t"), MIPS_FROM_16,
};
static const dwki_register_alias mips_aliases[] = {{"", 0, 0, 32}, {"r", 0, 0, 32}, {"s8", 30, 0, 0}};

const dwki_arch dwki_arch_mips = {
    .name = "mips",
    .little_endian_names = {"mipsel"},
    .abi = {4, BIG, 29, 30, 31, 1, -4, 0, 0, NO_X87, MODE_BIT},
    REGISTERS(mips_names, mips_aliases),
    .unnamed_registers = {{66, 188}},
    .callee_saved = {{16, 23}, {30, 30}, {52, 63}},
};

const dwki_arch dwki_arch_mips64 = {
    .name = "mips64",
    .little_endian_names = {"mips64el"},
    .abi = {8, BIG, 29, 30, 31, 1, -4, 0, 0, NO_X87, MODE_BIT},
    REGISTERS(mips64_names, mips_aliases),
    .unnamed_registers = {{66, 188}},
    .callee_saved = {{16, 23}, {28, 28}, {30, 30}, {56, 63}},
};
// clang-format on
