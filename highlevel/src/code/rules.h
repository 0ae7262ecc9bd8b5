/* An unwind row in terms of the tracked registers, and how it compares with a state. */
#ifndef DWKI_CODE_RULES_H
#define DWKI_CODE_RULES_H

#include "code/state.h"

#include <dwarf/lowlevel/cfi_row.h>

typedef enum dwki_place_kind {
    DWKI_NO_RULE,     /* so it is still in its own register */
    DWKI_IN_REGISTER, /* `number` */
    DWKI_IN_SLOT,     /* at CFA + `number` */
    DWKI_ELSEWHERE,   /* undefined or given by an expression; of the code, nowhere known */
} dwki_place_kind;

/* Where the caller's value of a register is. */
typedef struct dwki_saved_place {
    uint32_t kind;
    int32_t number;
} dwki_saved_place;

/* The CFA is `reg + offset`, or else `reg` is DWKI_UNTRACKED. */
typedef struct dwki_cfa {
    uint32_t reg;
    int32_t offset;
} dwki_cfa;

typedef struct dwki_code_rules {
    dwki_cfa cfa;
    dwki_saved_place places[DWKI_MAX_REGISTERS];
    uint64_t begin;     /* where these rules start to apply */
    uint64_t cfa_begin; /* where the CFA's did */
} dwki_code_rules;

/* Stands for the CFA where a register is named. */
enum {
    DWKI_THE_CFA = DWKI_SCRATCH
};

/* A rule that the code contradicts. */
typedef struct dwki_mismatch {
    uint64_t address;
    uint8_t reg;
    bool released; /* the slot holds the value, but is no longer part of the stack */
    dwki_cfa said_cfa, actual_cfa;
    dwki_saved_place said, actual;
} dwki_mismatch;

static inline bool dwki_same_cfa(dwki_cfa left, dwki_cfa right)
{
    return left.reg == right.reg && left.offset == right.offset;
}

void dwki_rules_from_row(dwki_code_rules *rules, const dwki_machine *machine, const dwk_cie *cie,
                         const dwk_cfi_row *row);

/* Whether two rows have the same rules, wherever they start. */
bool dwki_rules_equal(const dwki_code_rules *left, const dwki_code_rules *right);

/* The state that the rules describe, for code that is reached in a way that is not followed. */
void dwki_state_from_rules(dwki_state *state, const dwki_convention *convention,
                           const dwki_code_rules *rules);

typedef enum dwki_trust {
    DWKI_COMPARABLE,   /* the state says where the CFA is */
    DWKI_TRUSTED,      /* it did not, so the rule is taken to be right */
    DWKI_STACK_SWITCH, /* the same, since the function has moved to another stack */
} dwki_trust;

/* Learns from the CFA rule at `address` what the state does not know. */
dwki_trust dwki_state_trust(dwki_state *state, const dwki_machine *machine,
                            const dwki_code_rules *rules, uint64_t address);

/* Each is false if the state contradicts the rule, and then fills in `mismatch` but its address. */
bool dwki_cfa_agrees(const dwki_state *state, const dwki_machine *machine, dwki_cfa cfa,
                     dwki_mismatch *mismatch);
bool dwki_place_agrees(const dwki_state *state, const dwki_machine *machine, unsigned reg,
                       dwki_saved_place place, dwki_mismatch *mismatch);

#endif
