/* An unwind row in terms of the tracked registers, and how it compares with a state. */
#ifndef DWKI_CODE_RULES_H
#define DWKI_CODE_RULES_H

#include "code/formula.h"

#include <dwarf/highlevel/unwind_table.h>

typedef enum dwki_place_kind {
    DWKI_NO_RULE,     /* so it is still in its own register */
    DWKI_IN_REGISTER, /* the formula's base */
    DWKI_IN_SLOT,     /* at the formula */
    DWKI_ELSEWHERE,   /* undefined, or in no form that is understood; of the code, nowhere known */
} dwki_place_kind;

/* Where the caller's value of a register is. */
typedef struct dwki_saved_place {
    uint32_t kind;
    dwki_code_formula formula;
} dwki_saved_place;

typedef struct dwki_code_rules {
    dwki_code_formula cfa; /* none if it is not understood, or the frame is the outermost */
    bool is_outermost;
    uint64_t expressions; /* the registers, and the CFA, whose rules are not plain */
    uint64_t begin;       /* where these rules start to apply */
    uint64_t cfa_begin;   /* where the CFA's did */
    dwki_saved_place places[DWKI_MAX_REGISTERS];
} dwki_code_rules;

static inline bool dwki_same_place(dwki_saved_place left, dwki_saved_place right)
{
    return left.kind == right.kind && dwki_same_formula(left.formula, right.formula);
}

/* The rules at `pc`. True if they may differ elsewhere in the row. */
bool dwki_rules_from_row(dwki_code_rules *rules, const dwki_machine *machine,
                         const dwk_unwind_entry *entry, const dwk_cfi_row *row, uint64_t pc);

/* The rules on entry to a function. */
void dwki_rules_on_entry(dwki_code_rules *rules, const dwki_machine *machine);

static inline dwki_code_formula dwki_entry_cfa(const dwki_machine *machine)
{
    return dwki_formula_at(machine->stack_pointer, dwk_arch_abi(machine->arch)->initial_cfa_offset);
}

/* Whether two rows have the same rules, wherever they start. */
bool dwki_rules_equal(const dwki_code_rules *left, const dwki_code_rules *right,
                      const dwki_machine *machine);

/* The state that the rules describe, for code at `address` that is reached in a way that is not
 * followed. */
void dwki_state_from_rules(dwki_state *state, const dwki_convention *convention,
                           const dwki_code_rules *rules, uint64_t address);

typedef enum dwki_trust {
    DWKI_COMPARABLE,   /* the state says where the CFA is */
    DWKI_TRUSTED,      /* it did not, so the rule is taken to be right */
    DWKI_STACK_SWITCH, /* the same, since the function has moved to another stack */
} dwki_trust;

/* Learns from the rules at `address` what the state does not know. `earlier` are those of the
 * instruction that ran last, or NULL if there may be several. */
dwki_trust dwki_state_trust(dwki_state *state, const dwki_machine *machine,
                            const dwki_code_rules *rules, const dwki_code_rules *earlier,
                            uint64_t address);

/* Whether the rules are plain and their CFA counts from a stack address, as nearly all do. Then
 * dwki_state_trust would learn nothing, and give DWKI_COMPARABLE. */
static inline bool dwki_rules_teach_nothing(const dwki_state *state, const dwki_code_rules *rules)
{
    return rules->expressions == 0 && rules->cfa.base != DWKI_UNTRACKED &&
           state->registers[rules->cfa.base].kind == DWKI_STACK;
}

/* A quick proof of all of such rules, for the preserved registers. Gives the registers that it
 * rests on, besides the slots, or 0 if there is none. */
uint64_t dwki_prove_plain_rules(const dwki_state *state, const dwki_convention *convention,
                                const dwki_code_rules *rules);

/* Whether the state proves a rule. */
bool dwki_cfa_is_proven(const dwki_state *state, dwki_code_formula cfa);
bool dwki_place_is_proven(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                          dwki_saved_place place);

/* Whether a state that has learnt from a rule contradicts it. That of the CFA must be comparable.
 * `*released` is set if the slot holds the value, but is no longer part of the stack. */
bool dwki_cfa_is_contradicted(const dwki_state *state, dwki_code_formula cfa);
bool dwki_place_is_contradicted(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                                dwki_saved_place place, bool *released);

/* The best rule that the state proves, if any. The CFA's is of the same sort as `like`, if it can
 * be. */
dwki_code_formula dwki_state_find_cfa(const dwki_state *state, const dwki_machine *machine,
                                      dwki_code_formula like);
dwki_saved_place dwki_state_find_place(const dwki_state *state, const dwki_machine *machine,
                                       unsigned reg);

#endif
