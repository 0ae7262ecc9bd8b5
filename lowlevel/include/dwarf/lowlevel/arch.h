/* Targets: their names, their DWARF register numbers, and what their ABIs say about frames. */
#ifndef DWK_LOWLEVEL_ARCH_H
#define DWK_LOWLEVEL_ARCH_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

/* An instruction set. The byte order is given apart, since several have both. */
typedef uint32_t dwk_arch;
enum {
    DWK_ARCH_UNKNOWN = 0,
    DWK_ARCH_X86 = 1,
    DWK_ARCH_X86_64 = 2,
    DWK_ARCH_ARM = 3,
    DWK_ARCH_AARCH64 = 4,
    DWK_ARCH_RISCV32 = 5,
    DWK_ARCH_RISCV64 = 6,
    DWK_ARCH_PPC = 7,
    DWK_ARCH_PPC64 = 8,
    DWK_ARCH_S390X = 9,
    DWK_ARCH_S390 = 10,
    DWK_ARCH_MIPS = 11,
    DWK_ARCH_MIPS64 = 12,
    DWK_ARCH_LOONGARCH32 = 13,
    DWK_ARCH_LOONGARCH64 = 14,
    DWK_ARCH_SPARC = 15,
    DWK_ARCH_SPARC64 = 16,
    DWK_ARCH_M68K = 17,
    DWK_ARCH_BPF = 18,
    DWK_ARCH_AVR = 19,
    DWK_ARCH_MSP430 = 20,
    DWK_ARCH_HEXAGON = 21,
    DWK_ARCH_AMDGPU = 22,
    DWK_ARCH_WASM32 = 23,
    DWK_ARCH_WASM64 = 24,
};

/* Stands for a register that a target does not have. */
#define DWK_NO_REGISTER UINT32_MAX

/* The defaults of a target's usual ELF ABI. The alignment factors and the return column are those
 * that the GNU assembler puts in a CIE; a real CIE overrides them. Only the library makes these,
 * so fields may be added. */
typedef struct dwk_abi {
    uint8_t address_size;
    bool big_endian;
    uint32_t stack_pointer; /* each of these three may be DWK_NO_REGISTER */
    uint32_t frame_pointer;
    uint32_t return_column;
    uint32_t code_alignment;
    int32_t data_alignment;
    int32_t initial_cfa_offset;    /* on entry, the CFA is the stack pointer plus this */
    int32_t return_address_offset; /* from the CFA, where a call pushes it; otherwise 0 */
    bool long_double_is_x87;       /* in the 80-bit format, however many bytes it takes */
    uint8_t mode_bits; /* of a code address, those that pick an instruction set, such as Thumb */
} dwk_abi;

/* Such as "x86_64", or "unknown". Never NULL. */
DWK_API const char *dwk_arch_name(dwk_arch arch);

/* The target of a name or a usual alias ("amd64", "arm64", "ppc64le") in any case, or
 * DWK_ARCH_UNKNOWN. `big_endian` may be NULL; it gets the byte order that the name implies. */
DWK_API dwk_arch dwk_arch_from_name(const char *name, bool *big_endian);

/* Never NULL: an unknown target has 8-byte addresses, factors of 1 and no registers. */
DWK_API const dwk_abi *dwk_arch_abi(dwk_arch arch);

/* A register's ABI name in lower case, such as "rbp" or "vlenb". NULL if it has none. */
DWK_API const char *dwk_register_name(dwk_arch arch, uint64_t number);

/* The number of the register with that name or alias ("w29", "fp"), in any case and with or
 * without a leading `%` or `$`. DWK_NO_REGISTER if there is none. `name` needs no terminator. */
DWK_API uint32_t dwk_register_from_name(dwk_arch arch, const char *name, size_t size);

/* False only if the target is known to have no register of that number. */
DWK_API bool dwk_register_exists(dwk_arch arch, uint64_t number);

/* Whether a call preserves the register, so that with no rule it keeps its value. False for the
 * stack pointer, which the CFA gives, and for a return column that a call overwrites. */
DWK_API bool dwk_register_is_callee_saved(dwk_arch arch, uint64_t number);

DWK_END_DECLS

#endif
