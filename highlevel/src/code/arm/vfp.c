/* VFP, Advanced SIMD and the system coprocessors. Helium and vendors' coprocessors are not decoded.
 * Registers are counted in singles here, so d9 is the two from 18. */
#include "code/arm/arm.h"

static unsigned single_at(uint32_t word, unsigned low, unsigned extra_bit)
{
    return 2 * dwki_arm_register(word, low) + dwki_arm_bit(word, extra_bit);
}

static unsigned double_at(uint32_t word, unsigned low, unsigned extra_bit)
{
    return 2 * dwki_arm_register(word, low) + 32u * dwki_arm_bit(word, extra_bit);
}

static unsigned destination(uint32_t word, bool is_double)
{
    return is_double ? double_at(word, 12, 22) : single_at(word, 12, 22);
}

/* Those of `count` singles that are followed. */
static uint64_t followed(unsigned first, unsigned count)
{
    uint64_t singles = count < 32 ? ((uint64_t)1 << count) - 1 : UINT32_MAX;
    return singles << first & 0xffff0000;
}

static void transfer(dwki_instruction *insn, bool is_load, unsigned first, unsigned count,
                     dwki_sum address)
{
    uint64_t list = followed(first, count);
    if (!is_load)
        dwki_store(insn, DWKI_UNTRACKED, address, 4 * count);
    if (list == 0)
        return;
    address.number += 4 * (int32_t)(dwki_first_register(list) - first);
    dwki_transfer_list(insn, is_load ? DWKI_LOAD_LIST : DWKI_STORE_LIST, list, address, 4);
}

static void decode_memory(dwki_arm_decoding *d, uint32_t word)
{
    dwki_instruction *insn = d->insn;
    bool is_double = dwki_arm_bit(word, 8), is_load = dwki_arm_bit(word, 20);
    bool writes_back = dwki_arm_bit(word, 21), goes_up = dwki_arm_bit(word, 23);
    bool moves_first = dwki_arm_bit(word, 24), is_one = moves_first && !writes_back;
    unsigned base = dwki_arm_register(word, 16), first = destination(word, is_double);
    unsigned words = dwki_bits(word, 7, 0);
    int64_t offset = (goes_up ? 4 : -4) * (int64_t)words;
    if (is_one && is_load && base == DWKI_ARM_PC) {
        dwki_name_data(insn, d->pc + (uint64_t)offset);
        insn->overwritten = followed(first, 1u + is_double);
    } else if (is_one) {
        transfer(insn, is_load, first, 1u + is_double, dwki_plus(base, offset));
    } else if (moves_first != goes_up && base != DWKI_ARM_PC) {
        /* With an odd count, as `fstmx` has, the last word is unused. */
        transfer(insn, is_load, first, is_double ? words & ~1u : words,
                 dwki_plus(base, goes_up ? 0 : offset));
        if (writes_back)
            dwki_copy(insn, base, base, offset);
    } else if ((word & 0x0fe0ff00) != 0x0c200a00) { /* vlstm and vlldm undo each other */
        insn->flow = DWKI_INVALID;
    }
}

static void decode_arithmetic(dwki_instruction *insn, uint32_t word)
{
    bool is_double = dwki_arm_bit(word, 8), is_armv8 = word >> 28 == 15;
    if ((word & 0x00b00040) == 0x00b00040) { /* comparisons and conversions */
        unsigned operation = dwki_bits(word, 19, 16);
        if (operation == 4 || operation == 5)
            return;
        if (is_armv8 ? operation >= 12
                     : operation == 3 || operation == 9 || operation == 12 || operation == 13)
            is_double = false;
        else if (!is_armv8 && operation == 7 && dwki_arm_bit(word, 7))
            is_double = !is_double;
    }
    insn->overwritten = followed(destination(word, is_double), 1u + is_double);
}

/* From one integer register. Otherwise it is `vmsr`. */
static void decode_move_in(dwki_instruction *insn, uint32_t word)
{
    if (dwki_arm_bit(word, 8) && dwki_arm_bit(word, 23)) /* vdup */
        insn->overwritten = followed(double_at(word, 16, 7), dwki_arm_bit(word, 21) ? 4 : 2);
    else if (dwki_arm_bit(word, 8))
        insn->overwritten = followed(double_at(word, 16, 7) + dwki_arm_bit(word, 21), 1);
    else if (dwki_bits(word, 23, 21) == 0)
        insn->overwritten = followed(single_at(word, 16, 7), 1);
}

void dwki_arm_decode_coprocessor(dwki_arm_decoding *d, uint32_t word)
{
    dwki_instruction *insn = d->insn;
    unsigned unit = dwki_bits(word, 11, 9), reg = dwki_arm_register(word, 12);
    bool is_vfp = unit == 5, is_system = unit == 7 && word >> 28 != 15;
    bool moves_two = dwki_bits(word, 27, 21) == 0x62;
    bool moves_one = dwki_bits(word, 27, 24) == 14 && dwki_arm_bit(word, 4);
    if (!is_vfp && !(is_system && (moves_one || moves_two))) {
        insn->flow = DWKI_INVALID;
    } else if ((moves_one || moves_two) && dwki_arm_bit(word, 20)) {
        dwki_overwrite(insn, reg == DWKI_ARM_PC ? DWKI_UNTRACKED : reg);
        dwki_overwrite(insn, moves_two ? dwki_arm_register(word, 16) : DWKI_UNTRACKED);
    } else if (is_vfp && moves_two) {
        insn->overwritten =
            followed(dwki_arm_bit(word, 8) ? double_at(word, 0, 5) : single_at(word, 0, 5), 2);
    } else if (is_vfp && moves_one) {
        decode_move_in(insn, word);
    } else if (is_vfp && dwki_arm_bit(word, 25)) {
        decode_arithmetic(insn, word);
    } else if (is_vfp) {
        decode_memory(d, word);
    }
}

/* The upper half of a quadword result is seen only where one bit asks for it. */
void dwki_arm_decode_vector_arithmetic(dwki_arm_decoding *d, uint32_t word)
{
    bool has_size_bit = !dwki_arm_bit(word, 23) || (word & 0x00380090) == 0x00000010;
    d->insn->overwritten =
        followed(destination(word, true), has_size_bit && dwki_arm_bit(word, 6) ? 4 : 2);
}

/* Only `vld1` and `vst1` of whole registers keep them intact. */
void dwki_arm_decode_vector_memory(dwki_arm_decoding *d, uint32_t word)
{
    static const uint8_t doubles[16] = {[2] = 4, [6] = 3, [7] = 1, [10] = 2};
    unsigned count = dwki_arm_bit(word, 23) ? 0 : 2u * doubles[dwki_bits(word, 11, 8)];
    unsigned base = dwki_arm_register(word, 16), step = dwki_arm_register(word, 0);
    unsigned first = destination(word, true);
    bool is_load = dwki_arm_bit(word, 21);
    if (count > 0)
        transfer(d->insn, is_load, first, count, dwki_plus(base, 0));
    else if (is_load)
        d->insn->overwritten = followed(first, 2);
    if (step == DWKI_ARM_SP && count > 0)
        dwki_copy(d->insn, base, base, 4 * (int64_t)count);
    else if (step != DWKI_ARM_PC)
        dwki_overwrite(d->insn, base);
}
