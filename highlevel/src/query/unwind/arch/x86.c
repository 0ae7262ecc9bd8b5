#include "query/unwind/unwind_arch.h"

/* `struct sigcontext` from edi to eip, which follow four segment registers. */
#define SAVED_REGISTERS(sigcontext)                                                                \
    .registers_offset = (sigcontext) + 16, .pc_column = 8, .count = 11,                            \
    .order = {7, 6, 5, 4, 3, 2, 1, 0, DWKI_NOT_KEPT, DWKI_NOT_KEPT, 8}

static const dwki_trampoline trampolines[] = {
    /* pop %eax; mov $119, %eax; int $0x80 */
    {.code = {0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, .code_size = 8, SAVED_REGISTERS(4)},
    /* The same, once the signal's number has been popped. */
    {.code = {0xb8, 0x77, 0, 0, 0, 0xcd, 0x80},
     .code_size = 7,
     .first_size = 5,
     SAVED_REGISTERS(0)},
    /* mov $173, %eax; int $0x80. Three arguments, siginfo and the start of ucontext come first. */
    {.code = {0xb8, 0xad, 0, 0, 0, 0xcd, 0x80},
     .code_size = 7,
     .first_size = 5,
     SAVED_REGISTERS(12 + 128 + 20)},
};

const dwki_unwind_arch dwki_unwind_x86 = {
    .arch = DWK_ARCH_X86,
    .pc_register = 8,
    .frame_record = {.cfa_offset = 8, .frame_pointer = -8, .return_address = -4},
    .trampolines = trampolines,
    .trampoline_count = DWKI_COUNT(trampolines),
    .trusts_trampoline_rules = true,
    .thread_storage = {.is_below = true, .vector_slot = 1},
};
