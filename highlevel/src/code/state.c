#include "code/state.h"

static const dwki_value unknown = {DWKI_UNKNOWN, 0}, other = {DWKI_OTHER, 0};

static dwki_value make(dwki_value_kind kind, int64_t number)
{
    return number == (int32_t)number ? (dwki_value){kind, (int32_t)number} : unknown;
}

static dwki_value read_register(const dwki_state *state, unsigned reg)
{
    if (reg == DWKI_ZERO)
        return make(DWKI_CONSTANT, 0);
    return reg < DWKI_MAX_REGISTERS ? state->registers[reg] : other;
}

static bool is_computed(dwki_value value)
{
    return value.kind == DWKI_OTHER || value.kind == DWKI_CONSTANT;
}

static dwki_value add_number(dwki_value value, int64_t addend)
{
    if (value.kind == DWKI_CONSTANT || value.kind == DWKI_STACK)
        return make(value.kind, value.number + addend);
    return value.kind == DWKI_CALLERS && addend != 0 ? other : value;
}

static dwki_value combine(dwki_value left, dwki_value right, bool subtract)
{
    if (right.kind == DWKI_CONSTANT)
        return add_number(left, subtract ? -(int64_t)right.number : right.number);
    if (left.kind == DWKI_CONSTANT && !subtract)
        return add_number(right, left.number);
    return left.kind == DWKI_UNKNOWN || right.kind == DWKI_UNKNOWN ? unknown : other;
}

static const dwki_slot *find_slot(const dwki_state *state, int64_t offset)
{
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->offset == offset)
            return slot;
    return NULL;
}

bool dwki_state_holds(const dwki_state *state, int64_t offset, unsigned reg)
{
    const dwki_slot *slot = find_slot(state, offset);
    return slot && slot->reg == reg;
}

void dwki_state_add_slot(dwki_state *state, int64_t offset, unsigned reg)
{
    if (state->slot_count < DWKI_COUNT(state->slots) && offset == (int32_t)offset &&
        !find_slot(state, offset))
        state->slots[state->slot_count++] = (dwki_slot){(int32_t)offset, (uint8_t)reg};
    else
        state->hidden |= dwki_register_bit(reg);
}

/* Drops the slots that overlap CFA + [begin, end). */
static void overwrite_slots(dwki_state *state, int64_t begin, int64_t end)
{
    uint8_t kept = 0;
    for (uint8_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].offset >= end || (int64_t)state->slots[i].offset + 8 <= begin)
            state->slots[kept++] = state->slots[i];
    state->slot_count = kept;
}

/* A store through a pointer that is not followed is taken to leave the saved registers alone. */
static void store(dwki_state *state, const dwki_effect *effect)
{
    dwki_value address = add_number(read_register(state, effect->source), effect->number);
    dwki_value value = read_register(state, effect->second);
    if (address.kind == DWKI_STACK)
        overwrite_slots(state, address.number, (int64_t)address.number + effect->size);
    if (value.kind == DWKI_UNKNOWN)
        state->hidden |= dwki_register_bit(effect->second);
    else if (value.kind == DWKI_CALLERS && address.kind == DWKI_STACK)
        dwki_state_add_slot(state, address.number, (unsigned)value.number);
    else if (value.kind == DWKI_CALLERS)
        state->hidden |= dwki_register_bit((unsigned)value.number);
}

static dwki_value load(const dwki_state *state, const dwki_machine *machine,
                       const dwki_effect *effect)
{
    dwki_value address = add_number(read_register(state, effect->source), effect->number);
    const dwki_slot *slot = address.kind == DWKI_STACK ? find_slot(state, address.number) : NULL;
    if (slot)
        return make(DWKI_CALLERS, slot->reg);
    bool somewhere_on_stack =
        address.kind != DWKI_STACK && effect->source == machine->stack_pointer;
    bool may_be_saved = address.kind == DWKI_UNKNOWN || somewhere_on_stack ||
                        (state->hidden & dwki_register_bit(effect->target));
    return may_be_saved ? unknown : other;
}

static dwki_value evaluate(const dwki_state *state, const dwki_machine *machine,
                           const dwki_effect *effect)
{
    dwki_value source = read_register(state, effect->source);
    uint64_t bits = (uint64_t)(int64_t)source.number;
    switch (effect->kind) {
    case DWKI_COPY:
        if (effect->source == DWKI_UNTRACKED && (state->hidden & dwki_register_bit(effect->target)))
            return unknown;
        return add_number(source, effect->number);
    case DWKI_ADD:
    case DWKI_SUBTRACT:
        return combine(source, read_register(state, effect->second), effect->kind == DWKI_SUBTRACT);
    case DWKI_SHIFT: bits <<= effect->number; break;
    case DWKI_INSERT:
        bits = (bits & ~((uint64_t)0xffff << effect->size)) | (uint64_t)effect->number
                                                                  << effect->size;
        break;
    case DWKI_LOAD: return load(state, machine, effect);
    default: return unknown;
    }
    bool fits = (int64_t)bits == (int32_t)bits;
    return source.kind == DWKI_CONSTANT && fits ? make(DWKI_CONSTANT, (int64_t)bits) : other;
}

static void apply(dwki_state *state, const dwki_machine *machine, const dwki_effect *effect)
{
    if (effect->kind == DWKI_STORE) {
        store(state, effect);
        return;
    }
    if (effect->target >= DWKI_MAX_REGISTERS)
        return;
    dwki_value value = evaluate(state, machine, effect);
    bool replaces = effect->kind == DWKI_LOAD ||
                    (effect->kind == DWKI_COPY && effect->source != effect->target);
    if (effect->target == machine->stack_pointer && replaces) {
        state->stack_replaced = value.kind != DWKI_STACK;
        if (state->stack_replaced)
            value = unknown;
    }
    state->registers[effect->target] = value;
}

static void call(dwki_state *state, const dwki_convention *convention)
{
    const dwki_machine *machine = convention->machine;
    /* A compiler may know that the callee spares a register, so one that held something of
     * interest becomes unknown. */
    for (unsigned reg = 0; reg < machine->register_count; reg++)
        if (reg != machine->stack_pointer && !(convention->preserved & dwki_register_bit(reg)))
            state->registers[reg] = is_computed(state->registers[reg]) ? other : unknown;
    state->registers[machine->return_address] = other;
    dwki_value top = state->registers[machine->stack_pointer];
    if (top.kind == DWKI_STACK)
        overwrite_slots(state, INT64_MIN, top.number);
}

void dwki_state_execute(dwki_state *state, const dwki_convention *convention,
                        const dwki_instruction *insn)
{
    for (unsigned i = 0; i < insn->effect_count; i++)
        apply(state, convention->machine, &insn->effects[i]);
    for (uint64_t bits = insn->overwritten; bits != 0; bits &= bits - 1)
        state->registers[__builtin_ctzll(bits)] = other;
    if (insn->flow == DWKI_CALL)
        call(state, convention);
    else if (insn->flow == DWKI_HELPER_CALL)
        *state = (dwki_state){.hidden = UINT64_MAX};
}

/* The registers of the slots that `state` has and `lacking` has not. */
static uint64_t unshared_slots(const dwki_state *state, const dwki_state *lacking)
{
    uint64_t registers = 0;
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (!dwki_state_holds(lacking, slot->offset, slot->reg))
            registers |= dwki_register_bit(slot->reg);
    return registers;
}

bool dwki_state_merge(dwki_state *state, const dwki_state *incoming)
{
    bool changed = false;
    for (unsigned reg = 0; reg < DWKI_SCRATCH; reg++) {
        dwki_value *value = &state->registers[reg], new_value = incoming->registers[reg];
        if (dwki_value_is(*value, new_value.kind, new_value.number))
            continue;
        new_value = is_computed(*value) && is_computed(new_value) ? other : unknown;
        changed |= new_value.kind != value->kind;
        *value = new_value;
    }

    uint64_t hidden = state->hidden | incoming->hidden | unshared_slots(state, incoming) |
                      unshared_slots(incoming, state);
    uint8_t kept = 0;
    for (uint8_t i = 0; i < state->slot_count; i++)
        if (dwki_state_holds(incoming, state->slots[i].offset, state->slots[i].reg))
            state->slots[kept++] = state->slots[i];
    changed |= kept != state->slot_count || hidden != state->hidden ||
               (incoming->stack_replaced && !state->stack_replaced);
    state->slot_count = kept;
    state->hidden = hidden;
    state->stack_replaced |= incoming->stack_replaced;
    return changed;
}
