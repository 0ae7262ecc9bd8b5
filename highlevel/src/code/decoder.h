/* What the decoders build instructions with. */
#ifndef DWKI_CODE_DECODER_H
#define DWKI_CODE_DECODER_H

#include "code/machine.h"

/* `base + index * scale + number`, or some value if that is too large to follow. */
static inline dwki_sum dwki_indexed(unsigned base, unsigned index, int64_t scale, int64_t number)
{
    if (scale != (int32_t)scale || number != (int32_t)number)
        return (dwki_sum){.base = DWKI_UNTRACKED};
    return (dwki_sum){(uint8_t)base, (uint8_t)index, (int32_t)scale, (int32_t)number};
}

static inline dwki_sum dwki_plus(unsigned base, int64_t number)
{
    return dwki_indexed(base, DWKI_ZERO, 0, number);
}

static inline void dwki_overwrite(dwki_instruction *insn, unsigned reg)
{
    insn->overwritten |= dwki_register_bit(reg);
}

/* Effects happen in the order in which they are added. Gives the new one. */
static inline dwki_effect *dwki_add_effect(dwki_instruction *insn, dwki_effect_kind kind,
                                           unsigned target, dwki_sum sum)
{
    if (insn->effect_count == DWKI_COUNT(insn->effects)) {
        insn->flow = DWKI_INVALID;
        insn->effect_count--;
    }
    dwki_effect *effect = &insn->effects[insn->effect_count++];
    *effect = (dwki_effect){(uint8_t)kind, (uint8_t)target, DWKI_UNTRACKED, 0, sum};
    return effect;
}

static inline void dwki_assign(dwki_instruction *insn, unsigned target, dwki_sum sum)
{
    dwki_add_effect(insn, DWKI_COPY, target, sum);
}

static inline void dwki_copy(dwki_instruction *insn, unsigned target, unsigned source,
                             int64_t addend)
{
    dwki_assign(insn, target, dwki_plus(source, addend));
}

static inline void dwki_combine(dwki_instruction *insn, bool subtract, unsigned target,
                                unsigned left, unsigned right)
{
    dwki_assign(insn, target, dwki_indexed(left, right, subtract ? -1 : 1, 0));
}

static inline void dwki_shift_left(dwki_instruction *insn, unsigned target, unsigned source,
                                   unsigned amount)
{
    dwki_assign(insn, target,
                dwki_indexed(DWKI_ZERO, source, (int64_t)1 << (amount < 32 ? amount : 32), 0));
}

static inline void dwki_multiply(dwki_instruction *insn, unsigned target, unsigned left,
                                 unsigned right)
{
    dwki_add_effect(insn, DWKI_MULTIPLY, target, dwki_indexed(left, right, 1, 0));
}

/* target = source & mask, which is followed if it rounds down. */
static inline void dwki_mask(dwki_instruction *insn, unsigned target, unsigned source,
                             uint64_t mask)
{
    uint64_t unit = 0 - mask;
    if (unit > 1 && (unit & (unit - 1)) == 0)
        dwki_add_effect(insn, DWKI_ALIGN, target, dwki_plus(source, __builtin_ctzll(unit)));
    else
        dwki_overwrite(insn, target);
}

static inline void dwki_load(dwki_instruction *insn, unsigned target, dwki_sum address)
{
    dwki_add_effect(insn, DWKI_LOAD, target, address);
}

static inline void dwki_store(dwki_instruction *insn, unsigned value, dwki_sum address,
                              unsigned size)
{
    dwki_effect *effect = dwki_add_effect(insn, DWKI_STORE, DWKI_UNTRACKED, address);
    effect->stored = (uint8_t)value;
    effect->size = (uint8_t)(size < UINT8_MAX ? size : UINT8_MAX);
}

/* `kind` is DWKI_LOAD_LIST or DWKI_STORE_LIST. */
static inline void dwki_transfer_list(dwki_instruction *insn, dwki_effect_kind kind, uint64_t list,
                                      dwki_sum lowest_address, unsigned size)
{
    insn->list = list;
    dwki_add_effect(insn, kind, DWKI_UNTRACKED, lowest_address)->size = (uint8_t)size;
}

static inline void dwki_forget(dwki_instruction *insn, unsigned reg)
{
    dwki_add_effect(insn, DWKI_FORGET, reg, dwki_plus(DWKI_UNTRACKED, 0));
}

/* A distance of zero is what an unlinked object holds in place of a target. */
static inline void dwki_go(dwki_instruction *insn, dwki_flow flow, int64_t distance)
{
    insn->flow = (uint8_t)flow;
    insn->target = insn->address + (uint64_t)distance;
    insn->has_target = distance != 0;
}

static inline void dwki_go_indirectly(dwki_instruction *insn, dwki_flow flow)
{
    insn->flow = (uint8_t)flow;
    insn->is_indirect = true;
}

static inline void dwki_name_data(dwki_instruction *insn, uint64_t address)
{
    insn->target = address;
    insn->names_data = true;
}

/* Bits `high` down to `low` of an instruction word. */
static inline uint32_t dwki_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2u << (high - low)) - 1);
}

static inline int64_t dwki_sign_extend(uint32_t value, unsigned width)
{
    int64_t sign = (int64_t)1 << (width - 1);
    return ((int64_t)value ^ sign) - sign;
}

#endif
