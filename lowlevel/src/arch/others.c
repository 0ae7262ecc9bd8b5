/* Targets of which little is known but their general registers, or nothing. */
#include "notation.h"

// clang-format off
static const char *const m68k_names[] = {N0_7("d"), N0_7("a"), N0_7("fp")};
static const dwki_register_alias m68k_aliases[] = {{"fp", 14, 0, 0}, {"sp", 15, 0, 0}};

/* For targets whose general registers are plainly numbered. */
static const char *const plain_names[] = {N0_31("r")};
static const dwki_register_alias bpf_aliases[] = {{"w", 0, 0, 11}, {"fp", 10, 0, 0}};
static const dwki_register_alias avr_aliases[] = {{"sp", 32, 0, 0}};
static const dwki_register_alias msp430_aliases[] = {{"pc", 0, 0, 0}, {"sp", 1, 0, 0}, {"sr", 2, 0, 0}};
static const dwki_register_alias hexagon_aliases[] = {{"sp", 29, 0, 0}, {"fp", 30, 0, 0}, {"lr", 31, 0, 0}};

/* Toolchains number the other registers of these targets as they please. */
#define ANY_NUMBER {{0, UINT32_MAX}}

const dwki_arch dwki_arch_m68k = {
    .name = "m68k",
    .abi = {4, BIG, 15, 14, 24, 2, -4, 4, -4, NO_X87, NO_MODE_BIT},
    REGISTERS(m68k_names, m68k_aliases),
    .unnamed_registers = ANY_NUMBER,
    .callee_saved = {{2, 7}, {10, 14}, {18, 23}},
};

const dwki_arch dwki_arch_bpf = {
    .name = "bpf",
    .little_endian_names = {"bpfel"},
    .big_endian_names = {"bpfeb"},
    .abi = {8, LITTLE, NO_REG, 10, NO_REG, 1, 1, 0, 0, NO_X87, NO_MODE_BIT},
    .register_names = plain_names, .register_name_count = 11,
    .register_aliases = bpf_aliases, .register_alias_count = DWKI_COUNT(bpf_aliases),
    .unnamed_registers = ANY_NUMBER,
    .callee_saved = {{6, 10}},
};

const dwki_arch dwki_arch_avr = {
    .name = "avr",
    .abi = {2, LITTLE, 32, 28, 36, 2, -1, 2, -1, NO_X87, NO_MODE_BIT},
    REGISTERS(plain_names, avr_aliases),
    .unnamed_registers = ANY_NUMBER,
    .callee_saved = {{2, 17}, {28, 29}},
};

const dwki_arch dwki_arch_msp430 = {
    .name = "msp430",
    .abi = {2, LITTLE, 1, 4, 0, 1, -2, 2, -2, NO_X87, NO_MODE_BIT},
    .register_names = plain_names, .register_name_count = 16,
    .register_aliases = msp430_aliases, .register_alias_count = DWKI_COUNT(msp430_aliases),
    .unnamed_registers = ANY_NUMBER,
    .callee_saved = {{4, 10}},
};

const dwki_arch dwki_arch_hexagon = {
    .name = "hexagon",
    .abi = {4, LITTLE, 29, 30, 31, 1, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(plain_names, hexagon_aliases),
    .unnamed_registers = ANY_NUMBER,
    .callee_saved = {{16, 27}, {30, 30}},
};

const dwki_arch dwki_arch_amdgpu = {
    .name = "amdgpu",
    .little_endian_names = {"amdgcn"},
    .abi = {8, LITTLE, NO_REG, NO_REG, 16, 4, 4, 0, 0, NO_X87, NO_MODE_BIT},
    .unnamed_registers = ANY_NUMBER,
};

const dwki_arch dwki_arch_wasm32 = {
    .name = "wasm32",
    .little_endian_names = {"wasm"},
    .abi = {4, LITTLE, NO_REG, NO_REG, NO_REG, 1, 1, 0, 0, NO_X87, NO_MODE_BIT},
    .unnamed_registers = ANY_NUMBER,
};

const dwki_arch dwki_arch_wasm64 = {
    .name = "wasm64",
    .abi = {8, LITTLE, NO_REG, NO_REG, NO_REG, 1, 1, 0, 0, NO_X87, NO_MODE_BIT},
    .unnamed_registers = ANY_NUMBER,
};

const dwki_arch dwki_arch_unknown = {
    .name = "unknown",
    .abi = {8, LITTLE, NO_REG, NO_REG, NO_REG, 1, 1, 0, 0, NO_X87, NO_MODE_BIT},
    .unnamed_registers = ANY_NUMBER,
};
// clang-format on
