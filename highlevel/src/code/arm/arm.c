/* 32-bit ARM: which state its code is in, and the conditions on its instructions. */
#include "code/arm/arm.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

/* A mode is one of the two states, and what the instructions before have left for this one. */
enum {
    ARM_STATE = 1,
    THUMB_STATE = 2,
    HAS_LINK = 4, /* after `mov lr, pc`, with which ARMv4 makes a call of a jump */
    IT_SHIFT = 8, /* the byte from here is the architecture's ITSTATE */
};

/* Build attributes (Addenda to the ABI for the Arm Architecture, 3). */
enum {
    TAG_FILE = 1,
    TAG_CPU_RAW_NAME = 4,
    TAG_CPU_NAME = 5,
    TAG_CPU_ARCH_PROFILE = 7,
    TAG_CONFORMANCE = 67,
};

static void decode_a32(dwki_arm_decoding *d, dwk_reader *reader, uint32_t *mode)
{
    uint32_t word = dwk_read_u32(reader);
    d->insn->size = 4;
    d->pc = d->insn->address + 8;
    dwki_arm_decode_a32(d, word);
    if ((*mode & HAS_LINK) && d->insn->flow == DWKI_JUMP)
        d->insn->flow = DWKI_CALL;
    *mode = ARM_STATE | ((word & 0x0fffffff) == 0x01a0e00f ? HAS_LINK : 0);
}

static void decode_thumb(dwki_arm_decoding *d, dwk_reader *reader, uint32_t *mode)
{
    uint32_t half = dwk_read_u16(reader), block = *mode >> IT_SHIFT;
    d->insn->size = half >= 0xe800 ? 4 : 2;
    d->pc = (d->insn->address + 4) & ~(uint64_t)3;
    if (block != 0)
        d->condition = block >> 4;
    if (block & 7)
        d->it_block = (block & 0xe0) | (block << 1 & 0x1f);
    if (d->insn->size == 4)
        dwki_arm_decode_wide(d, half << 16 | dwk_read_u16(reader));
    else
        dwki_arm_decode_narrow(d, half);
    *mode = THUMB_STATE | d->it_block << IT_SHIFT;
}

static void decode(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    dwki_arm_decoding d = {insn, code, .condition = DWKI_ARM_ALWAYS};
    dwk_reader reader = dwk_reader_begin(code, false);
    if (*mode & THUMB_STATE)
        decode_thumb(&d, &reader, mode);
    else if (*mode & ARM_STATE)
        decode_a32(&d, &reader, mode);
    if (*mode == 0 || !dwk_reader_ok(&reader))
        insn->flow = DWKI_INVALID;
    if (d.condition >= DWKI_ARM_ALWAYS)
        return;
    insn->condition = (uint8_t)(d.condition + 1);
    if (insn->flow == DWKI_JUMP)
        insn->flow = DWKI_BRANCH;
    else if (insn->flow == DWKI_RETURN || insn->flow == DWKI_TRAP)
        insn->flow = DWKI_RETURN_OR_NEXT;
}

/* The M profile has only Thumb. Tools write attributes in order of tag, but for Tag_conformance. */
static uint32_t mode_of_attributes(dwk_bytes attributes)
{
    static const char vendor[] = "aeabi";
    const size_t vendor_at = 5, scope_at = vendor_at + sizeof vendor;
    if (attributes.size <= scope_at || attributes.data[scope_at] != TAG_FILE ||
        memcmp(attributes.data + vendor_at, vendor, sizeof vendor) != 0)
        return 0;
    dwk_reader reader = dwk_reader_begin(attributes, false);
    dwk_reader_seek(&reader, scope_at + 5);
    for (uint8_t tag; (tag = dwk_read_u8(&reader)) != 0;) {
        if (tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME || tag == TAG_CONFORMANCE) {
            while (dwk_read_u8(&reader) != 0)
                continue;
        } else if (tag < TAG_CPU_ARCH_PROFILE) {
            dwk_read_u8(&reader);
        } else {
            return tag == TAG_CPU_ARCH_PROFILE && dwk_read_u8(&reader) == 'M' ? THUMB_STATE : 0;
        }
    }
    return 0;
}

static uint32_t mode_of_symbol(const char *name, uint32_t file_mode)
{
    return name[0] == 't' ? THUMB_STATE : name[0] == 'a' ? ARM_STATE : file_mode;
}

static const uint8_t float_columns[] = {80, 81, 82, 83, 84, 85, 86, 87,
                                        88, 89, 90, 91, 92, 93, 94, 95};

const dwki_machine dwki_arm = {.arch = DWK_ARCH_ARM,
                               .word_size = 4,
                               .register_count = DWKI_ARM_REGISTER_COUNT,
                               .stack_pointer = DWKI_ARM_SP,
                               .frame_pointer = 11,
                               .return_address = DWKI_ARM_LR,
                               .split_steps = {-256, 256},
                               .first_float = DWKI_ARM_S16,
                               .float_columns = float_columns,
                               .first_pair_column = 264,
                               .is_little_endian_only = true,
                               .has_addends_in_code = true,
                               .has_literal_pools = true,
                               .jumps_far_by_calls = true,
                               .saves_only_to_return = true,
                               .modes_by_address = {ARM_STATE, THUMB_STATE},
                               .attributes_section = ".ARM.attributes",
                               .mode_of_attributes = mode_of_attributes,
                               .mode_of_symbol = mode_of_symbol,
                               .decode = decode};
