/* 32-bit Arm. */
#include "notation.h"

// clang-format off
static const char *const arm_names[] = {
    N0_7("r"), N8_12("r"), "sp", "lr", "pc",
    [64] = N0_31("s"), N0_7("f"), N0_7("wcgr"), N0_15("wr"),
    "spsr", "spsr_fiq", "spsr_irq", "spsr_abt", "spsr_und", "spsr_svc",
    [143] = "ra_auth_code",
    [192] = N0_7("wc"),
    [256] = N0_31("d"),
    [320] = "tpidruro", "tpidrurw", "tpidpr", "htpidpr",
};
static const dwki_register_alias arm_aliases[] = {
    {"r", 13, 13, 3}, {"sb", 9, 0, 0}, {"sl", 10, 0, 0}, {"fp", 11, 0, 0}, {"ip", 12, 0, 0},
};

const dwki_arch dwki_arch_arm = {
    .name = "arm",
    .little_endian_names = {"arm32", "armel", "armhf", "armv7", "thumb"},
    .big_endian_names = {"armeb"},
    .abi = {4, LITTLE, 13, 11, 14, 2, -4, 0, 0, NO_X87, MODE_BIT},
    REGISTERS(arm_names, arm_aliases),
    .unnamed_registers = {{144, 165}},
    .callee_saved = {{4, 11}, {80, 95}, {264, 271}},
};
// clang-format on
