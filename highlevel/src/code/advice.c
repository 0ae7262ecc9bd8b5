/* From states to rules: what a table should say. */
#include "code/rules.h"

static const dwki_code_formula none = {.base = DWKI_UNTRACKED};

/* A formula for an address from the first of `bases` that gives one. */
static dwki_code_formula from_any(const dwki_state *state, const dwki_machine *machine,
                                  const uint8_t *bases, size_t count, dwki_value address)
{
    dwki_code_formula formula = none;
    for (size_t i = 0; i < count && formula.base == DWKI_UNTRACKED; i++)
        formula = dwki_formula_from(state, machine, bases[i], address);
    return formula;
}

static dwki_code_formula from_any_register(const dwki_state *state, const dwki_machine *machine,
                                           dwki_value address)
{
    dwki_code_formula formula = none;
    /* A callee-saved register lasts across calls, so those come first. */
    for (unsigned i = 0; i < 2u * machine->first_float && formula.base == DWKI_UNTRACKED; i++) {
        unsigned reg = i % machine->first_float;
        if (reg != i || dwk_register_is_callee_saved(machine->arch, reg))
            formula = dwki_formula_from(state, machine, reg, address);
    }
    return formula;
}

static bool is_live(const dwki_state *state, const dwki_machine *machine, const dwki_slot *slot,
                    unsigned reg)
{
    return slot->reg == reg &&
           !dwki_state_is_below_stack(state, machine, slot->address, machine->red_zone);
}

static dwki_code_formula from_anchor(const dwki_state *state, const dwki_machine *machine,
                                     unsigned liked_base)
{
    const uint8_t bases[] = {(uint8_t)liked_base, machine->frame_pointer, machine->stack_pointer};
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        if (!is_live(state, machine, slot, DWKI_THE_CFA) || slot->number == INT32_MIN)
            continue;
        dwki_code_formula cfa = from_any(state, machine, bases, DWKI_COUNT(bases), slot->address);
        if (cfa.base == DWKI_UNTRACKED)
            cfa = from_any_register(state, machine, slot->address);
        if (cfa.base != DWKI_UNTRACKED) {
            cfa.loads = true;
            cfa.addend = -slot->number;
            return cfa;
        }
    }
    return none;
}

dwki_code_formula dwki_state_find_cfa(const dwki_state *state, const dwki_machine *machine,
                                      dwki_code_formula like)
{
    dwki_value target = dwki_value_of(DWKI_STACK, 0);
    const uint8_t bases[] = {like.base, machine->stack_pointer, machine->frame_pointer};
    dwki_code_formula direct = from_any(state, machine, bases, DWKI_COUNT(bases), target);
    if (direct.base != DWKI_UNTRACKED && !like.loads)
        return direct;
    dwki_code_formula loaded = from_anchor(state, machine, like.loads ? like.base : DWKI_UNTRACKED);
    if (direct.base == DWKI_UNTRACKED)
        direct = from_any_register(state, machine, target);
    if (loaded.base == DWKI_UNTRACKED)
        return direct;
    /* An anchor that has been popped is still in the red zone, but its register is the better. */
    bool is_popped = dwki_state_is_below_stack(state, machine, dwki_formula_sum(state, loaded), 0);
    return is_popped && direct.base != DWKI_UNTRACKED ? direct : loaded;
}

dwki_saved_place dwki_state_find_place(const dwki_state *state, const dwki_machine *machine,
                                       unsigned reg)
{
    const uint8_t bases[] = {DWKI_THE_CFA, machine->frame_pointer, machine->stack_pointer};
    bool is_unchanged = dwki_value_is(state->registers[reg], DWKI_CALLERS, reg);
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        if (!is_live(state, machine, slot, reg))
            continue;
        dwki_code_formula at = from_any(state, machine, bases, DWKI_COUNT(bases), slot->address);
        if (at.base == DWKI_UNTRACKED && !is_unchanged)
            at = from_any_register(state, machine, slot->address);
        if (at.base != DWKI_UNTRACKED)
            return (dwki_saved_place){DWKI_IN_SLOT, at};
    }
    if (is_unchanged)
        return (dwki_saved_place){.kind = DWKI_NO_RULE};
    for (unsigned holder = 0; holder < machine->register_count; holder++)
        if (dwki_value_is(state->registers[holder], DWKI_CALLERS, reg))
            return (dwki_saved_place){DWKI_IN_REGISTER, dwki_formula_at(holder, 0)};
    return (dwki_saved_place){.kind = DWKI_ELSEWHERE};
}
