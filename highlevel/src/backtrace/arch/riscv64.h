/* All that backtraces know of 64-bit RISC-V. backtrace/machine.h says what each name means. */
#ifndef DWKI_BACKTRACE_ARCH_RISCV64_H
#define DWKI_BACKTRACE_ARCH_RISCV64_H

#include "backtrace/arch/start_registers.h"

enum {
    DWKI_ARCH = DWK_ARCH_RISCV64,
    DWKI_ELF_MACHINE = EM_RISCV,
    DWKI_GENERAL_REGISTERS = 32,
    DWKI_STACK_POINTER = 2,
    DWKI_FRAME_POINTER = 8,
    DWKI_RETURN_COLUMN = 1,
    DWKI_VECTOR_LENGTH = 0x1000 + 0xc22, /* vlenb */
    DWKI_LEAF_RECORD_IS_SHORT = 1,
    DWKI_INSTRUCTIONS_ARE_ALIGNED = 1,
    DWKI_RETURN_SLOT_BITS = 16,
};

DWKI_ALWAYS_INLINE void dwki_registers_here(dwki_start_registers *registers)
{
    __asm__ volatile(".irp n, 1, 2, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n"
                     "sd x\\n, \\n*8(%0)\n"
                     ".endr\n"
                     "auipc t0, 0\n"
                     "sd t0, 32*8(%0)\n"
                     :
                     : "r"(registers)
                     : "t0", "memory");
}

/* The program counter is saved in the place of the zero register. */
static inline void dwki_registers_of_signal(dwki_start_registers *registers,
                                            const ucontext_t *context)
{
    for (size_t i = 1; i < DWKI_GENERAL_REGISTERS; i++)
        registers->general[i] = context->uc_mcontext.__gregs[i];
    registers->general[0] = 0;
    registers->pc = context->uc_mcontext.__gregs[0];
}

static inline uintptr_t dwki_strip_signature(uintptr_t address)
{
    return address;
}

/* Some systems run vector code and do not say so in AT_HWCAP, so the frame is the only evidence. */
static inline bool dwki_read_vector_length(uint64_t *length)
{
    uint64_t bytes;
    __asm__ volatile("csrr %0, 0xc22" : "=r"(bytes));
    *length = bytes;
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
