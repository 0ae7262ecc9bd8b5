/* The machine that this code runs on. */
#ifndef DWKI_BACKTRACE_MACHINE_H
#define DWKI_BACKTRACE_MACHINE_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/reader.h>

/* Registers by DWARF number. The general ones are those below DWKI_GENERAL_REGISTERS. */
#if defined(__x86_64__)
#define DWKI_ELF_MACHINE EM_X86_64
enum {
    DWKI_ARCH = DWK_ARCH_X86_64,
    DWKI_GENERAL_REGISTERS = 16,
    DWKI_STACK_POINTER = 7,
    DWKI_FRAME_POINTER = 6,
    DWKI_RETURN_COLUMN = 16,
};
#elif defined(__aarch64__)
#define DWKI_ELF_MACHINE EM_AARCH64
enum {
    DWKI_ARCH = DWK_ARCH_AARCH64,
    DWKI_GENERAL_REGISTERS = 32,
    DWKI_STACK_POINTER = 31,
    DWKI_FRAME_POINTER = 29,
    DWKI_RETURN_COLUMN = 30,
};
#elif defined(__riscv) && __riscv_xlen == 64
#define DWKI_ELF_MACHINE EM_RISCV
enum {
    DWKI_ARCH = DWK_ARCH_RISCV64,
    DWKI_GENERAL_REGISTERS = 32,
    DWKI_STACK_POINTER = 2,
    DWKI_FRAME_POINTER = 8,
    DWKI_RETURN_COLUMN = 1,
};
#else
#error "Backtraces need x86-64, AArch64 or 64-bit RISC-V."
#endif

#define DWKI_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline dwk_target dwki_native_target(void)
{
    return (dwk_target){
        .arch = DWKI_ARCH, .address_size = sizeof(void *), .big_endian = DWKI_BIG_ENDIAN};
}

static inline dwk_reader dwki_native_reader(dwk_bytes bytes)
{
    return dwk_reader_begin(bytes, DWKI_BIG_ENDIAN);
}

#endif
