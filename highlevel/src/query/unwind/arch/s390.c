/* IBM Z, of 64 and 31 bits. Its back chain is optional and rare, so nothing is guessed from it. */
#include "query/unwind/unwind_arch.h"

enum {
    PC_COLUMN = 65, /* the address in the program status word */
    SAVE_AREA = 160,
};

/* The status word's address, then the general registers. */
#define SAVED(status_word)                                                                         \
    .registers_offset = (status_word) + 8, .pc_column = PC_COLUMN, .count = 17,                    \
    .order = {PC_COLUMN, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

static const dwki_trampoline trampolines[] = {
    /* svc 119, past `struct sigcontext` */
    {.code = {0x0a, 119}, .code_size = 2, SAVED(SAVE_AREA + 16)},
    /* svc 173, past a copy of that code, `siginfo_t` and the start of `struct ucontext` */
    {.code = {0x0a, 173}, .code_size = 2, SAVED(SAVE_AREA + 8 + 128 + 40)},
};

const dwki_unwind_arch dwki_unwind_s390x = {
    .arch = DWK_ARCH_S390X,
    .pc_register = PC_COLUMN,
    .fixed = {{48, 2}}, /* a0 and a1, the thread pointer */
    .trampolines = trampolines,
    .trampoline_count = DWKI_COUNT(trampolines),
    .faked_call = {.pushed = 8},
    .words_in_upper_half = {16, 16},
    .thread_storage = {.is_below = true, .vector_slot = 1},
};

/* The top bit tells the addressing mode. */
static uint64_t keep_31_bits(uint64_t saved, uint32_t ra_state, uint64_t signature_mask)
{
    (void)ra_state, (void)signature_mask;
    return saved & INT32_MAX;
}

const dwki_unwind_arch dwki_unwind_s390 = {
    .arch = DWK_ARCH_S390,
    .pc_register = PC_COLUMN,
    .fixed = {{48, 1}},
    .wide = {16, 16}, /* f0 to f15 */
    .wide_size = 8,
    .clean_return_address = keep_31_bits,
    .words_in_upper_half = {16, 16},
    .thread_storage = {.is_below = true, .vector_slot = 1},
};
