/* All that backtraces know of x86-64. backtrace/machine.h says what each name means. */
#ifndef DWKI_BACKTRACE_ARCH_X86_64_H
#define DWKI_BACKTRACE_ARCH_X86_64_H

#include "backtrace/arch/start_registers.h"

enum {
    DWKI_ARCH = DWK_ARCH_X86_64,
    DWKI_ELF_MACHINE = EM_X86_64,
    DWKI_GENERAL_REGISTERS = 16,
    DWKI_STACK_POINTER = 7,
    DWKI_FRAME_POINTER = 6,
    DWKI_RETURN_COLUMN = 16,
    DWKI_INSTRUCTIONS_ARE_ALIGNED = 0,
    DWKI_RETURN_SLOT_BITS = 16,
};

DWKI_ALWAYS_INLINE void dwki_registers_here(dwki_start_registers *registers)
{
    __asm__ volatile("movq %%rbx, 3*8(%0)\n"
                     "movq %%rbp, 6*8(%0)\n"
                     "movq %%rsp, 7*8(%0)\n"
                     "movq %%r12, 12*8(%0)\n"
                     "movq %%r13, 13*8(%0)\n"
                     "movq %%r14, 14*8(%0)\n"
                     "movq %%r15, 15*8(%0)\n"
                     "leaq 0(%%rip), %%rax\n"
                     "movq %%rax, 32*8(%0)\n"
                     :
                     : "r"(registers)
                     : "rax", "memory");
}

static inline void dwki_registers_of_signal(dwki_start_registers *registers,
                                            const ucontext_t *context)
{
    static const uint8_t order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < DWKI_GENERAL_REGISTERS; i++)
        registers->general[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
    registers->pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t dwki_strip_signature(uintptr_t address)
{
    return address;
}

#endif
