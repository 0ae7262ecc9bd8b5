/* Shorthand for the files that fill a dwki_arch. */
#ifndef DWKI_ARCH_NOTATION_H
#define DWKI_ARCH_NOTATION_H

#include "record.h"

#define NO_REG DWK_NO_REGISTER
#define LITTLE false
#define BIG true
#define X87 true
#define NO_X87 false
#define MODE_BIT 1
#define NO_MODE_BIT 0

// clang-format off
#define REGISTERS(names, aliases) \
    .register_names = (names), .register_name_count = DWKI_COUNT(names), \
    .register_aliases = (aliases), .register_alias_count = DWKI_COUNT(aliases)

/* Runs of names: N0_3("r") is "r0", "r1", "r2", "r3". */
#define N0_3(p) p "0", p "1", p "2", p "3"
#define N0_7(p) N0_3(p), p "4", p "5", p "6", p "7"
#define N8_12(p) p "8", p "9", p "10", p "11", p "12"
#define N8_15(p) N8_12(p), p "13", p "14", p "15"
#define N0_15(p) N0_7(p), N8_15(p)
#define N16_30(p) p "16", p "17", p "18", p "19", p "20", p "21", p "22", p "23", p "24", p "25", \
    p "26", p "27", p "28", p "29", p "30"
#define N16_31(p) N16_30(p), p "31"
#define N0_31(p) N0_15(p), N16_31(p)
// clang-format on

#endif
