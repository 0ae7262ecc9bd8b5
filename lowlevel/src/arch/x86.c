/* x86 and x86-64. */
#include "notation.h"

// clang-format off
static const char *const x86_names[] = {
    "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags", "trapno", N0_7("st"),
    [21] = N0_7("xmm"), N0_7("mm"), "fcw", "fsw", "mxcsr", "es", "cs", "ss", "ds", "fs", "gs",
    [48] = "tr", "ldtr",
    [93] = N0_7("k"),
};
static const dwki_register_alias x86_aliases[] = {{"sp", 4, 0, 0}, {"ymm", 21, 0, 8}, {"zmm", 21, 0, 8}};

static const char *const x86_64_names[] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", N8_15("r"), "rip",
    N0_15("xmm"), N0_7("st"), N0_7("mm"), "rflags", "es", "cs", "ss", "ds", "fs", "gs",
    [58] = "fs_base", "gs_base",
    [62] = "tr", "ldtr", "mxcsr", "fcw", "fsw", N16_31("xmm"),
    [118] = N0_7("k"), N0_3("bnd"), N16_31("r"), N0_7("tmm"), "tilecfg",
};
static const dwki_register_alias x86_64_aliases[] = {
    {"sp", 7, 0, 0}, {"eflags", 49, 0, 0}, {"fs.base", 58, 0, 0}, {"gs.base", 59, 0, 0},
    {"ymm", 17, 0, 16}, {"ymm", 67, 16, 16}, {"zmm", 17, 0, 16}, {"zmm", 67, 16, 16},
};

const dwki_arch dwki_arch_x86 = {
    .name = "x86",
    .little_endian_names = {"i386", "i486", "i586", "i686", "ia32"},
    .abi = {4, LITTLE, 4, 5, 8, 1, -4, 4, -4, X87, NO_MODE_BIT},
    REGISTERS(x86_names, x86_aliases),
    .callee_saved = {{3, 3}, {5, 7}},
};

const dwki_arch dwki_arch_x86_64 = {
    .name = "x86_64",
    .little_endian_names = {"x86-64", "amd64", "x64"},
    .abi = {8, LITTLE, 7, 6, 16, 1, -8, 8, -8, X87, NO_MODE_BIT},
    REGISTERS(x86_64_names, x86_64_aliases),
    .callee_saved = {{3, 3}, {6, 6}, {12, 15}},
};
// clang-format on
