#include "code/state.h"

static const dwki_value unknown = {.kind = DWKI_UNKNOWN}, other = {.kind = DWKI_OTHER};

/* No machine's vector length is less, in the units that its rules count in. */
#define LEAST_VECTOR_LENGTH 2

void dwki_state_copy(dwki_state *to, const dwki_state *from, const dwki_machine *machine)
{
    memcpy(to, from,
           offsetof(dwki_state, registers) + machine->register_count * sizeof *to->registers);
    memcpy(to->slots, from->slots, from->slot_count * sizeof *to->slots);
}

static inline dwki_value evaluate_sum(const dwki_state *state, dwki_sum sum, bool for_address)
{
    dwki_value value = dwki_state_read(state, sum.base);
    if (sum.scale != 0)
        value = dwki_value_add(value, dwki_state_read(state, sum.index), sum.scale, for_address);
    return dwki_value_plus(value, sum.number);
}

dwki_value dwki_state_address(const dwki_state *state, dwki_sum sum)
{
    return evaluate_sum(state, sum, true);
}

void dwki_state_name(dwki_state *state, unsigned reg, uint32_t name)
{
    if (reg < DWKI_MAX_REGISTERS && state->registers[reg].kind <= DWKI_OTHER &&
        state->registers[reg].name == 0)
        state->registers[reg].name = name;
}

const dwki_slot *dwki_state_slot_at(const dwki_state *state, dwki_value address)
{
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->address.number == address.number && dwki_same_value(slot->address, address))
            return slot;
    return NULL;
}

size_t dwki_state_anchor_count(const dwki_state *state)
{
    size_t count = 0;
    for (size_t i = 0; i < state->slot_count; i++)
        count += state->slots[i].reg == DWKI_THE_CFA;
    return count;
}

static void append_slot(dwki_state *state, dwki_slot slot)
{
    if (slot.address.kind != DWKI_STACK || slot.address.scale != 0)
        state->slot_floor = DWKI_NO_FLOOR;
    else if (slot.address.number < state->slot_floor)
        state->slot_floor = slot.address.number;
    state->slots[state->slot_count++] = slot;
}

void dwki_state_add_slot(dwki_state *state, dwki_value address, dwki_value held)
{
    bool is_anchor = held.kind == DWKI_STACK;
    dwki_slot slot = {address, is_anchor ? held.number : 0,
                      is_anchor ? DWKI_THE_CFA : (uint32_t)held.number};
    if (dwki_is_address(address) && held.scale == 0 && state->slot_count < DWKI_MAX_SLOTS &&
        !dwki_state_slot_at(state, address) &&
        (!is_anchor || dwki_state_anchor_count(state) < DWKI_MAX_ANCHORS))
        append_slot(state, slot);
    else
        state->hidden |= dwki_register_bit(slot.reg);
}

bool dwki_state_is_below_stack(const dwki_state *state, const dwki_machine *machine,
                               dwki_value address, int32_t margin)
{
    dwki_value top = state->registers[machine->stack_pointer];
    if (!dwki_same_base(address, top) || (address.index | top.index) > DWKI_NAME_VECTOR_LENGTH)
        return false;
    int64_t vectors = address.scale - top.scale, bytes = (int64_t)address.number - top.number;
    return vectors <= 0 && bytes + vectors * LEAST_VECTOR_LENGTH < -margin;
}

static void overwrite_slots(dwki_state *state, const dwki_machine *machine, dwki_value address,
                            unsigned size)
{
    uint8_t kept = 0;
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        int64_t distance = (int64_t)slot->address.number - address.number;
        if (distance >= size || distance <= -machine->word_size ||
            !dwki_fixed_distance(slot->address, address))
            state->slots[kept++] = *slot;
    }
    state->slot_count = kept;
}

/* A store through a pointer that is not followed is taken to leave the slots alone. */
static void store(dwki_state *state, const dwki_convention *convention, unsigned reg, dwki_sum sum,
                  unsigned size, uint64_t where)
{
    const dwki_machine *machine = convention->machine;
    dwki_value value = size >= machine->word_size ? dwki_state_read(state, reg) : other;
    bool kept =
        value.kind == DWKI_CALLERS ||
        (value.kind == DWKI_STACK && (convention->keeps_anchors ||
                                      state->registers[machine->stack_pointer].kind != DWKI_STACK));
    if (kept) {
        dwki_state_name(state, sum.base, dwki_name(DWKI_NAME_STORE_BASE, where));
        if (sum.scale != 0)
            dwki_state_name(state, sum.index, dwki_name(DWKI_NAME_STORE_INDEX, where));
    }
    dwki_value address = evaluate_sum(state, sum, true);
    if (dwki_is_address(address))
        overwrite_slots(state, machine, address, size);
    if (kept)
        dwki_state_add_slot(state, address, value);
    else if (value.kind == DWKI_UNKNOWN && reg != DWKI_SCRATCH)
        state->hidden |= dwki_register_bit(reg) | dwki_register_bit(DWKI_THE_CFA);
}

/* Whether the caller's `reg` may be at an address where no slot is. */
static bool may_be_at(const dwki_state *state, unsigned reg, dwki_value address)
{
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->reg == reg && !dwki_same_base(slot->address, address) &&
            (slot->address.kind != DWKI_STACK || address.name != 0))
            return true;
    return state->hidden & dwki_register_bit(reg);
}

static dwki_value load(const dwki_state *state, const dwki_machine *machine, unsigned target,
                       dwki_sum sum)
{
    dwki_value address = evaluate_sum(state, sum, true);
    const dwki_slot *slot = dwki_is_address(address) ? dwki_state_slot_at(state, address) : NULL;
    if (slot)
        return slot->reg == DWKI_THE_CFA ? dwki_value_of(DWKI_STACK, slot->number)
                                         : dwki_value_of(DWKI_CALLERS, slot->reg);
    bool somewhere_on_stack =
        sum.base == machine->stack_pointer && state->registers[sum.base].kind != DWKI_STACK;
    return address.kind == DWKI_UNKNOWN || somewhere_on_stack || may_be_at(state, target, address)
               ? unknown
               : other;
}

static dwki_value insert(dwki_value value, const dwki_effect *effect, unsigned word_size)
{
    uint64_t bits = (uint64_t)(int64_t)value.number & ~((uint64_t)0xffff << effect->size);
    bits |= (uint64_t)effect->sum.number << effect->size;
    if (word_size == 4)
        bits = (uint64_t)(int64_t)(int32_t)bits;
    bool fits = value.kind == DWKI_CONSTANT && value.scale == 0 && (int64_t)bits == (int32_t)bits;
    return fits ? dwki_value_of(DWKI_CONSTANT, (int64_t)bits) : other;
}

static dwki_value evaluate(const dwki_state *state, const dwki_machine *machine,
                           const dwki_effect *effect)
{
    dwki_sum sum = effect->sum;
    dwki_value base = dwki_state_read(state, sum.base);
    switch (effect->kind) {
    case DWKI_COPY:
        if (sum.base == DWKI_UNTRACKED && may_be_at(state, effect->target, other))
            return unknown;
        return evaluate_sum(state, sum, false);
    case DWKI_NARROW: return base.kind == DWKI_CONSTANT ? evaluate_sum(state, sum, false) : other;
    case DWKI_MULTIPLY: return dwki_value_multiply(base, dwki_state_read(state, sum.index));
    case DWKI_ALIGN: return dwki_value_align(base, (unsigned)sum.number);
    case DWKI_INSERT: return insert(base, effect, machine->word_size);
    case DWKI_LOAD: return load(state, machine, effect->target, sum);
    default: return unknown;
    }
}

static bool is_on_this_stack(dwki_value value)
{
    unsigned naming = dwki_naming_of(value.name);
    return dwki_is_address(value) && naming != DWKI_NAME_STORE_BASE &&
           naming != DWKI_NAME_STORE_INDEX;
}

static void assign(dwki_state *state, const dwki_machine *machine, const dwki_effect *effect)
{
    if (effect->target >= DWKI_MAX_REGISTERS)
        return;
    dwki_value value = evaluate(state, machine, effect);
    bool replaces = effect->kind == DWKI_LOAD ||
                    (effect->kind == DWKI_COPY && effect->sum.base != effect->target &&
                     (effect->sum.scale == 0 || value.kind == DWKI_STACK));
    if (effect->target == machine->stack_pointer && replaces) {
        state->stack_replaced = !is_on_this_stack(value);
        if (state->stack_replaced)
            value = unknown;
    }
    state->registers[effect->target] = value;
}

/* The address is put aside first, since a load may replace its base. */
static void transfer_list(dwki_state *state, const dwki_convention *convention,
                          const dwki_effect *effect, uint64_t list, uint64_t where)
{
    state->registers[DWKI_SCRATCH] = dwki_state_address(state, effect->sum);
    dwki_effect one = {DWKI_LOAD, .sum = {DWKI_SCRATCH, DWKI_VECTOR_LENGTH, 0, 0}};
    for (; list != 0; list &= list - 1) {
        one.target = (uint8_t)dwki_first_register(list);
        if (effect->kind == DWKI_LOAD_LIST)
            assign(state, convention->machine, &one);
        else
            store(state, convention, one.target, one.sum,
                  effect->size ? effect->size : convention->machine->word_size, where);
        one.sum.number += effect->size;
        one.sum.scale += effect->size == 0;
    }
}

void dwki_state_apply(dwki_state *state, const dwki_convention *convention,
                      const dwki_instruction *insn, const dwki_effect *effect, uint64_t where)
{
    if (effect->kind == DWKI_STORE)
        store(state, convention, effect->stored, effect->sum, effect->size, where);
    else if (effect->kind == DWKI_LOAD_LIST || effect->kind == DWKI_STORE_LIST)
        transfer_list(state, convention, effect, insn->list, where);
    else if (effect->kind == DWKI_SIGN)
        state->signing_key = (uint8_t)effect->sum.number;
    else
        assign(state, convention->machine, effect);
}

static bool is_computed(const dwki_value *value)
{
    return (value->kind == DWKI_CONSTANT) | ((value->kind == DWKI_OTHER) & (value->name == 0));
}

uint64_t dwki_state_call(dwki_state *state, const dwki_convention *convention)
{
    const dwki_machine *machine = convention->machine;
    uint64_t lost = (((uint64_t)1 << machine->register_count) - 1) & ~convention->preserved &
                    ~dwki_register_bit(machine->stack_pointer);
    /* A compiler may know that the callee spares a register, so one that held something of
     * interest becomes unknown. */
    for (uint64_t bits = lost; bits != 0; bits &= bits - 1) {
        dwki_value *value = &state->registers[dwki_first_register(bits)];
        *value = *dwki_vague(is_computed(value));
    }
    state->registers[machine->return_address] = other;
    lost |= dwki_register_bit(machine->return_address);
    const dwki_value *top = &state->registers[machine->stack_pointer];
    if (state->slot_floor != DWKI_NO_FLOOR && top->scale == 0 && top->number <= state->slot_floor)
        return lost;
    uint8_t kept = 0;
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (!dwki_state_is_below_stack(state, machine, slot->address, 0))
            state->slots[kept++] = *slot;
    lost = kept == state->slot_count ? lost : UINT64_MAX;
    state->slot_count = kept;
    return lost;
}

/* Whether `state` has what `slot` holds, at `address`. */
static bool has_slot(const dwki_state *state, dwki_value address, const dwki_slot *slot)
{
    const dwki_slot *found = dwki_state_slot_at(state, address);
    return found && found->reg == slot->reg && found->number == slot->number;
}

/* The address that is as far from `to` as `address` is from `from`. */
static dwki_value moved(dwki_value address, dwki_value from, dwki_value to)
{
    if (!dwki_fixed_distance(address, from))
        return unknown;
    return dwki_value_plus(to, (int64_t)address.number - from.number);
}

/* Where two stack pointers differ, a slot that is as far from each is kept relative to `top`, the
 * merged one. That follows a loop that moves the stack pointer and takes an anchor along. */
static bool merge_slots(dwki_state *state, const dwki_state *incoming, unsigned stack_pointer,
                        dwki_value top)
{
    dwki_value ours = state->registers[stack_pointer], theirs = incoming->registers[stack_pointer];
    bool is_new_top = !dwki_same_value(ours, top);
    uint64_t hidden = state->hidden | incoming->hidden;
    if (!is_new_top && state->slot_floor != DWKI_NO_FLOOR &&
        state->slot_count == incoming->slot_count &&
        memcmp(state->slots, incoming->slots, state->slot_count * sizeof *state->slots) == 0) {
        bool hides_more = hidden != state->hidden;
        state->hidden = hidden;
        return hides_more;
    }
    for (size_t i = 0; i < incoming->slot_count; i++)
        if (!has_slot(state, incoming->slots[i].address, &incoming->slots[i]))
            hidden |= dwki_register_bit(incoming->slots[i].reg);

    dwki_slot followers[DWKI_MAX_SLOTS];
    size_t follower_count = 0;
    uint8_t kept = 0;
    for (size_t i = 0; i < state->slot_count; i++) {
        dwki_slot slot = state->slots[i];
        dwki_value there = moved(slot.address, ours, theirs);
        if (is_new_top && has_slot(incoming, there, &slot))
            followers[follower_count++] =
                (dwki_slot){moved(slot.address, ours, top), slot.number, slot.reg};
        bool follows_top = !is_new_top && dwki_fixed_distance(slot.address, top);
        if (has_slot(incoming, follows_top ? there : slot.address, &slot))
            state->slots[kept++] = slot;
        else
            hidden |= dwki_register_bit(slot.reg);
    }
    bool changed = kept != state->slot_count || hidden != state->hidden;
    state->slot_count = kept;
    for (size_t i = 0; i < follower_count && state->slot_count < DWKI_MAX_SLOTS; i++)
        append_slot(state, followers[i]);
    state->hidden = hidden;
    return changed;
}

bool dwki_state_merge(dwki_state *state, const dwki_state *incoming, const dwki_machine *machine,
                      uint64_t where)
{
    unsigned stack_pointer = machine->stack_pointer;
    dwki_value top = state->registers[stack_pointer];
    if (!dwki_same_value(top, incoming->registers[stack_pointer]))
        top = (dwki_value){.kind = DWKI_UNKNOWN, .name = dwki_name(DWKI_NAME_MERGED, where)};
    bool changed = merge_slots(state, incoming, stack_pointer, top);

    for (unsigned reg = 0; reg < machine->register_count; reg++) {
        dwki_value *ours = &state->registers[reg];
        const dwki_value *theirs = &incoming->registers[reg];
        if (memcmp(ours, theirs, sizeof *ours) == 0)
            continue;
        const dwki_value *merged =
            reg == stack_pointer ? &top : dwki_vague(is_computed(ours) && is_computed(theirs));
        changed |= memcmp(merged, ours, sizeof *ours) != 0;
        *ours = *merged;
    }
    if (state->signing_key != incoming->signing_key && state->signing_key != DWKI_KEYS_DIFFER) {
        state->signing_key = DWKI_KEYS_DIFFER;
        changed = true;
    }
    changed |= incoming->stack_replaced && !state->stack_replaced;
    state->stack_replaced |= incoming->stack_replaced;
    return changed;
}
