/* DWARF register numbers, from each target's processor supplement. */
#include <dwarf/lowlevel/arch.h>

#include <dwki/fail.h>

#include "names.h"

/* A run of `count` names, `prefix` and then an index from `first_index`, for rising numbers. With
 * a count of 0, `prefix` is the whole name. */
typedef struct alias {
    const char *prefix;
    uint16_t number;
    uint8_t first_index;
    uint8_t count;
} alias;

typedef struct span {
    uint32_t first;
    uint32_t last;
} span;

typedef struct register_set {
    const char *const *names; /* by number, with gaps */
    size_t name_count;
    const alias *aliases; /* also the only names of numbers past `names` */
    size_t alias_count;
    span unnamed[2]; /* registers that exist with no name here */
    span callee_saved[6];
} register_set;

// clang-format off
#define N0_3(p) p "0", p "1", p "2", p "3"
#define N0_7(p) N0_3(p), p "4", p "5", p "6", p "7"
#define N8_12(p) p "8", p "9", p "10", p "11", p "12"
#define N8_15(p) N8_12(p), p "13", p "14", p "15"
#define N0_15(p) N0_7(p), N8_15(p)
#define N16_30(p) p "16", p "17", p "18", p "19", p "20", p "21", p "22", p "23", p "24", p "25", \
    p "26", p "27", p "28", p "29", p "30"
#define N16_31(p) N16_30(p), p "31"
#define N0_31(p) N0_15(p), N16_31(p)

static const char *const x86_names[] = {
    "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags", "trapno", N0_7("st"),
    [21] = N0_7("xmm"), N0_7("mm"), "fcw", "fsw", "mxcsr", "es", "cs", "ss", "ds", "fs", "gs",
    [48] = "tr", "ldtr",
    [93] = N0_7("k"),
};
static const alias x86_aliases[] = {{"sp", 4, 0, 0}, {"ymm", 21, 0, 8}, {"zmm", 21, 0, 8}};

static const char *const x86_64_names[] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", N8_15("r"), "rip",
    N0_15("xmm"), N0_7("st"), N0_7("mm"), "rflags", "es", "cs", "ss", "ds", "fs", "gs",
    [58] = "fs_base", "gs_base",
    [62] = "tr", "ldtr", "mxcsr", "fcw", "fsw", N16_31("xmm"),
    [118] = N0_7("k"), N0_3("bnd"), N16_31("r"), N0_7("tmm"), "tilecfg",
};
static const alias x86_64_aliases[] = {
    {"sp", 7, 0, 0}, {"eflags", 49, 0, 0}, {"fs.base", 58, 0, 0}, {"gs.base", 59, 0, 0},
    {"ymm", 17, 0, 16}, {"ymm", 67, 16, 16}, {"zmm", 17, 0, 16}, {"zmm", 67, 16, 16},
};

static const char *const arm_names[] = {
    N0_7("r"), N8_12("r"), "sp", "lr", "pc",
    [64] = N0_31("s"), N0_7("f"), N0_7("wcgr"), N0_15("wr"),
    "spsr", "spsr_fiq", "spsr_irq", "spsr_abt", "spsr_und", "spsr_svc",
    [143] = "ra_auth_code",
    [192] = N0_7("wc"),
    [256] = N0_31("d"),
    [320] = "tpidruro", "tpidrurw", "tpidpr", "htpidpr",
};
static const alias arm_aliases[] = {
    {"r", 13, 13, 3}, {"sb", 9, 0, 0}, {"sl", 10, 0, 0}, {"fp", 11, 0, 0}, {"ip", 12, 0, 0},
};

static const char *const aarch64_names[] = {
    N0_15("x"), N16_30("x"), "sp", "pc", "elr_mode", "ra_sign_state",
    "tpidrro_el0", "tpidr_el0", "tpidr_el1", "tpidr_el2", "tpidr_el3",
    [46] = "vg", "ffr", N0_15("p"), N0_31("v"), N0_31("z"),
};
static const alias aarch64_aliases[] = {
    {"w", 0, 0, 31}, {"fp", 29, 0, 0}, {"lr", 30, 0, 0}, {"wsp", 31, 0, 0},
    {"b", 64, 0, 32}, {"h", 64, 0, 32}, {"s", 64, 0, 32}, {"d", 64, 0, 32}, {"q", 64, 0, 32},
};

static const char *const riscv_names[] = {
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", N0_7("a"),
    "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
    N0_7("ft"), "fs0", "fs1", N0_7("fa"),
    "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
    "ft8", "ft9", "ft10", "ft11",
    [96] = N0_31("v"),
};
#define CSR(name, address) {name, 4096 + (address), 0, 0}
static const alias riscv_aliases[] = {
    {"x", 0, 0, 32}, {"f", 32, 0, 32}, {"fp", 8, 0, 0},
    CSR("fflags", 0x001), CSR("frm", 0x002), CSR("fcsr", 0x003), CSR("vstart", 0x008),
    CSR("vxsat", 0x009), CSR("vxrm", 0x00a), CSR("vcsr", 0x00f), CSR("sepc", 0x141),
    CSR("mepc", 0x341), CSR("vl", 0xc20), CSR("vtype", 0xc21), CSR("vlenb", 0xc22),
};

/* The numbers of .eh_frame and of the 64-bit ELFv2 ABI. Older ABIs number on up to 1231. */
static const char *const ppc_names[] = {
    N0_31("r"), N0_31("f"), "cr", "lr", "ctr",
    [68] = N0_7("cr"), "xer", N0_31("v"), "vrsave", "vscr",
};
static const alias ppc_aliases[] = {{"sp", 1, 0, 0}, {"vr", 77, 0, 32}};

static const char *const s390_names[] = {
    N0_15("r"),
    "f0", "f2", "f4", "f6", "f1", "f3", "f5", "f7",
    "f8", "f10", "f12", "f14", "f9", "f11", "f13", "f15",
    N0_15("c"), N0_15("a"), "pswm", "pswa",
    [68] = "v16", "v18", "v20", "v22", "v17", "v19", "v21", "v23",
    "v24", "v26", "v28", "v30", "v25", "v27", "v29", "v31",
};
static const alias s390_aliases[] = {{"sp", 15, 0, 0}};

#define MIPS_FROM_16 N0_7("s"), "t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra", N0_31("f"), \
    "hi", "lo"
static const char *const mips_names[] = {
    "zero", "at", "v0", "v1", N0_3("a"), N0_7("t"), MIPS_FROM_16,
};
static const char *const mips64_names[] = {
    "zero", "at", "v0", "v1", N0_7("a"), N0_3("t"), MIPS_FROM_16,
};
static const alias mips_aliases[] = {{"", 0, 0, 32}, {"r", 0, 0, 32}, {"s8", 30, 0, 0}};

static const char *const loongarch_names[] = {
    "zero", "ra", "tp", "sp", N0_7("a"), N0_7("t"), "t8", "r21", "fp", N0_7("s"), "s8",
    N0_7("fa"), N0_15("ft"), N0_7("fs"), N0_7("fcc"),
};
static const alias loongarch_aliases[] = {{"r", 0, 0, 32}, {"f", 32, 0, 32}, {"s9", 22, 0, 0}};

static const char *const sparc_names[] = {
    N0_7("g"), N0_7("o"), N0_7("l"), N0_7("i"), N0_31("f"),
};
static const alias sparc_aliases[] = {{"r", 0, 0, 32}, {"sp", 14, 0, 0}, {"fp", 30, 0, 0}};

static const char *const m68k_names[] = {N0_7("d"), N0_7("a"), N0_7("fp")};
static const alias m68k_aliases[] = {{"fp", 14, 0, 0}, {"sp", 15, 0, 0}};

/* For targets whose general registers are plainly numbered. */
static const char *const plain_names[] = {N0_31("r")};
static const alias bpf_aliases[] = {{"w", 0, 0, 11}, {"fp", 10, 0, 0}};
static const alias avr_aliases[] = {{"sp", 32, 0, 0}};
static const alias msp430_aliases[] = {{"pc", 0, 0, 0}, {"sp", 1, 0, 0}, {"sr", 2, 0, 0}};
static const alias hexagon_aliases[] = {{"sp", 29, 0, 0}, {"fp", 30, 0, 0}, {"lr", 31, 0, 0}};

#define SET(names, aliases) names, DWKI_COUNT(names), aliases, DWKI_COUNT(aliases)
static const register_set x86 = {SET(x86_names, x86_aliases), {{0}}, {{3, 3}, {5, 7}}};
static const register_set x86_64 = {
    SET(x86_64_names, x86_64_aliases), {{0}}, {{3, 3}, {6, 6}, {12, 15}}};
static const register_set arm = {
    SET(arm_names, arm_aliases), {{144, 165}}, {{4, 11}, {80, 95}, {264, 271}}};
static const register_set aarch64 = {
    SET(aarch64_names, aarch64_aliases), {{40, 40}}, {{19, 29}, {72, 79}}};
static const register_set riscv = {
    SET(riscv_names, riscv_aliases), {{64, 64}, {4096, 8191}},
    {{8, 9}, {18, 27}, {40, 41}, {50, 59}}};
static const register_set ppc = {
    SET(ppc_names, ppc_aliases), {{67, 1231}}, {{14, 31}, {46, 63}, {70, 72}, {97, 108}}};
static const register_set s390x = {SET(s390_names, s390_aliases), {{0}}, {{6, 13}, {24, 31}}};
static const register_set s390 = {SET(s390_names, s390_aliases), {{0}}, {{6, 13}, {18, 19}}};
static const register_set mips = {
    SET(mips_names, mips_aliases), {{66, 188}}, {{16, 23}, {30, 30}, {52, 63}}};
static const register_set mips64 = {
    SET(mips64_names, mips_aliases), {{66, 188}}, {{16, 23}, {28, 28}, {30, 30}, {56, 63}}};
static const register_set loongarch = {
    SET(loongarch_names, loongarch_aliases), {{72, 74}}, {{22, 31}, {56, 63}}};
static const register_set sparc = {SET(sparc_names, sparc_aliases), {{64, 103}}, {{16, 31}}};
/* Toolchains number the other registers of these targets as they please. */
#define ANY_NUMBER {{0, UINT32_MAX}}
#define PLAIN(count, aliases) plain_names, count, aliases, DWKI_COUNT(aliases), ANY_NUMBER
static const register_set m68k = {
    SET(m68k_names, m68k_aliases), ANY_NUMBER, {{2, 7}, {10, 14}, {18, 23}}};
static const register_set bpf = {PLAIN(11, bpf_aliases), {{6, 10}}};
static const register_set avr = {PLAIN(32, avr_aliases), {{2, 17}, {28, 29}}};
static const register_set msp430 = {PLAIN(16, msp430_aliases), {{4, 10}}};
static const register_set hexagon = {PLAIN(32, hexagon_aliases), {{16, 27}, {30, 30}}};
// clang-format on

static const register_set *set_of(dwk_arch arch)
{
    switch (arch) {
    case DWK_ARCH_X86: return &x86;
    case DWK_ARCH_X86_64: return &x86_64;
    case DWK_ARCH_ARM: return &arm;
    case DWK_ARCH_AARCH64: return &aarch64;
    case DWK_ARCH_RISCV32:
    case DWK_ARCH_RISCV64: return &riscv;
    case DWK_ARCH_PPC:
    case DWK_ARCH_PPC64: return &ppc;
    case DWK_ARCH_S390X: return &s390x;
    case DWK_ARCH_S390: return &s390;
    case DWK_ARCH_MIPS: return &mips;
    case DWK_ARCH_MIPS64: return &mips64;
    case DWK_ARCH_LOONGARCH32:
    case DWK_ARCH_LOONGARCH64: return &loongarch;
    case DWK_ARCH_SPARC:
    case DWK_ARCH_SPARC64: return &sparc;
    case DWK_ARCH_M68K: return &m68k;
    case DWK_ARCH_BPF: return &bpf;
    case DWK_ARCH_AVR: return &avr;
    case DWK_ARCH_MSP430: return &msp430;
    case DWK_ARCH_HEXAGON: return &hexagon;
    default: return NULL;
    }
}

/* Unused spans are zero, and no real one ends at register 0. */
static bool in_spans(const span *spans, size_t count, uint64_t number)
{
    for (size_t i = 0; i < count && spans[i].last != 0; i++) {
        if (number >= spans[i].first && number <= spans[i].last)
            return true;
    }
    return false;
}

const char *dwk_register_name(dwk_arch arch, uint64_t number)
{
    const register_set *set = set_of(arch);
    if (!set)
        return NULL;
    if (number < set->name_count)
        return set->names[number];
    for (size_t i = 0; i < set->alias_count; i++) {
        if (set->aliases[i].number == number)
            return set->aliases[i].prefix;
    }
    return NULL;
}

static uint32_t match_alias(const alias *run, const char *name, size_t size)
{
    if (run->count == 0)
        return dwki_name_is(name, size, run->prefix) ? run->number : DWK_NO_REGISTER;
    uint32_t index = 0;
    size_t prefix_size = size;
    for (uint32_t weight = 1; weight <= 10 && prefix_size > 0; weight *= 10) {
        char digit = name[prefix_size - 1];
        if (digit < '0' || digit > '9')
            break;
        index += weight * (uint32_t)(digit - '0');
        prefix_size--;
    }
    if (prefix_size == size || !dwki_name_is(name, prefix_size, run->prefix) ||
        index - run->first_index >= run->count)
        return DWK_NO_REGISTER;
    return run->number + (index - run->first_index);
}

uint32_t dwk_register_from_name(dwk_arch arch, const char *name, size_t size)
{
    const register_set *set = set_of(arch);
    if (!set)
        return DWK_NO_REGISTER;
    if (size > 0 && (name[0] == '%' || name[0] == '$')) {
        name++;
        size--;
    }
    for (uint32_t number = 0; number < set->name_count; number++) {
        if (set->names[number] && dwki_name_is(name, size, set->names[number]))
            return number;
    }
    uint32_t number = DWK_NO_REGISTER;
    for (size_t i = 0; i < set->alias_count && number == DWK_NO_REGISTER; i++)
        number = match_alias(&set->aliases[i], name, size);
    return number;
}

bool dwk_register_exists(dwk_arch arch, uint64_t number)
{
    const register_set *set = set_of(arch);
    return !set || dwk_register_name(arch, number) ||
           in_spans(set->unnamed, DWKI_COUNT(set->unnamed), number);
}

bool dwk_register_is_callee_saved(dwk_arch arch, uint64_t number)
{
    const register_set *set = set_of(arch);
    return set && in_spans(set->callee_saved, DWKI_COUNT(set->callee_saved), number);
}
