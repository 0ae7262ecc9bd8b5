/* PowerPC, of 32 and 64 bits. Each frame starts with its caller's address: the back chain. */
#include "query/unwind/unwind_arch.h"

#include <dwarf/lowlevel/constants.h>

enum {
    PC_COLUMN = 67,          /* as the kernel's own rules have it */
    CONTEXT_REGISTERS = 232, /* in `struct ucontext` */
    THREAD_POINTER_BIAS = 0x7000,
};

#define LITTLE(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24
#define BIG(word) (word) >> 24, (word) >> 16 & 0xff, (word) >> 8 & 0xff, (word) & 0xff

/* The general registers, then nip, msr, the first r3, ctr and lr. */
#define SAVED(context)                                                                             \
    .registers_offset = (context) + CONTEXT_REGISTERS, .pc_column = PC_COLUMN, .count = 37,        \
    .order = {0, DWKI_FROM_1_TO_31, PC_COLUMN, DWKI_NOT_KEPT, DWKI_NOT_KEPT, 66, 65}

/* Linux's is `addi r1, r1, 128; li r0, 172; sc`. qemu's lacks the first, and has a larger frame. */
#define TRAMPOLINES(ORDER)                                                                         \
    {.code = {ORDER(0x38210080), ORDER(0x380000ac), ORDER(0x44000002)},                            \
     .code_size = 12,                                                                              \
     SAVED(128)},                                                                                  \
    {                                                                                              \
        .code = {ORDER(0x380000ac), ORDER(0x44000002)}, .code_size = 8, .first_size = 4,           \
        SAVED(128 + 16)                                                                            \
    }

static const dwki_trampoline trampolines[] = {TRAMPOLINES(LITTLE), TRAMPOLINES(BIG)};

static const uint8_t back_chain[] = {DWK_OP_breg1, 0, DWK_OP_deref};

const dwki_unwind_arch dwki_unwind_ppc64 = {
    .arch = DWK_ARCH_PPC64,
    .pc_register = DWK_NO_REGISTER,
    .fixed = {{13, 1}},
    .wide = {77, 32}, /* v0 to v31 */
    .wide_size = 16,
    .floats_as_doubles = {32, 32},
    .frame_record = {.return_address = 16, .back_chain = {back_chain, sizeof back_chain}},
    .trampolines = trampolines,
    .trampoline_count = DWKI_COUNT(trampolines),
    .trusts_trampoline_rules = true,
    .faked_call = {.pushed = 32},
    .thread_storage = {.pointer_bias = THREAD_POINTER_BIAS, .vector_slot = -1},
};

const dwki_unwind_arch dwki_unwind_ppc = {
    .arch = DWK_ARCH_PPC,
    .pc_register = DWK_NO_REGISTER,
    .fixed = {{2, 1}, {13, 1}},
    .wide = {32, 32}, /* f0 to f31 */
    .wide_size = 8,
    .floats_as_doubles = {32, 32},
    .frame_record = {.return_address = 4, .back_chain = {back_chain, sizeof back_chain}},
    .thread_storage = {.pointer_bias = THREAD_POINTER_BIAS, .vector_slot = -1},
};
