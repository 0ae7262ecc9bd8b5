#include "query/unwind/unwind_arch.h"

static const dwki_trampoline rt_sigreturn = {
    .code = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, /* mov x8, #139; svc #0 */
    .code_size = 8,
    .first_size = 4,
    .registers_offset = 128 + 176 + 8, /* past siginfo, to mcontext, past the fault's address */
    .pc_column = 32,
    .count = 33,
    .order = {0, DWKI_FROM_1_TO_31, 32},
};

/* Bit 55 tells the kernel's addresses, whose upper bits are ones. */
static uint64_t strip_signature(uint64_t saved, uint32_t ra_state, uint64_t signature_mask)
{
    if (ra_state == 0)
        return saved;
    return saved >> 55 & 1 ? saved | signature_mask : saved & ~signature_mask;
}

const dwki_unwind_arch dwki_unwind_aarch64 = {
    .arch = DWK_ARCH_AARCH64,
    .pc_register = 32,
    .fixed = {{36, 1}, {46, 1}}, /* TPIDR_EL0, VG */
    .frame_record = {.cfa_offset = 16,
                     .frame_pointer = -16,
                     .return_address = -8,
                     .lies_anywhere = true,
                     .may_be_signed = true},
    .trampolines = &rt_sigreturn,
    .trampoline_count = 1,
    .clean_return_address = strip_signature,
    .faked_call = {.pushed = 16, .frame_pointer = -8},
    .thread_storage = {.control_block_size = 16},
};
