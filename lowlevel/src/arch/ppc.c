/* PowerPC. */
#include "notation.h"

// clang-format off
/* The numbers of .eh_frame and of the 64-bit ELFv2 ABI. Older ABIs number on up to 1231. */
static const char *const ppc_names[] = {
    N0_31("r"), N0_31("f"), "cr", "lr", "ctr",
    [68] = N0_7("cr"), "xer", N0_31("v"), "vrsave", "vscr",
};
static const dwki_register_alias ppc_aliases[] = {{"sp", 1, 0, 0}, {"vr", 77, 0, 32}};

const dwki_arch dwki_arch_ppc = {
    .name = "ppc",
    .big_endian_names = {"powerpc", "ppc32"},
    .abi = {4, BIG, 1, 31, 65, 4, -4, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(ppc_names, ppc_aliases),
    .unnamed_registers = {{67, 1231}},
    .callee_saved = {{14, 31}, {46, 63}, {70, 72}, {97, 108}},
};

const dwki_arch dwki_arch_ppc64 = {
    .name = "ppc64",
    .little_endian_names = {"powerpc64le", "ppc64le", "ppc64el"},
    .big_endian_names = {"powerpc64"},
    .abi = {8, BIG, 1, 31, 65, 4, -8, 0, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(ppc_names, ppc_aliases),
    .unnamed_registers = {{67, 1231}},
    .callee_saved = {{14, 31}, {46, 63}, {70, 72}, {97, 108}},
};
// clang-format on
