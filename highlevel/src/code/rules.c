#include "code/rules.h"

#include <dwki/mem.h>

static dwki_saved_place place_of(const dwki_machine *machine, const dwk_cfi_rule *rule)
{
    if (rule->kind == DWK_RULE_SAME_VALUE)
        return (dwki_saved_place){DWKI_NO_RULE, 0};
    if (rule->kind == DWK_RULE_OFFSET && rule->offset == (int32_t)rule->offset)
        return (dwki_saved_place){DWKI_IN_SLOT, (int32_t)rule->offset};
    if (rule->kind == DWK_RULE_REGISTER &&
        dwki_column_register(machine, rule->source) != DWKI_UNTRACKED)
        return (dwki_saved_place){DWKI_IN_REGISTER, dwki_column_register(machine, rule->source)};
    return (dwki_saved_place){DWKI_ELSEWHERE, 0};
}

void dwki_rules_from_row(dwki_code_rules *rules, const dwki_machine *machine, const dwk_cie *cie,
                         const dwk_cfi_row *row)
{
    *rules = (dwki_code_rules){
        .cfa = {DWKI_UNTRACKED, 0}, .begin = row->range.begin, .cfa_begin = row->range.begin};
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, cie->return_column);
    bool outermost = return_rule && return_rule->kind == DWK_RULE_UNDEFINED;
    if (row->cfa.kind == DWK_CFA_IS_REGISTER && row->cfa.reg < machine->first_float &&
        row->cfa.offset > INT32_MIN && row->cfa.offset <= INT32_MAX && !outermost)
        rules->cfa = (dwki_cfa){row->cfa.reg, (int32_t)row->cfa.offset};
    for (const dwk_cfi_rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        unsigned reg = dwki_column_register(machine, rule->reg);
        if (reg != DWKI_UNTRACKED)
            rules->places[reg] = place_of(machine, rule);
    }
    if (cie->return_column != machine->return_address)
        rules->places[machine->return_address] = (dwki_saved_place){DWKI_ELSEWHERE, 0};
}

bool dwki_rules_equal(const dwki_code_rules *left, const dwki_code_rules *right)
{
    return dwki_same_cfa(left->cfa, right->cfa) &&
           memcmp(left->places, right->places, sizeof left->places) == 0;
}

void dwki_state_from_rules(dwki_state *state, const dwki_convention *convention,
                           const dwki_code_rules *rules)
{
    const dwki_machine *machine = convention->machine;
    *state = (dwki_state){0};
    for (unsigned reg = 0; reg < machine->register_count; reg++) {
        if (!(convention->preserved & dwki_register_bit(reg)))
            state->registers[reg].kind = reg == machine->stack_pointer ? DWKI_UNKNOWN : DWKI_OTHER;
        else if (rules->places[reg].kind == DWKI_NO_RULE)
            state->registers[reg] = (dwki_value){DWKI_CALLERS, (int32_t)reg};
    }
    for (unsigned reg = 0; reg < machine->register_count; reg++) {
        dwki_saved_place place = rules->places[reg];
        if (!(convention->preserved & dwki_register_bit(reg)))
            continue;
        if (place.kind == DWKI_IN_SLOT)
            dwki_state_add_slot(state, place.number, reg);
        else if (place.kind == DWKI_IN_REGISTER)
            state->registers[place.number] = (dwki_value){DWKI_CALLERS, (int32_t)reg};
        else if (place.kind == DWKI_ELSEWHERE)
            state->hidden |= dwki_register_bit(reg);
    }
    if (rules->cfa.reg != DWKI_UNTRACKED)
        state->registers[rules->cfa.reg] = (dwki_value){DWKI_STACK, -rules->cfa.offset};
}

dwki_trust dwki_state_trust(dwki_state *state, const dwki_machine *machine,
                            const dwki_code_rules *rules, uint64_t address)
{
    if (rules->cfa.reg == DWKI_UNTRACKED) {
        state->hidden = UINT64_MAX;
        return DWKI_TRUSTED;
    }
    dwki_value *value = &state->registers[rules->cfa.reg];
    bool fresh = rules->cfa_begin == address;
    /* Once track of the stack pointer is lost, a rule that starts here may know what a computed
     * value is. An older rule cannot. */
    bool lost = state->registers[machine->stack_pointer].kind != DWKI_STACK;
    if (value->kind != DWKI_UNKNOWN && !(value->kind == DWKI_OTHER && fresh && lost))
        return DWKI_COMPARABLE;
    *value = (dwki_value){DWKI_STACK, -rules->cfa.offset};
    if (rules->cfa.reg != machine->stack_pointer || !state->stack_replaced)
        return DWKI_TRUSTED;
    state->stack_replaced = false;
    return fresh ? DWKI_TRUSTED : DWKI_STACK_SWITCH;
}

bool dwki_cfa_agrees(const dwki_state *state, const dwki_machine *machine, dwki_cfa cfa,
                     dwki_mismatch *mismatch)
{
    if (dwki_value_is(state->registers[cfa.reg], DWKI_STACK, -(int64_t)cfa.offset))
        return true;
    *mismatch =
        (dwki_mismatch){.reg = DWKI_THE_CFA, .said_cfa = cfa, .actual_cfa = {DWKI_UNTRACKED, 0}};
    const uint32_t candidates[] = {cfa.reg, machine->stack_pointer, machine->frame_pointer};
    for (size_t i = 0; i < DWKI_COUNT(candidates); i++) {
        dwki_value value = state->registers[candidates[i]];
        if (value.kind == DWKI_STACK && value.number != INT32_MIN) {
            mismatch->actual_cfa = (dwki_cfa){candidates[i], -value.number};
            break;
        }
    }
    return false;
}

static bool is_released(const dwki_state *state, const dwki_machine *machine, int64_t offset)
{
    dwki_value top = state->registers[machine->stack_pointer];
    return top.kind == DWKI_STACK && offset < (int64_t)top.number - machine->red_zone;
}

static dwki_saved_place actual_place(const dwki_state *state, const dwki_machine *machine,
                                     unsigned reg)
{
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->reg == reg && !is_released(state, machine, slot->offset))
            return (dwki_saved_place){DWKI_IN_SLOT, slot->offset};
    if (dwki_value_is(state->registers[reg], DWKI_CALLERS, reg))
        return (dwki_saved_place){DWKI_IN_REGISTER, (int32_t)reg};
    for (int32_t holder = 0; holder < machine->register_count; holder++)
        if (dwki_value_is(state->registers[holder], DWKI_CALLERS, reg))
            return (dwki_saved_place){DWKI_IN_REGISTER, holder};
    return (dwki_saved_place){DWKI_ELSEWHERE, 0};
}

bool dwki_place_agrees(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                       dwki_saved_place place, dwki_mismatch *mismatch)
{
    bool released = false;
    if (place.kind == DWKI_ELSEWHERE)
        return true;
    if (place.kind == DWKI_IN_SLOT) {
        bool held = dwki_state_holds(state, place.number, reg);
        released = held && is_released(state, machine, place.number);
        if (held ? !released : (state->hidden & dwki_register_bit(reg)) != 0)
            return true;
    } else {
        dwki_value value =
            state->registers[place.kind == DWKI_NO_RULE ? (int32_t)reg : place.number];
        if (value.kind == DWKI_UNKNOWN || dwki_value_is(value, DWKI_CALLERS, reg))
            return true;
    }
    *mismatch = (dwki_mismatch){.reg = (uint8_t)reg,
                                .released = released,
                                .said = place,
                                .actual = actual_place(state, machine, reg)};
    return false;
}
