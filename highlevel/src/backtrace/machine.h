/* The machine that this code runs on. Its record is a header of arch/, so that all of it is known
 * when the capture loop is compiled. A new machine needs one that defines:
 *
 * - DWKI_ARCH and DWKI_ELF_MACHINE;
 * - DWKI_GENERAL_REGISTERS, how many DWARF numbers from 0 are general registers, and the numbers
 *   DWKI_STACK_POINTER, DWKI_FRAME_POINTER and DWKI_RETURN_COLUMN;
 * - DWKI_INSTRUCTIONS_ARE_ALIGNED, if the low bits of return addresses vary little;
 * - DWKI_RETURN_SLOT_BITS, the share of a cached rule's 25 bits that says where the return address
 *   is saved. The others say how far above that the CFA is;
 * - DWKI_LEAF_RECORD_IS_SHORT, if a leaf function saves its frame pointer and no return address;
 * - DWKI_VECTOR_LENGTH, the register that the size of a frame with scalable vectors depends on, or
 *   0, and dwki_read_vector_length, which is called only for such a frame;
 * - dwki_is_frameless, which judges whether interrupted code with no rules has made no frame, given
 *   the address that it would then return to, and whether that has rules;
 * - dwki_registers_here, which saves the stack pointer, the return address and the registers that
 *   a call preserves, as they are in the function that it is inlined in;
 * - dwki_registers_of_signal, which copies all general registers from a ucontext;
 * - dwki_strip_signature, which gives a signed return address without its signature. */
#ifndef DWKI_BACKTRACE_MACHINE_H
#define DWKI_BACKTRACE_MACHINE_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/reader.h>

#if defined(__x86_64__)
#include "backtrace/arch/x86_64.h"
#elif defined(__aarch64__)
#include "backtrace/arch/aarch64.h"
#elif defined(__riscv) && __riscv_xlen == 64
#include "backtrace/arch/riscv64.h"
#else
#error "Backtraces need x86-64, AArch64 or 64-bit RISC-V."
#endif

enum {
    DWKI_HAS_LINK_REGISTER = DWKI_RETURN_COLUMN < DWKI_GENERAL_REGISTERS
};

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
