#include "core/core.h"

enum {
    SVE_LENGTH_OFFSET = 8,
    PAC_CODE_MASK_OFFSET = 8,
};

static const dwki_register_run aarch64_runs[] = {
    DWKI_GENERAL(0, 33, 8, 0),        /* x0 to x30, sp, pc */
    {36, 1, NT_ARM_TLS, 8, 0, 0},     /* tpidr_el0 */
    {46, 1, NT_ARM_SVE, 8, 0, 0},     /* vg */
    {64, 32, NT_FPREGSET, 16, 0, 16}, /* v */
};

/* The note gives the vector length in bytes, and VG counts 64-bit granules. */
static dwk_status make_vector_granules(dwk_core *core, dwk_bytes *contents, dwk_error *error)
{
    uint8_t *granules = dwki_arena_allocate(&core->arena, 8, 1, error);
    if (!granules)
        return DWK_E_NO_MEMORY;
    dwk_reader r = dwki_core_reader(core, dwki_clip(*contents, SVE_LENGTH_OFFSET, 2));
    granules[core->object->info.big_endian ? 7 : 0] = (uint8_t)(dwk_read_u16(&r) / 8);
    *contents = (dwk_bytes){granules, dwk_reader_ok(&r) ? 8 : 0};
    return DWK_OK;
}

static dwk_status prepare_note(dwk_core *core, uint32_t type, dwk_bytes *contents, dwk_error *error)
{
    if (type == NT_ARM_PAC_MASK) {
        dwk_reader r = dwki_core_reader(core, dwki_clip(*contents, PAC_CODE_MASK_OFFSET, 8));
        core->info.signature_mask = dwk_read_u64(&r);
    }
    return type == NT_ARM_SVE ? make_vector_granules(core, contents, error) : DWK_OK;
}

const dwki_core_arch dwki_core_aarch64 = {
    .arch = DWK_ARCH_AARCH64,
    .address_size = 8,
    .runs = aarch64_runs,
    .run_count = DWKI_COUNT(aarch64_runs),
    .pc = DWKI_GENERAL(0, 1, 8, 32),
    .thread_pointer = {0, 1, NT_ARM_TLS, 8, 0, 0},
    .prepare_note = prepare_note,
};
