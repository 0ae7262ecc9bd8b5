/* The registers that a trace starts from. Each architecture's assembly knows this layout. */
#ifndef DWKI_BACKTRACE_ARCH_START_REGISTERS_H
#define DWKI_BACKTRACE_ARCH_START_REGISTERS_H

#include <dwarf/highlevel/unwind.h>
#include <dwki/fail.h>

#include <elf.h>
#include <ucontext.h>

typedef struct dwki_start_registers {
    uintptr_t general[32]; /* by DWARF number */
    uintptr_t pc;
} dwki_start_registers;

#endif
