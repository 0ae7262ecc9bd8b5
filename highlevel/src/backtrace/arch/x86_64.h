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
    DWKI_VECTOR_LENGTH = 0,
    DWKI_LEAF_RECORD_IS_SHORT = 0,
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

static inline bool dwki_read_vector_length(uint64_t *length)
{
    *length = 0;
    return false;
}

/* The word atop a frame is often a stale return address. So it must follow a direct call to a
 * place shortly before `pc`. */
static inline bool dwki_is_frameless(dwk_memory code, uintptr_t pc, uintptr_t caller,
                                     bool caller_has_rules)
{
    enum {
        CALL = 0xe8,
        REACH = 1024
    };
    (void)caller_has_rules;
    uint8_t opcode;
    int32_t distance;
    return code.read(code.user, caller - 5, &opcode, 1) && opcode == CALL &&
           code.read(code.user, caller - 4, &distance, 4) &&
           pc - (caller + (uintptr_t)(intptr_t)distance) < REACH;
}

#endif
