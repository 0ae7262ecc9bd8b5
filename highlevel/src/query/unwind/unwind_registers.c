#include "query/unwind/unwind_step.h"

#include <dwarf/lowlevel/reader.h>

static bool slot_of(uint32_t number, size_t *slot)
{
    *slot = number == DWKI_VLENB             ? DWKI_VLENB_SLOT
            : number == DWK_REGISTER_ARM_PSP ? DWKI_ARM_PSP_SLOT
                                             : number;
    return number < DWKI_VLENB_SLOT || *slot != number;
}

/* A size of 0 makes the register unknown. */
static bool store(dwk_registers *registers, uint32_t number, const uint64_t halves[2], size_t size)
{
    size_t slot = number - DWKI_ARM_D0;
    if (slot < DWKI_ARM_DOUBLES) {
        if (registers->sizes_[slot] > 8)
            registers->sizes_[slot] = 0;
        registers->values_[slot][1] = halves[0];
        registers->doubles_ &= ~(1U << slot);
        registers->doubles_ |= (uint32_t)(size > 0) << slot;
        return true;
    }
    if (!slot_of(number, &slot))
        return false;
    registers->values_[slot][0] = halves[0];
    registers->sizes_[slot] = (uint8_t)size;
    if (size > 8) {
        registers->values_[slot][1] = halves[1];
        registers->doubles_ &= slot < DWKI_ARM_DOUBLES ? ~(1U << slot) : UINT32_MAX;
    }
    return true;
}

/* A register's size, or 0 if it is unknown. */
static size_t load(const dwk_registers *registers, uint32_t number, const uint64_t **halves)
{
    size_t slot;
    if (slot_of(number, &slot)) {
        *halves = registers->values_[slot];
        return registers->sizes_[slot];
    }
    slot = number - DWKI_ARM_D0;
    if (slot >= DWKI_ARM_DOUBLES || !(registers->doubles_ >> slot & 1))
        return 0;
    *halves = &registers->values_[slot][1];
    return 8;
}

bool dwk_registers_set(dwk_registers *registers, uint32_t number, uint64_t value)
{
    return store(registers, number, (uint64_t[]){value, 0}, sizeof value);
}

bool dwk_registers_set_bytes(dwk_registers *registers, uint32_t number, dwk_bytes bytes,
                             bool big_endian)
{
    if (bytes.size == sizeof(uint64_t)) {
        dwk_reader reader = dwk_reader_begin(bytes, big_endian);
        return dwk_registers_set(registers, number, dwk_read_u64(&reader));
    }
    size_t size = bytes.size < DWKI_REGISTER_BYTES ? bytes.size : DWKI_REGISTER_BYTES;
    uint64_t halves[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        halves[i / 8] |= (uint64_t)bytes.data[big_endian ? bytes.size - 1 - i : i] << i % 8 * 8;
    return store(registers, number, halves, size);
}

bool dwk_registers_get(const dwk_registers *registers, uint32_t number, uint64_t *value)
{
    const uint64_t *halves;
    if (load(registers, number, &halves) == 0)
        return false;
    *value = halves[0];
    return true;
}

size_t dwk_registers_get_bytes(const dwk_registers *registers, uint32_t number, uint8_t *buffer,
                               size_t capacity, bool big_endian)
{
    const uint64_t *halves;
    size_t size = load(registers, number, &halves);
    size = size < capacity ? size : capacity;
    for (size_t i = 0; i < size; i++)
        buffer[big_endian ? size - 1 - i : i] = (uint8_t)(halves[i / 8] >> i % 8 * 8);
    return size;
}

uint64_t dwk_unwind_frame_address(const dwk_unwind_frame *frame)
{
    return frame->flags & DWK_UNWIND_AFTER_CALL ? frame->pc - 1 : frame->pc;
}
