#include "query/unwind/unwind_step.h"

static bool slot_of(uint32_t number, size_t *slot)
{
    *slot = number == DWKI_VLENB ? DWKI_VLENB_SLOT : number;
    return number < DWKI_VLENB_SLOT || number == DWKI_VLENB;
}

bool dwk_registers_set(dwk_registers *registers, uint32_t number, uint64_t value)
{
    size_t slot;
    if (!slot_of(number, &slot))
        return false;
    registers->values_[slot][0] = value;
    registers->values_[slot][1] = 0;
    registers->sizes_[slot] = sizeof value;
    return true;
}

bool dwk_registers_set_bytes(dwk_registers *registers, uint32_t number, dwk_bytes bytes,
                             bool big_endian)
{
    size_t slot;
    if (!slot_of(number, &slot))
        return false;
    size_t size = bytes.size < DWKI_REGISTER_BYTES ? bytes.size : DWKI_REGISTER_BYTES;
    uint64_t *halves = registers->values_[slot];
    halves[0] = halves[1] = 0;
    for (size_t i = 0; i < size; i++)
        halves[i / 8] |= (uint64_t)bytes.data[big_endian ? bytes.size - 1 - i : i] << i % 8 * 8;
    registers->sizes_[slot] = (uint8_t)size;
    return true;
}

bool dwk_registers_get(const dwk_registers *registers, uint32_t number, uint64_t *value)
{
    size_t slot;
    if (!slot_of(number, &slot) || registers->sizes_[slot] == 0)
        return false;
    *value = registers->values_[slot][0];
    return true;
}

size_t dwk_registers_get_bytes(const dwk_registers *registers, uint32_t number, uint8_t *buffer,
                               size_t capacity, bool big_endian)
{
    size_t slot;
    if (!slot_of(number, &slot))
        return 0;
    size_t size = registers->sizes_[slot] < capacity ? registers->sizes_[slot] : capacity;
    for (size_t i = 0; i < size; i++)
        buffer[big_endian ? size - 1 - i : i] =
            (uint8_t)(registers->values_[slot][i / 8] >> i % 8 * 8);
    return size;
}

uint64_t dwk_unwind_frame_address(const dwk_unwind_frame *frame)
{
    return frame->flags & DWK_UNWIND_AFTER_CALL ? frame->pc - 1 : frame->pc;
}
