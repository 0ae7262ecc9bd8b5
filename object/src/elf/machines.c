/* What differs from one ELF machine to the next: its names, and the relocations that occur in
 * debug, frame and exception data. Types are given by number, since <elf.h> lacks many. The most
 * frequent come first. A bias undoes what the ABI adds to offsets in thread-local storage. */
#include "elf/elf_file.h"

static const dwki_rule x86_64_rules[] = {
    DWKI_RULE_SET(10, 4),         /* R_X86_64_32 */
    DWKI_RULE_SET(1, 8),          /* R_X86_64_64 */
    DWKI_RULE_RELATIVE(2, 4, 0),  /* R_X86_64_PC32 */
    DWKI_RULE_RELATIVE(24, 8, 0), /* R_X86_64_PC64 */
    DWKI_RULE_RELATIVE(4, 4, 0),  /* R_X86_64_PLT32 */
    DWKI_RULE_SET(11, 4),         /* R_X86_64_32S */
    DWKI_RULE_SET(12, 2),         /* R_X86_64_16 */
    DWKI_RULE_RELATIVE(13, 2, 0), /* R_X86_64_PC16 */
    DWKI_RULE_SET(14, 1),         /* R_X86_64_8 */
    DWKI_RULE_RELATIVE(15, 1, 0), /* R_X86_64_PC8 */
    DWKI_RULE_OFFSET(17, 8, 0),   /* R_X86_64_DTPOFF64 */
    DWKI_RULE_OFFSET(21, 4, 0),   /* R_X86_64_DTPOFF32 */
    DWKI_RULE_GOT_SLOT(9),        /* R_X86_64_GOTPCREL */
};

static const dwki_rule x86_rules[] = {
    DWKI_RULE_SET(1, 4),          /* R_386_32 */
    DWKI_RULE_RELATIVE(2, 4, 0),  /* R_386_PC32 */
    DWKI_RULE_SET(20, 2),         /* R_386_16 */
    DWKI_RULE_RELATIVE(21, 2, 0), /* R_386_PC16 */
    DWKI_RULE_SET(22, 1),         /* R_386_8 */
    DWKI_RULE_OFFSET(32, 4, 0),   /* R_386_TLS_LDO_32 */
    DWKI_RULE_OFFSET(36, 4, 0),   /* R_386_TLS_DTPOFF32 */
};

static const dwki_rule arm_rules[] = {
    DWKI_RULE_SET(2, 4),                         /* R_ARM_ABS32 */
    DWKI_RULE_RELATIVE(3, 4, 0),                 /* R_ARM_REL32 */
    DWKI_RULE_SET(5, 2),                         /* R_ARM_ABS16 */
    DWKI_RULE_SET(8, 1),                         /* R_ARM_ABS8 */
    DWKI_RULE_OFFSET(9, 4, 0),                   /* R_ARM_SBREL32 */
    DWKI_RULE_OFFSET(18, 4, 0),                  /* R_ARM_TLS_DTPOFF32 */
    DWKI_RULE_SET(38, 4),                        /* R_ARM_TARGET1 */
    DWKI_RULE_RELATIVE(41, 4, 0),                /* R_ARM_TARGET2 */
    DWKI_RULE_RELATIVE(42, DWKI_LOW_31_BITS, 0), /* R_ARM_PREL31 */
    DWKI_RULE_OFFSET(106, 4, 0),                 /* R_ARM_TLS_LDO32 */
};

static const dwki_rule aarch64_rules[] = {
    DWKI_RULE_SET(258, 4),         /* R_AARCH64_ABS32 */
    DWKI_RULE_SET(257, 8),         /* R_AARCH64_ABS64 */
    DWKI_RULE_SET(259, 2),         /* R_AARCH64_ABS16 */
    DWKI_RULE_RELATIVE(260, 8, 0), /* R_AARCH64_PREL64 */
    DWKI_RULE_RELATIVE(261, 4, 0), /* R_AARCH64_PREL32 */
    DWKI_RULE_RELATIVE(262, 2, 0), /* R_AARCH64_PREL16 */
    DWKI_RULE_OFFSET(1029, 8, 0),  /* R_AARCH64_TLS_DTPREL */
    DWKI_RULE_GOT_SLOT(315),       /* R_AARCH64_GOTPCREL32 */
    DWKI_RULE_KEEP(256),           /* the withdrawn R_AARCH64_NONE */
    DWKI_RULE_SET(1, 4),           /* R_AARCH64_P32_ABS32 */
    DWKI_RULE_SET(2, 2),           /* R_AARCH64_P32_ABS16 */
    DWKI_RULE_RELATIVE(3, 4, 0),   /* R_AARCH64_P32_PREL32 */
};

static const dwki_rule riscv_rules[] = {
    DWKI_RULE_SET(1, 4),                     /* R_RISCV_32 */
    DWKI_RULE_SET(2, 8),                     /* R_RISCV_64 */
    DWKI_RULE_OFFSET(8, 4, -0x800),          /* R_RISCV_TLS_DTPREL32 */
    DWKI_RULE_OFFSET(9, 8, -0x800),          /* R_RISCV_TLS_DTPREL64 */
    DWKI_RULE_ADD(33, 1),                    /* R_RISCV_ADD8 */
    DWKI_RULE_ADD(34, 2),                    /* R_RISCV_ADD16 */
    DWKI_RULE_ADD(35, 4),                    /* R_RISCV_ADD32 */
    DWKI_RULE_ADD(36, 8),                    /* R_RISCV_ADD64 */
    DWKI_RULE_SUBTRACT(37, 1),               /* R_RISCV_SUB8 */
    DWKI_RULE_SUBTRACT(38, 2),               /* R_RISCV_SUB16 */
    DWKI_RULE_SUBTRACT(39, 4),               /* R_RISCV_SUB32 */
    DWKI_RULE_SUBTRACT(40, 8),               /* R_RISCV_SUB64 */
    DWKI_RULE_GOT_SLOT(41),                  /* R_RISCV_GOT32_PCREL */
    DWKI_RULE_KEEP(51),                      /* R_RISCV_RELAX */
    DWKI_RULE_SUBTRACT(52, DWKI_LOW_6_BITS), /* R_RISCV_SUB6 */
    DWKI_RULE_SET_LOW(53, DWKI_LOW_6_BITS),  /* R_RISCV_SET6 */
    DWKI_RULE_SET_LOW(54, 1),                /* R_RISCV_SET8 */
    DWKI_RULE_SET_LOW(55, 2),                /* R_RISCV_SET16 */
    DWKI_RULE_SET_LOW(56, 4),                /* R_RISCV_SET32 */
    DWKI_RULE_RELATIVE(57, 4, 0),            /* R_RISCV_32_PCREL */
    DWKI_RULE_SET_LOW(60, DWKI_ULEB128),     /* R_RISCV_SET_ULEB128 */
    DWKI_RULE_SUBTRACT(61, DWKI_ULEB128),    /* R_RISCV_SUB_ULEB128 */
};

static const dwki_rule loongarch_rules[] = {
    DWKI_RULE_SET(1, 4),                      /* R_LARCH_32 */
    DWKI_RULE_SET(2, 8),                      /* R_LARCH_64 */
    DWKI_RULE_OFFSET(8, 4, 0),                /* R_LARCH_TLS_DTPREL32 */
    DWKI_RULE_OFFSET(9, 8, 0),                /* R_LARCH_TLS_DTPREL64 */
    DWKI_RULE_ADD(47, 1),                     /* R_LARCH_ADD8 */
    DWKI_RULE_ADD(48, 2),                     /* R_LARCH_ADD16 */
    DWKI_RULE_ADD(49, 3),                     /* R_LARCH_ADD24 */
    DWKI_RULE_ADD(50, 4),                     /* R_LARCH_ADD32 */
    DWKI_RULE_ADD(51, 8),                     /* R_LARCH_ADD64 */
    DWKI_RULE_SUBTRACT(52, 1),                /* R_LARCH_SUB8 */
    DWKI_RULE_SUBTRACT(53, 2),                /* R_LARCH_SUB16 */
    DWKI_RULE_SUBTRACT(54, 3),                /* R_LARCH_SUB24 */
    DWKI_RULE_SUBTRACT(55, 4),                /* R_LARCH_SUB32 */
    DWKI_RULE_SUBTRACT(56, 8),                /* R_LARCH_SUB64 */
    DWKI_RULE_RELATIVE(99, 4, 0),             /* R_LARCH_32_PCREL */
    DWKI_RULE_KEEP(100),                      /* R_LARCH_RELAX */
    DWKI_RULE_ADD(105, DWKI_LOW_6_BITS),      /* R_LARCH_ADD6 */
    DWKI_RULE_SUBTRACT(106, DWKI_LOW_6_BITS), /* R_LARCH_SUB6 */
    DWKI_RULE_ADD(107, DWKI_ULEB128),         /* R_LARCH_ADD_ULEB128 */
    DWKI_RULE_SUBTRACT(108, DWKI_ULEB128),    /* R_LARCH_SUB_ULEB128 */
    DWKI_RULE_RELATIVE(109, 8, 0),            /* R_LARCH_64_PCREL */
};

static const dwki_rule ppc_rules[] = {
    DWKI_RULE_SET(1, 4),              /* R_PPC_ADDR32 */
    DWKI_RULE_SET(3, 2),              /* R_PPC_ADDR16 */
    DWKI_RULE_SET(24, 4),             /* R_PPC_UADDR32 */
    DWKI_RULE_SET(25, 2),             /* R_PPC_UADDR16 */
    DWKI_RULE_RELATIVE(26, 4, 0),     /* R_PPC_REL32 */
    DWKI_RULE_OFFSET(78, 4, -0x8000), /* R_PPC_DTPREL32 */
};

static const dwki_rule ppc64_rules[] = {
    DWKI_RULE_SET(1, 4),              /* R_PPC64_ADDR32 */
    DWKI_RULE_SET(38, 8),             /* R_PPC64_ADDR64 */
    DWKI_RULE_SET(3, 2),              /* R_PPC64_ADDR16 */
    DWKI_RULE_SET(24, 4),             /* R_PPC64_UADDR32 */
    DWKI_RULE_SET(25, 2),             /* R_PPC64_UADDR16 */
    DWKI_RULE_SET(43, 8),             /* R_PPC64_UADDR64 */
    DWKI_RULE_RELATIVE(26, 4, 0),     /* R_PPC64_REL32 */
    DWKI_RULE_RELATIVE(44, 8, 0),     /* R_PPC64_REL64 */
    DWKI_RULE_OFFSET(78, 8, -0x8000), /* R_PPC64_DTPREL64 */
};

static const dwki_rule s390_rules[] = {
    DWKI_RULE_SET(4, 4),          /* R_390_32 */
    DWKI_RULE_SET(22, 8),         /* R_390_64 */
    DWKI_RULE_SET(1, 1),          /* R_390_8 */
    DWKI_RULE_SET(3, 2),          /* R_390_16 */
    DWKI_RULE_RELATIVE(5, 4, 0),  /* R_390_PC32 */
    DWKI_RULE_RELATIVE(16, 2, 0), /* R_390_PC16 */
    DWKI_RULE_RELATIVE(23, 8, 0), /* R_390_PC64 */
    DWKI_RULE_OFFSET(52, 4, 0),   /* R_390_TLS_LDO32 */
    DWKI_RULE_OFFSET(53, 8, 0),   /* R_390_TLS_LDO64 */
};

static const dwki_rule mips_rules[] = {
    DWKI_RULE_SET(2, 4),              /* R_MIPS_32 */
    DWKI_RULE_SET(18, 8),             /* R_MIPS_64 */
    DWKI_RULE_SET(1, 2),              /* R_MIPS_16 */
    DWKI_RULE_OFFSET(39, 4, -0x8000), /* R_MIPS_TLS_DTPREL32 */
    DWKI_RULE_OFFSET(41, 8, -0x8000), /* R_MIPS_TLS_DTPREL64 */
    DWKI_RULE_RELATIVE(248, 4, 0),    /* R_MIPS_PC32 */
};

static const dwki_rule sparc_rules[] = {
    DWKI_RULE_SET(23, 4),         /* R_SPARC_UA32 */
    DWKI_RULE_SET(54, 8),         /* R_SPARC_UA64 */
    DWKI_RULE_SET(55, 2),         /* R_SPARC_UA16 */
    DWKI_RULE_SET(1, 1),          /* R_SPARC_8 */
    DWKI_RULE_SET(2, 2),          /* R_SPARC_16 */
    DWKI_RULE_SET(3, 4),          /* R_SPARC_32 */
    DWKI_RULE_SET(32, 8),         /* R_SPARC_64 */
    DWKI_RULE_RELATIVE(4, 1, 0),  /* R_SPARC_DISP8 */
    DWKI_RULE_RELATIVE(5, 2, 0),  /* R_SPARC_DISP16 */
    DWKI_RULE_RELATIVE(6, 4, 0),  /* R_SPARC_DISP32 */
    DWKI_RULE_RELATIVE(46, 8, 0), /* R_SPARC_DISP64 */
    DWKI_RULE_OFFSET(76, 4, 0),   /* R_SPARC_TLS_DTPOFF32 */
    DWKI_RULE_OFFSET(77, 8, 0),   /* R_SPARC_TLS_DTPOFF64 */
};

static const dwki_rule m68k_rules[] = {
    DWKI_RULE_SET(1, 4),              /* R_68K_32 */
    DWKI_RULE_SET(2, 2),              /* R_68K_16 */
    DWKI_RULE_SET(3, 1),              /* R_68K_8 */
    DWKI_RULE_RELATIVE(4, 4, 0),      /* R_68K_PC32 */
    DWKI_RULE_RELATIVE(5, 2, 0),      /* R_68K_PC16 */
    DWKI_RULE_RELATIVE(6, 1, 0),      /* R_68K_PC8 */
    DWKI_RULE_OFFSET(31, 4, -0x8000), /* R_68K_TLS_LDO32 */
};

static const dwki_rule bpf_rules[] = {
    DWKI_RULE_SET(2, 8),  /* R_BPF_64_ABS64 */
    DWKI_RULE_SET(3, 4),  /* R_BPF_64_ABS32 */
    DWKI_RULE_SET(4, 4),  /* R_BPF_64_NODYLD32 */
    DWKI_RULE_SET(1, 8),  /* R_BPF_64_64 */
    DWKI_RULE_SET(10, 4), /* R_BPF_64_32 */
};

static const dwki_rule avr_rules[] = {
    DWKI_RULE_SET(1, 4),          /* R_AVR_32 */
    DWKI_RULE_SET(4, 2),          /* R_AVR_16 */
    DWKI_RULE_SET(26, 1),         /* R_AVR_8 */
    DWKI_RULE_KEEP(30),           /* R_AVR_DIFF8 */
    DWKI_RULE_KEEP(31),           /* R_AVR_DIFF16 */
    DWKI_RULE_KEEP(32),           /* R_AVR_DIFF32 */
    DWKI_RULE_RELATIVE(36, 4, 0), /* R_AVR_32_PCREL */
};

static const dwki_rule msp430_rules[] = {
    DWKI_RULE_SET(1, 4), /* R_MSP430_32 */
    DWKI_RULE_SET(3, 2), /* R_MSP430_16 */
    DWKI_RULE_SET(5, 2), /* R_MSP430_16_BYTE */
    DWKI_RULE_SET(9, 1), /* R_MSP430_8 */
};

static const dwki_rule hexagon_rules[] = {
    DWKI_RULE_SET(6, 4),          /* R_HEX_32 */
    DWKI_RULE_SET(7, 2),          /* R_HEX_16 */
    DWKI_RULE_SET(8, 1),          /* R_HEX_8 */
    DWKI_RULE_RELATIVE(31, 4, 0), /* R_HEX_32_PCREL */
    DWKI_RULE_OFFSET(47, 4, 0),   /* R_HEX_DTPREL_32 */
};

static const dwki_rule amdgpu_rules[] = {
    DWKI_RULE_SET(6, 4),         /* R_AMDGPU_ABS32 */
    DWKI_RULE_SET(3, 8),         /* R_AMDGPU_ABS64 */
    DWKI_RULE_SET_LOW(1, 4),     /* R_AMDGPU_ABS32_LO */
    DWKI_RULE_RELATIVE(4, 4, 0), /* R_AMDGPU_REL32 */
    DWKI_RULE_RELATIVE(5, 8, 0), /* R_AMDGPU_REL64 */
};

static const dwki_rule alpha_rules[] = {
    DWKI_RULE_SET(1, 4),          /* R_ALPHA_REFLONG */
    DWKI_RULE_SET(2, 8),          /* R_ALPHA_REFQUAD */
    DWKI_RULE_RELATIVE(10, 4, 0), /* R_ALPHA_SREL32 */
    DWKI_RULE_RELATIVE(11, 8, 0), /* R_ALPHA_SREL64 */
    DWKI_RULE_OFFSET(33, 8, 0),   /* R_ALPHA_DTPREL64 */
};

static const dwki_rule arc_rules[] = {
    DWKI_RULE_SET(4, 4),          /* R_ARC_32 */
    DWKI_RULE_SET(1, 1),          /* R_ARC_8 */
    DWKI_RULE_SET(2, 2),          /* R_ARC_16 */
    DWKI_RULE_RELATIVE(49, 4, 0), /* R_ARC_32_PCREL */
};

static const dwki_rule csky_rules[] = {
    DWKI_RULE_SET(1, 4),         /* R_CKCORE_ADDR32 */
    DWKI_RULE_RELATIVE(5, 4, 0), /* R_CKCORE_PCREL32 */
};

static const dwki_rule ia64_rules[] = {
    DWKI_RULE_SET(0x25, 4),         /* R_IA64_DIR32LSB */
    DWKI_RULE_SET(0x27, 8),         /* R_IA64_DIR64LSB */
    DWKI_RULE_RELATIVE(0x4d, 4, 0), /* R_IA64_PCREL32LSB */
    DWKI_RULE_RELATIVE(0x4f, 8, 0), /* R_IA64_PCREL64LSB */
    DWKI_RULE_OFFSET(0x65, 4, 0),   /* R_IA64_SECREL32LSB */
    DWKI_RULE_OFFSET(0x67, 8, 0),   /* R_IA64_SECREL64LSB */
    DWKI_RULE_OFFSET(0xb7, 8, 0),   /* R_IA64_DTPREL64LSB */
};

static const dwki_rule lanai_rules[] = {
    DWKI_RULE_SET(4, 4), /* R_LANAI_32 */
};

static const dwki_rule starcore_rules[] = {
    DWKI_RULE_SET(3, 4), /* R_STARCORE_DIRECT_32 */
};

static const dwki_rule ve_rules[] = {
    DWKI_RULE_SET(1, 4),         /* R_VE_REFLONG */
    DWKI_RULE_SET(2, 8),         /* R_VE_REFQUAD */
    DWKI_RULE_RELATIVE(3, 4, 0), /* R_VE_SREL32 */
};

static const dwki_rule xtensa_rules[] = {
    DWKI_RULE_IN_PLACE(1, 4, DWKI_ABSOLUTE), /* R_XTENSA_32 */
    DWKI_RULE_RELATIVE(14, 4, 0),            /* R_XTENSA_32_PCREL */
    DWKI_RULE_OFFSET(52, 4, 0),              /* R_XTENSA_TLS_DTPOFF */
    DWKI_RULE_KEEP(17),                      /* R_XTENSA_DIFF8 */
    DWKI_RULE_KEEP(18),                      /* R_XTENSA_DIFF16 */
    DWKI_RULE_KEEP(19),                      /* R_XTENSA_DIFF32 */
    DWKI_RULE_KEEP(57),                      /* R_XTENSA_PDIFF8 */
    DWKI_RULE_KEEP(58),                      /* R_XTENSA_PDIFF16 */
    DWKI_RULE_KEEP(59),                      /* R_XTENSA_PDIFF32 */
    DWKI_RULE_KEEP(60),                      /* R_XTENSA_NDIFF8 */
    DWKI_RULE_KEEP(61),                      /* R_XTENSA_NDIFF16 */
    DWKI_RULE_KEEP(62),                      /* R_XTENSA_NDIFF32 */
};

static const dwki_rule hppa_rules[] = {
    DWKI_RULE_SET(1, 4),           /* R_PARISC_DIR32 */
    DWKI_RULE_RELATIVE(9, 4, -8),  /* R_PARISC_PCREL32 */
    DWKI_RULE_OFFSET(41, 4, 0),    /* R_PARISC_SECREL32 */
    DWKI_RULE_SET(64, 8),          /* R_PARISC_FPTR64 */
    DWKI_RULE_SET(65, 4),          /* R_PARISC_PLABEL32 */
    DWKI_RULE_RELATIVE(72, 8, -8), /* R_PARISC_PCREL64 */
    DWKI_RULE_SET(80, 8),          /* R_PARISC_DIR64 */
    DWKI_RULE_OFFSET(104, 8, 0),   /* R_PARISC_SECREL64 */
    DWKI_RULE_OFFSET(244, 4, 0),   /* R_PARISC_TLS_DTPOFF32 */
    DWKI_RULE_OFFSET(245, 8, 0),   /* R_PARISC_TLS_DTPOFF64 */
};

static const dwki_rule sh_rules[] = {
    DWKI_RULE_IN_PLACE(1, 4, DWKI_ABSOLUTE),       /* R_SH_DIR32 */
    DWKI_RULE_IN_PLACE(2, 4, DWKI_FROM_PLACE),     /* R_SH_REL32 */
    DWKI_RULE_KEEP(25),                            /* R_SH_SWITCH16 */
    DWKI_RULE_KEEP(26),                            /* R_SH_SWITCH32 */
    DWKI_RULE_KEEP(29),                            /* R_SH_ALIGN */
    DWKI_RULE_KEEP(30),                            /* R_SH_CODE */
    DWKI_RULE_KEEP(31),                            /* R_SH_DATA */
    DWKI_RULE_KEEP(32),                            /* R_SH_LABEL */
    DWKI_RULE_KEEP(33),                            /* R_SH_SWITCH8 */
    DWKI_RULE_IN_PLACE(146, 4, DWKI_FROM_SECTION), /* R_SH_TLS_LDO_32 */
    DWKI_RULE_IN_PLACE(150, 4, DWKI_FROM_SECTION), /* R_SH_TLS_DTPOFF32 */
};

static const dwki_rule cuda_rules[] = {
    DWKI_RULE_SET(1, 4), /* R_CUDA_32 */
    DWKI_RULE_SET(2, 8), /* R_CUDA_64 */
    DWKI_RULE_SET(3, 4), /* R_CUDA_G32 */
    DWKI_RULE_SET(4, 8), /* R_CUDA_G64 */
    DWKI_RULE_KEEP(72),  /* R_CUDA_UNUSED_CLEAR32, which acts only if the function is dropped */
    DWKI_RULE_KEEP(73),  /* R_CUDA_UNUSED_CLEAR64 */
};

enum {
    MACHINE_LANAI = 244,
    MACHINE_VE = 251,
    MACHINE_LOONGARCH = 258,
};

#define NO_NAME NULL, NULL
#define ANY_ORDER(name) name, name

static const dwki_elf_machine machines[] = {
    {EM_X86_64,
     {DWK_ARCH_X86_64, DWK_ARCH_X86_64},
     {ANY_ORDER("elf32-x86-64"), ANY_ORDER("elf64-x86-64")},
     DWKI_RULES(x86_64_rules)},
    {EM_386,
     {DWK_ARCH_X86, DWK_ARCH_X86},
     {ANY_ORDER("elf32-i386"), ANY_ORDER("elf64-i386")},
     DWKI_RULES(x86_rules)},
    {EM_IAMCU,
     {DWK_ARCH_X86, DWK_ARCH_X86},
     {ANY_ORDER("elf32-iamcu"), NO_NAME},
     DWKI_RULES(x86_rules)},
    {EM_AARCH64,
     {DWK_ARCH_AARCH64, DWK_ARCH_AARCH64},
     {NO_NAME, "elf64-littleaarch64", "elf64-bigaarch64"},
     DWKI_RULES(aarch64_rules)},
    {EM_ARM,
     {DWK_ARCH_ARM, DWK_ARCH_ARM},
     {"elf32-littlearm", "elf32-bigarm", NO_NAME},
     DWKI_RULES(arm_rules)},
    {EM_RISCV,
     {DWK_ARCH_RISCV32, DWK_ARCH_RISCV64},
     {"elf32-littleriscv", "elf32-bigriscv", "elf64-littleriscv", "elf64-bigriscv"},
     DWKI_RULES(riscv_rules)},
    {MACHINE_LOONGARCH,
     {DWK_ARCH_LOONGARCH32, DWK_ARCH_LOONGARCH64},
     {ANY_ORDER("elf32-loongarch"), ANY_ORDER("elf64-loongarch")},
     DWKI_RULES(loongarch_rules)},
    {EM_PPC,
     {DWK_ARCH_PPC, DWK_ARCH_PPC},
     {"elf32-powerpcle", "elf32-powerpc", NO_NAME},
     DWKI_RULES(ppc_rules)},
    {EM_PPC64,
     {DWK_ARCH_PPC64, DWK_ARCH_PPC64},
     {NO_NAME, "elf64-powerpcle", "elf64-powerpc"},
     DWKI_RULES(ppc64_rules)},
    {EM_S390,
     {DWK_ARCH_S390, DWK_ARCH_S390X},
     {NO_NAME, ANY_ORDER("elf64-s390")},
     DWKI_RULES(s390_rules)},
    {EM_MIPS,
     {DWK_ARCH_MIPS, DWK_ARCH_MIPS64},
     {ANY_ORDER("elf32-mips"), ANY_ORDER("elf64-mips")},
     DWKI_RULES(mips_rules)},
    {EM_SPARC,
     {DWK_ARCH_SPARC, DWK_ARCH_SPARC},
     {ANY_ORDER("elf32-sparc"), NO_NAME},
     DWKI_RULES(sparc_rules)},
    {EM_SPARC32PLUS,
     {DWK_ARCH_SPARC, DWK_ARCH_SPARC},
     {ANY_ORDER("elf32-sparc"), NO_NAME},
     DWKI_RULES(sparc_rules)},
    {EM_SPARCV9,
     {DWK_ARCH_SPARC64, DWK_ARCH_SPARC64},
     {NO_NAME, ANY_ORDER("elf64-sparc")},
     DWKI_RULES(sparc_rules)},
    {EM_68K,
     {DWK_ARCH_M68K, DWK_ARCH_M68K},
     {ANY_ORDER("elf32-m68k"), NO_NAME},
     DWKI_RULES(m68k_rules)},
    {EM_BPF,
     {DWK_ARCH_BPF, DWK_ARCH_BPF},
     {NO_NAME, ANY_ORDER("elf64-bpf")},
     DWKI_RULES(bpf_rules)},
    {EM_AVR,
     {DWK_ARCH_AVR, DWK_ARCH_AVR},
     {ANY_ORDER("elf32-avr"), NO_NAME},
     DWKI_RULES(avr_rules)},
    {EM_MSP430,
     {DWK_ARCH_MSP430, DWK_ARCH_MSP430},
     {ANY_ORDER("elf32-msp430"), NO_NAME},
     DWKI_RULES(msp430_rules)},
    {EM_QDSP6,
     {DWK_ARCH_HEXAGON, DWK_ARCH_HEXAGON},
     {ANY_ORDER("elf32-hexagon"), NO_NAME},
     DWKI_RULES(hexagon_rules)},
    {EM_AMDGPU,
     {DWK_ARCH_AMDGPU, DWK_ARCH_AMDGPU},
     {ANY_ORDER("elf32-amdgpu"), ANY_ORDER("elf64-amdgpu")},
     DWKI_RULES(amdgpu_rules)},
    {EM_ALPHA, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(alpha_rules)},
    {EM_ARC_COMPACT, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(arc_rules)},
    {EM_ARCV2, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(arc_rules)},
    {EM_CSKY, {DWK_ARCH_UNKNOWN}, {ANY_ORDER("elf32-csky"), NO_NAME}, DWKI_RULES(csky_rules)},
    {EM_CUDA, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(cuda_rules)},
    {EM_PARISC, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(hppa_rules)},
    {EM_SH, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(sh_rules)},
    {EM_IA_64, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(ia64_rules)},
    {MACHINE_LANAI,
     {DWK_ARCH_UNKNOWN},
     {ANY_ORDER("elf32-lanai"), NO_NAME},
     DWKI_RULES(lanai_rules)},
    {EM_STARCORE, {DWK_ARCH_UNKNOWN}, {NO_NAME, NO_NAME}, DWKI_RULES(starcore_rules)},
    {MACHINE_VE, {DWK_ARCH_UNKNOWN}, {NO_NAME, ANY_ORDER("elf64-ve")}, DWKI_RULES(ve_rules)},
    {EM_XTENSA, {DWK_ARCH_UNKNOWN}, {ANY_ORDER("elf32-xtensa"), NO_NAME}, DWKI_RULES(xtensa_rules)},
};

const dwki_elf_machine *dwki_elf_machine_of(uint32_t number)
{
    static const dwki_elf_machine unknown = {.number = EM_NONE};
    for (size_t i = 0; i < DWKI_COUNT(machines); i++) {
        if (machines[i].number == number)
            return &machines[i];
    }
    return &unknown;
}
