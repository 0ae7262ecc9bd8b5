/* dwk_frame_instructions, in place: a copy of the iterator shows in the time that rows take. */
#ifndef DWKI_FRAME_INSTRUCTIONS_H
#define DWKI_FRAME_INSTRUCTIONS_H

#include <dwarf/lowlevel/frame.h>

static inline void dwki_frame_instructions(dwk_cfi_iter *iter, const dwk_cie *cie,
                                           const dwk_fde *fde)
{
    dwk_bytes bytes = fde ? fde->instructions : cie->instructions;
    size_t offset = (size_t)(fde ? fde->instructions_offset : cie->instructions_offset);
    iter->reader_ = (dwk_reader){.start_ = bytes.data ? bytes.data - offset : NULL,
                                 .position_ = offset,
                                 .end_ = offset + bytes.size,
                                 .big_endian_ = cie->params.big_endian};
    iter->params_ = cie->params;
}

#endif
