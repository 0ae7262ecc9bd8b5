/* SPARC, of 32 and 64 bits. Linux spills the register windows before it writes a core. */
#include "query/unwind/unwind_arch.h"

/* A call saves its own address, and returns past its delay slot. */
static uint64_t pass_call(uint64_t saved, uint32_t ra_state, uint64_t signature_mask)
{
    (void)ra_state, (void)signature_mask;
    return saved == 0 ? 0 : saved + 8;
}

#define RECORD(architecture)                                                                       \
    {.arch = (architecture),                                                                       \
     .pc_register = DWK_NO_REGISTER,                                                               \
     .fixed = {{0, 1}, {7, 1}},                                                                    \
     .clean_return_address = pass_call,                                                            \
     .thread_storage = {.is_below = true, .vector_slot = 1}}

/* g0 is zero, and g7 is the thread pointer. */
const dwki_unwind_arch dwki_unwind_sparc64 = RECORD(DWK_ARCH_SPARC64);
const dwki_unwind_arch dwki_unwind_sparc = RECORD(DWK_ARCH_SPARC);
