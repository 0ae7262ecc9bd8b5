#include "open/exceptions/arm.h"

#include "open/exceptions/targets.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

enum {
    MAX_PLT_ADDITIONS = 3,
};

/* A PLT entry adds some constants to pc in ip, and ends with `ldr pc, [ip, #offset]!`. */
static bool slot_of_plt_entry(const dwk_context *context, uint64_t address, uint64_t *slot)
{
    dwk_bytes code = {0};
    (void)dwki_context_bytes_at(context, address, &code, NULL);
    dwk_reader r = dwk_reader_begin(code, false);
    uint32_t sum = (uint32_t)address + 8, word = dwk_read_u32(&r);
    if (word >> 12 != 0xe28fc) /* add ip, pc, #constant */
        return false;
    for (int i = 0; i < MAX_PLT_ADDITIONS && (i == 0 || word >> 12 == 0xe28cc); i++) {
        uint64_t twice = (word & 0xff) * 0x100000001ULL;
        sum += (uint32_t)(twice >> 2 * (word >> 8 & 15));
        word = dwk_read_u32(&r);
    }
    *slot = sum + (word & 0xfff);
    return word >> 12 == 0xe5bcf;
}

dwk_status dwki_exidx_personality(const dwk_context *context, const dwki_exidx_record *record,
                                  dwk_exception_target *routine, dwk_error *error)
{
    uint64_t field = record->entry.program, address = record->program.personality & ~(uint64_t)1;
    DWKI_TRY(dwki_exception_follow(context, (dwk_pointer){.value = address},
                                   (dwk_range){field, field + 1}, routine, error));
    uint64_t slot;
    dwk_exception_target imported;
    if (routine->symbol || !slot_of_plt_entry(context, address, &slot))
        return DWK_OK;
    DWKI_TRY(dwki_exception_follow(context, (dwk_pointer){.value = slot, .indirect = true},
                                   (dwk_range){0}, &imported, error));
    routine->symbol = imported.symbol;
    return DWK_OK;
}

bool dwki_exidx_type_is_indirect(const dwk_context *context, dwk_pointer pointer)
{
    const dwk_object *object = dwk_context_object(context);
    const dwk_object_section *section =
        object ? dwk_object_section_at(object, pointer.value) : NULL;
    return section ? strcmp(section->canonical_name, ".got") == 0 : pointer.indirect;
}
