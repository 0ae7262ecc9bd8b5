#include "query/unwind/unwind_arch.h"

const dwki_unwind_arch dwki_unwind_x86 = {
    .arch = DWK_ARCH_X86,
    .pc_register = 8,
    .frame_record = {.cfa_offset = 8, .frame_pointer = -8, .return_address = -4},
    .thread_storage = {.is_below = true},
};
