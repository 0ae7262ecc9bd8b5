/* Getting the registers that a trace starts from. */
#ifndef DWKI_BACKTRACE_REGISTERS_H
#define DWKI_BACKTRACE_REGISTERS_H

#include "backtrace/machine.h"

#include <dwki/fail.h>

#include <ucontext.h>

typedef struct dwki_start_registers {
    uintptr_t general[DWKI_GENERAL_REGISTERS]; /* by DWARF number */
    uintptr_t pc;
} dwki_start_registers;

/* Each machine has these:
 * - dwki_registers_here saves the stack pointer, the return address and the registers that a call
 *   preserves, as they are in the function that it is inlined in;
 * - dwki_registers_of_signal copies all of them from a ucontext;
 * - dwki_strip_signature gives a signed return address without its signature. */
#if defined(__x86_64__)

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
                     "movq %%rax, 16*8(%0)\n"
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

#elif defined(__aarch64__)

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

#else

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

#endif

#endif
