/* Applies an instruction to a state. It is inlined, and has shortcuts for the commonest effects:
 * each does just what dwki_state_apply would, or else nothing and gives false. */
#ifndef DWKI_CODE_EXECUTE_H
#define DWKI_CODE_EXECUTE_H

#include "code/state.h"

/* Whether an access at `base + offset` surely meets no slot. */
static inline bool dwki_misses_slots(const dwki_state *state, const dwki_value *base,
                                     int32_t offset, unsigned size)
{
    int64_t start = (int64_t)base->number + offset;
    return (state->slot_floor != DWKI_NO_FLOOR) & (base->name == 0) & (start > INT32_MIN) &
           ((base->kind != DWKI_STACK) | (start + size <= state->slot_floor));
}

static inline bool dwki_copy_quickly(dwki_state *state, const dwki_effect *effect,
                                     unsigned stack_pointer)
{
    const dwki_sum *sum = &effect->sum;
    dwki_value *target = &state->registers[effect->target];
    if (effect->target == stack_pointer && sum->base != stack_pointer)
        return false;
    if (sum->base == DWKI_ZERO)
        *target = dwki_value_of(DWKI_CONSTANT, sum->number);
    else if (sum->base >= DWKI_MAX_REGISTERS)
        return false;
    else if (sum->number == 0)
        *target = state->registers[sum->base];
    else
        *target = dwki_value_plus(state->registers[sum->base], sum->number);
    return true;
}

static inline bool dwki_load_quickly(dwki_state *state, const dwki_effect *effect,
                                     unsigned stack_pointer)
{
    const dwki_value *base = &state->registers[effect->sum.base];
    if (effect->target == stack_pointer || base->kind == DWKI_CONSTANT ||
        state->registers[stack_pointer].kind != DWKI_STACK ||
        !dwki_misses_slots(state, base, effect->sum.number, 1))
        return false;
    bool is_unknown = (base->kind == DWKI_UNKNOWN) | (state->hidden >> effect->target & 1);
    state->registers[effect->target] = *dwki_vague(!is_unknown);
    return true;
}

static inline bool dwki_store_quickly(dwki_state *state, const dwki_convention *convention,
                                      const dwki_effect *effect)
{
    const dwki_machine *machine = convention->machine;
    if (!dwki_misses_slots(state, &state->registers[effect->sum.base], effect->sum.number,
                           effect->size))
        return false;
    if (effect->stored >= DWKI_MAX_REGISTERS || effect->size < machine->word_size)
        return true;
    unsigned kind = state->registers[effect->stored].kind;
    if (kind == DWKI_UNKNOWN && effect->stored != DWKI_SCRATCH)
        state->hidden |= dwki_register_bit(effect->stored) | dwki_register_bit(DWKI_THE_CFA);
    return kind != DWKI_CALLERS &&
           (kind != DWKI_STACK || (!convention->keeps_anchors &&
                                   state->registers[machine->stack_pointer].kind == DWKI_STACK));
}

DWKI_ALWAYS_INLINE bool dwki_apply_quickly(dwki_state *state, const dwki_convention *convention,
                                           const dwki_effect *effect)
{
    unsigned stack_pointer = convention->machine->stack_pointer;
    if (effect->sum.scale != 0 || convention->takes_no_shortcuts)
        return false;
    if (effect->kind == DWKI_COPY)
        return effect->target < DWKI_MAX_REGISTERS &&
               dwki_copy_quickly(state, effect, stack_pointer);
    if (effect->sum.base >= DWKI_MAX_REGISTERS)
        return false;
    if (effect->kind == DWKI_LOAD)
        return effect->target < DWKI_MAX_REGISTERS &&
               dwki_load_quickly(state, effect, stack_pointer);
    return effect->kind == DWKI_STORE && dwki_store_quickly(state, convention, effect);
}

/* Applies an instruction's own effects. New names are made from `where`. Gives the registers that
 * may have got other values, or all bits if a slot may have changed. */
DWKI_ALWAYS_INLINE uint64_t dwki_state_execute(dwki_state *state, const dwki_convention *convention,
                                               const dwki_instruction *insn, uint64_t where)
{
    uint64_t changed = insn->overwritten;
    const dwki_effect *end = insn->effects + insn->effect_count;
    for (const dwki_effect *effect = insn->effects; effect < end; effect++) {
        changed |= dwki_register_bit(effect->target);
        if (dwki_apply_quickly(state, convention, effect))
            continue;
        dwki_state_apply(state, convention, insn, effect, where);
        if (effect->kind > DWKI_LOAD)
            changed = UINT64_MAX;
    }
    for (uint64_t bits = insn->overwritten; bits != 0; bits &= bits - 1)
        memcpy(&state->registers[dwki_first_register(bits)], dwki_vague(true), sizeof(dwki_value));
    unsigned stack_pointer = convention->machine->stack_pointer;
    if (state->registers[stack_pointer].kind != DWKI_STACK)
        dwki_state_name(state, stack_pointer, dwki_name(DWKI_NAME_STACK_POINTER, where));
    return changed;
}

#endif
