/* From rows to rules, and from rules to states. */
#include "code/rules.h"

static const dwki_saved_place elsewhere = {.kind = DWKI_ELSEWHERE};

static dwki_saved_place place_of(dwki_formula_source *source, const dwk_cfi_rule *rule)
{
    dwki_saved_place place = {DWKI_IN_SLOT, {.base = DWKI_UNTRACKED}};
    if (rule->kind == DWK_RULE_SAME_VALUE)
        return (dwki_saved_place){.kind = DWKI_NO_RULE};
    if (rule->kind == DWK_RULE_OFFSET && rule->offset == (int32_t)rule->offset)
        place.formula = dwki_formula_at(DWKI_THE_CFA, (int32_t)rule->offset);
    else if (rule->kind == DWK_RULE_EXPRESSION)
        place.formula = dwki_formula_of_expression(source, rule->expression, true);
    else if (rule->kind == DWK_RULE_REGISTER)
        place = (dwki_saved_place){
            DWKI_IN_REGISTER,
            dwki_formula_at(dwki_column_register(source->machine, rule->source), 0)};
    return place.formula.base == DWKI_UNTRACKED ? elsewhere : place;
}

static dwki_code_formula cfa_of(dwki_formula_source *source, const dwk_cfa_rule *rule)
{
    dwki_code_formula none = {.base = DWKI_UNTRACKED};
    if (rule->kind == DWK_CFA_IS_REGISTER && rule->reg < source->machine->first_float &&
        rule->offset > INT32_MIN && rule->offset <= INT32_MAX)
        return dwki_formula_at(rule->reg, (int32_t)rule->offset);
    if (rule->kind != DWK_CFA_IS_EXPRESSION)
        return none;
    /* A stack pointer that has been rounded, or moved by a variable, is not followed back. */
    dwki_code_formula cfa = dwki_formula_of_expression(source, rule->expression, false);
    bool by_variable = !cfa.loads && cfa.scale != 0 && cfa.index != DWKI_VECTOR_LENGTH;
    return cfa.aligned_bits != 0 || by_variable ? none : cfa;
}

/* A rule for a register that is followed as two, which are then in order in memory. */
static void place_pair(dwki_code_rules *rules, dwki_formula_source *source,
                       const dwk_cfi_rule *rule)
{
    const dwki_machine *machine = source->machine;
    uint64_t low = machine->first_float + 2 * ((uint64_t)rule->reg - machine->first_pair_column);
    if (machine->first_pair_column == 0 || rule->reg < machine->first_pair_column ||
        low >= machine->register_count)
        return;
    dwki_saved_place place = place_of(source, rule);
    bool is_plain_slot = rule->kind == DWK_RULE_OFFSET && place.formula.offset < 0;
    rules->places[low] = rules->places[low + 1] =
        is_plain_slot || place.kind == DWKI_NO_RULE ? place : elsewhere;
    if (is_plain_slot)
        rules->places[low + 1].formula.offset += machine->word_size;
}

bool dwki_rules_from_row(dwki_code_rules *rules, const dwki_machine *machine,
                         const dwk_unwind_entry *entry, const dwk_cfi_row *row, uint64_t pc)
{
    dwk_encoding encoding = {.address_size = machine->word_size,
                             .big_endian = entry->section->big_endian};
    dwki_formula_source source = {machine, encoding, pc, false};
    memset(rules, 0,
           offsetof(dwki_code_rules, places) + machine->register_count * sizeof *rules->places);
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, entry->return_column);
    rules->is_outermost = return_rule && return_rule->kind == DWK_RULE_UNDEFINED;
    rules->cfa =
        rules->is_outermost ? dwki_formula_at(DWKI_UNTRACKED, 0) : cfa_of(&source, &row->cfa);
    if (!dwki_formula_is_plain(rules->cfa))
        rules->expressions |= dwki_register_bit(DWKI_THE_CFA);
    for (const dwk_cfi_rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        unsigned reg = dwki_column_register(machine, rule->reg);
        if (reg == DWKI_UNTRACKED) {
            place_pair(rules, &source, rule);
            continue;
        }
        dwki_saved_place place = rules->places[reg] = place_of(&source, rule);
        if (place.kind == DWKI_IN_SLOT &&
            (place.formula.base != DWKI_THE_CFA || !dwki_formula_is_plain(place.formula)))
            rules->expressions |= dwki_register_bit(reg);
    }
    if (entry->return_column != machine->return_address) {
        rules->places[machine->return_address] = elsewhere;
        rules->expressions &= ~dwki_register_bit(machine->return_address);
    }
    rules->begin = rules->cfa_begin = source.reads_pc ? pc : row->range.begin;
    return source.reads_pc;
}

void dwki_rules_on_entry(dwki_code_rules *rules, const dwki_machine *machine)
{
    *rules = (dwki_code_rules){.cfa = dwki_entry_cfa(machine)};
    int32_t pushed_at = dwk_arch_abi(machine->arch)->return_address_offset;
    if (pushed_at != 0)
        rules->places[machine->return_address] =
            (dwki_saved_place){DWKI_IN_SLOT, dwki_formula_at(DWKI_THE_CFA, pushed_at)};
}

bool dwki_rules_equal(const dwki_code_rules *left, const dwki_code_rules *right,
                      const dwki_machine *machine)
{
    return dwki_same_formula(left->cfa, right->cfa) &&
           memcmp(left->places, right->places, machine->register_count * sizeof *left->places) == 0;
}

/* Makes the state say that `held` is in memory at the formula, or for an anchor at its sum. */
static void believe_slot(dwki_state *state, dwki_code_formula formula, dwki_value held,
                         uint64_t address)
{
    if (formula.base != DWKI_THE_CFA)
        dwki_state_name(state, formula.base, dwki_name(DWKI_NAME_TRUSTED + formula.base, address));
    if (formula.scale != 0 && formula.index != DWKI_VECTOR_LENGTH)
        dwki_state_name(state, formula.index,
                        dwki_name(DWKI_NAME_TRUSTED + formula.index, address));
    dwki_state_add_slot(state,
                        held.kind == DWKI_STACK ? dwki_formula_sum(state, formula)
                                                : dwki_formula_value(state, formula),
                        held);
}

static void believe_cfa(dwki_state *state, dwki_code_formula cfa, uint64_t address)
{
    if (cfa.loads)
        believe_slot(state, cfa, dwki_value_of(DWKI_STACK, -cfa.addend), address);
    else
        state->registers[cfa.base] =
            dwki_value_add(dwki_value_of(DWKI_STACK, -cfa.offset),
                           dwki_state_read(state, DWKI_VECTOR_LENGTH), -cfa.scale, false);
}

void dwki_state_from_rules(dwki_state *state, const dwki_convention *convention,
                           const dwki_code_rules *rules, uint64_t address)
{
    const dwki_machine *machine = convention->machine;
    *state = (dwki_state){.slot_floor = convention->takes_no_shortcuts ? DWKI_NO_FLOOR : 0};
    for (unsigned reg = 0; reg < machine->register_count; reg++) {
        if (!((convention->preserved | convention->volunteered) & dwki_register_bit(reg)))
            state->registers[reg].kind = reg == machine->stack_pointer ? DWKI_UNKNOWN : DWKI_OTHER;
        else if (rules->places[reg].kind == DWKI_NO_RULE)
            state->registers[reg] = dwki_value_of(DWKI_CALLERS, reg);
    }
    if (!dwki_same_formula(rules->cfa, dwki_entry_cfa(machine)))
        state->hidden = dwki_register_bit(DWKI_THE_CFA);
    for (uint64_t bits = convention->preserved; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (rules->places[reg].kind == DWKI_IN_REGISTER)
            state->registers[rules->places[reg].formula.base] = dwki_value_of(DWKI_CALLERS, reg);
        else if (rules->places[reg].kind == DWKI_ELSEWHERE)
            state->hidden |= dwki_register_bit(reg);
    }
    if (rules->cfa.base != DWKI_UNTRACKED)
        believe_cfa(state, rules->cfa, address);
    for (uint64_t bits = convention->preserved; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (rules->places[reg].kind == DWKI_IN_SLOT)
            believe_slot(state, rules->places[reg].formula, dwki_value_of(DWKI_CALLERS, reg),
                         address);
    }
}

/* Whether an address is surely not a slot's, since they count from the same place and name. */
static bool is_apart(dwki_value slot, dwki_value address)
{
    return dwki_same_base(slot, address) &&
           (slot.index == address.index || (slot.index | address.index) == DWKI_NAME_VECTOR_LENGTH);
}

/* A loop that moves the stack pointer leaves anchors behind, at unknown distances from it. An
 * address just beside the one that it takes along is taken for a miss, and not for one of those. */
static bool is_beside_anchor(const dwki_state *state, dwki_value address)
{
    enum {
        NEAR = 32
    };
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        int64_t distance = (int64_t)slot->address.number - address.number;
        if (slot->reg == DWKI_THE_CFA && dwki_fixed_distance(slot->address, address) &&
            distance >= -NEAR && distance <= NEAR)
            return true;
    }
    return false;
}

/* Whether the state can tell if `reg`, or an anchor for the CFA, is at `address`. A rule that is
 * `fresh` may know what a computed value is. An older one cannot: its register was overwritten. */
static bool can_tell(const dwki_state *state, unsigned reg, dwki_value address, bool fresh)
{
    if (!dwki_is_address(address))
        return address.kind != DWKI_UNKNOWN && !fresh;
    const dwki_slot *there = dwki_state_slot_at(state, address);
    if (there && (there->reg == reg || reg == DWKI_THE_CFA))
        return true;
    if (reg == DWKI_THE_CFA && is_beside_anchor(state, address))
        return true;
    bool has_slot = false;
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        if (slot->reg == reg && !is_apart(slot->address, address))
            return false;
        has_slot |= slot->reg == reg;
    }
    if (reg == DWKI_THE_CFA && has_slot)
        return dwki_state_anchor_count(state) < DWKI_MAX_ANCHORS;
    return !(state->hidden & dwki_register_bit(reg));
}

static void trust_places(dwki_state *state, const dwki_code_rules *rules,
                         const dwki_code_rules *earlier, uint64_t address)
{
    uint64_t bits = rules->expressions & ~dwki_register_bit(DWKI_THE_CFA);
    for (; bits != 0 && earlier != rules; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        dwki_saved_place place = rules->places[reg];
        dwki_value slot = dwki_formula_value(state, place.formula);
        if ((!earlier || !dwki_same_place(earlier->places[reg], place)) &&
            slot.kind != DWKI_STACK && !can_tell(state, reg, slot, true))
            believe_slot(state, place.formula, dwki_value_of(DWKI_CALLERS, reg), address);
    }
}

static dwki_trust trust_cfa(dwki_state *state, const dwki_machine *machine,
                            const dwki_code_rules *rules, const dwki_code_rules *earlier,
                            uint64_t address)
{
    dwki_code_formula cfa = rules->cfa;
    if (cfa.loads) {
        bool fresh = !earlier || !dwki_same_formula(earlier->cfa, cfa);
        if (can_tell(state, DWKI_THE_CFA, dwki_formula_sum(state, cfa), fresh))
            return DWKI_COMPARABLE;
        believe_cfa(state, cfa, address);
        return DWKI_TRUSTED;
    }
    /* Once track of the stack pointer is lost, a rule that starts here may know what a computed
     * value is. An older rule cannot. */
    bool fresh = rules->cfa_begin == address;
    bool lost = state->registers[machine->stack_pointer].kind != DWKI_STACK;
    unsigned kind = state->registers[cfa.base].kind;
    if (kind != DWKI_UNKNOWN && !(kind == DWKI_OTHER && fresh && lost))
        return DWKI_COMPARABLE;
    believe_cfa(state, cfa, address);
    if (cfa.base != machine->stack_pointer || !state->stack_replaced)
        return DWKI_TRUSTED;
    state->stack_replaced = false;
    return fresh ? DWKI_TRUSTED : DWKI_STACK_SWITCH;
}

dwki_trust dwki_state_trust(dwki_state *state, const dwki_machine *machine,
                            const dwki_code_rules *rules, const dwki_code_rules *earlier,
                            uint64_t address)
{
    if (rules->cfa.base == DWKI_UNTRACKED) {
        state->hidden = UINT64_MAX;
        return DWKI_TRUSTED;
    }
    dwki_trust trust = trust_cfa(state, machine, rules, earlier, address);
    trust_places(state, rules, earlier, address);
    return trust;
}

uint64_t dwki_prove_plain_rules(const dwki_state *state, const dwki_convention *convention,
                                const dwki_code_rules *rules)
{
    const dwki_machine *machine = convention->machine;
    dwki_value top = state->registers[machine->stack_pointer];
    if (!dwki_rules_teach_nothing(state, rules) || top.scale != 0 ||
        !dwki_value_is(state->registers[rules->cfa.base], DWKI_STACK, -(int64_t)rules->cfa.offset))
        return 0;
    int64_t lowest = top.kind == DWKI_STACK ? (int64_t)top.number - machine->red_zone : INT64_MIN;
    uint64_t left = convention->preserved;
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        const dwki_saved_place *place = &rules->places[slot->reg];
        uint64_t bit = (uint64_t)1 << slot->reg;
        if ((left & bit) && place->kind == DWKI_IN_SLOT && place->formula.offset >= lowest &&
            dwki_value_is(slot->address, DWKI_STACK, place->formula.offset))
            left ^= bit;
    }
    for (uint64_t bits = left; bits != 0; bits &= bits - 1) {
        unsigned reg = dwki_first_register(bits);
        if (rules->places[reg].kind != DWKI_NO_RULE ||
            !dwki_value_is(state->registers[reg], DWKI_CALLERS, reg))
            return 0;
    }
    return left | dwki_register_bit(machine->stack_pointer) | dwki_register_bit(rules->cfa.base);
}

bool dwki_cfa_is_proven(const dwki_state *state, dwki_code_formula cfa)
{
    return dwki_value_is(dwki_formula_value(state, cfa), DWKI_STACK, 0);
}

/* Code that is built for one vector length moves the stack by constants, while its rules may still
 * count in vectors. Whether two stack addresses are the same for some length. */
static bool is_same_for_a_length(dwki_value said, dwki_value actual)
{
    int64_t bytes = (int64_t)actual.number - said.number, vectors = said.scale - actual.scale;
    if (said.kind != DWKI_STACK || said.index != DWKI_NAME_VECTOR_LENGTH ||
        !is_apart(actual, said) || vectors == 0)
        return false;
    int64_t length = bytes / vectors;
    return bytes % vectors == 0 && length > 1 && (length & (length - 1)) == 0;
}

bool dwki_cfa_is_contradicted(const dwki_state *state, dwki_code_formula cfa)
{
    return !dwki_cfa_is_proven(state, cfa) &&
           !(state->registers[cfa.base].scale == 0 &&
             is_same_for_a_length(dwki_formula_value(state, cfa), dwki_value_of(DWKI_STACK, 0)));
}

static bool is_released(const dwki_state *state, const dwki_machine *machine, dwki_value address)
{
    return dwki_state_is_below_stack(state, machine, address, machine->red_zone);
}

static dwki_value held_in_register(const dwki_state *state, unsigned reg, dwki_saved_place place)
{
    return state->registers[place.kind == DWKI_NO_RULE ? reg : place.formula.base];
}

bool dwki_place_is_proven(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                          dwki_saved_place place)
{
    if (place.kind != DWKI_IN_SLOT)
        return place.kind != DWKI_ELSEWHERE &&
               dwki_value_is(held_in_register(state, reg, place), DWKI_CALLERS, reg);
    dwki_value address = dwki_formula_value(state, place.formula);
    const dwki_slot *slot = dwki_state_slot_at(state, address);
    return slot && slot->reg == reg && !is_released(state, machine, address);
}

bool dwki_place_is_contradicted(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                                dwki_saved_place place, bool *released)
{
    *released = false;
    if (place.kind == DWKI_ELSEWHERE || dwki_place_is_proven(state, machine, reg, place))
        return false;
    if (place.kind != DWKI_IN_SLOT)
        return held_in_register(state, reg, place).kind != DWKI_UNKNOWN;
    dwki_value address = dwki_formula_value(state, place.formula);
    for (const dwki_slot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        if (slot->reg == reg && is_same_for_a_length(address, slot->address))
            return false;
        *released |= slot->reg == reg && dwki_same_value(slot->address, address);
    }
    return can_tell(state, reg, address, false);
}
