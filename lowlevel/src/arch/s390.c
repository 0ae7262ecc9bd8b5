/* IBM Z. */
#include "notation.h"

// clang-format off
static const char *const s390_names[] = {
    N0_15("r"),
    "f0", "f2", "f4", "f6", "f1", "f3", "f5", "f7",
    "f8", "f10", "f12", "f14", "f9", "f11", "f13", "f15",
    N0_15("c"), N0_15("a"), "pswm", "pswa",
    [68] = "v16", "v18", "v20", "v22", "v17", "v19", "v21", "v23",
    "v24", "v26", "v28", "v30", "v25", "v27", "v29", "v31",
};
static const dwki_register_alias s390_aliases[] = {{"sp", 15, 0, 0}};

const dwki_arch dwki_arch_s390x = {
    .name = "s390x",
    .big_endian_names = {"systemz"},
    .abi = {8, BIG, 15, 11, 14, 1, -8, 160, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(s390_names, s390_aliases),
    .callee_saved = {{6, 13}, {24, 31}},
};

const dwki_arch dwki_arch_s390 = {
    .name = "s390",
    .abi = {4, BIG, 15, 11, 14, 1, -4, 96, 0, NO_X87, NO_MODE_BIT},
    REGISTERS(s390_names, s390_aliases),
    .callee_saved = {{6, 13}, {18, 19}},
};
// clang-format on
