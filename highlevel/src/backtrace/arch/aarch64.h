/* All that backtraces know of AArch64. backtrace/machine.h says what each name means. */
#ifndef DWKI_BACKTRACE_ARCH_AARCH64_H
#define DWKI_BACKTRACE_ARCH_AARCH64_H

#include "backtrace/arch/start_registers.h"

#include <sys/auxv.h>

enum {
    DWKI_ARCH = DWK_ARCH_AARCH64,
    DWKI_ELF_MACHINE = EM_AARCH64,
    DWKI_GENERAL_REGISTERS = 32,
    DWKI_STACK_POINTER = 31,
    DWKI_FRAME_POINTER = 29,
    DWKI_RETURN_COLUMN = 30,
    DWKI_VECTOR_LENGTH = 46, /* VG */
    DWKI_LEAF_RECORD_IS_SHORT = 0,
    DWKI_INSTRUCTIONS_ARE_ALIGNED = 1,
    DWKI_RETURN_SLOT_BITS = 11, /* the return address may be saved far below the CFA */
};

DWKI_ALWAYS_INLINE void dwki_registers_here(dwki_start_registers *registers)
{
    __asm__ volatile("stp x19, x20, [%0, 19*8]\n"
                     "stp x21, x22, [%0, 21*8]\n"
                     "stp x23, x24, [%0, 23*8]\n"
                     "stp x25, x26, [%0, 25*8]\n"
                     "stp x27, x28, [%0, 27*8]\n"
                     "stp x29, x30, [%0, 29*8]\n"
                     "mov x16, sp\n"
                     "adr x17, .\n"
                     "stp x16, x17, [%0, 31*8]\n"
                     :
                     : "r"(registers)
                     : "x16", "x17", "memory");
}

static inline void dwki_registers_of_signal(dwki_start_registers *registers,
                                            const ucontext_t *context)
{
    for (size_t i = 0; i < DWKI_STACK_POINTER; i++)
        registers->general[i] = context->uc_mcontext.regs[i];
    registers->general[DWKI_STACK_POINTER] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
}

/* XPACLRI, which does nothing on a processor that cannot sign. */
static inline uintptr_t dwki_strip_signature(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

static inline bool dwki_read_vector_length(uint64_t *length)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        return false;
    register uint64_t granules __asm__("x0");
    __asm__ volatile(".inst 0x04e0e3e0" : "=r"(granules)); /* cntd x0 */
    *length = granules;
    return true;
}

/* Once the function has made a call, the link register points into it, where there are no rules. */
static inline bool dwki_is_frameless(dwk_memory code, uintptr_t pc, uintptr_t caller,
                                     bool caller_has_rules)
{
    (void)code, (void)pc, (void)caller;
    return caller_has_rules;
}

#endif
