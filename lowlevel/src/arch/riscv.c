/* RISC-V. */
#include "notation.h"

// clang-format off
static const char *const riscv_names[] = {
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", N0_7("a"),
    "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
    N0_7("ft"), "fs0", "fs1", N0_7("fa"),
    "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
    "ft8", "ft9", "ft10", "ft11",
    [96] = N0_31("v"),
};
#define CSR(name, address) {name, 4096 + (address), 0, 0}
static const dwki_register_alias riscv_aliases[] = {
    {"x", 0, 0, 32}, {"f", 32, 0, 32}, {"fp", 8, 0, 0},
    CSR("fflags", 0x001), CSR("frm", 0x002), CSR("fcsr", 0x003), CSR("vstart", 0x008),
    CSR("vxsat", 0x009), CSR("vxrm", 0x00a), CSR("vcsr", 0x00f), CSR("sepc", 0x141),
    CSR("mepc", 0x341), CSR("vl", 0xc20), CSR("vtype", 0xc21), CSR("vlenb", 0xc22),
};

const dwki_arch dwki_arch_riscv32 = {
    .name = "riscv32",
    .little_endian_names = {"rv32"},
    .abi = {4, LITTLE, 2, 8, 1, 1, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(riscv_names, riscv_aliases),
    .unnamed_registers = {{64, 64}, {4096, 8191}},
    .callee_saved = {{8, 9}, {18, 27}, {40, 41}, {50, 59}},
};

const dwki_arch dwki_arch_riscv64 = {
    .name = "riscv64",
    .little_endian_names = {"rv64", "riscv"},
    .abi = {8, LITTLE, 2, 8, 1, 1, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(riscv_names, riscv_aliases),
    .unnamed_registers = {{64, 64}, {4096, 8191}},
    .callee_saved = {{8, 9}, {18, 27}, {40, 41}, {50, 59}},
};
// clang-format on
