/* What is known of the registers and the stack at one instruction. */
#ifndef DWKI_CODE_STATE_H
#define DWKI_CODE_STATE_H

#include "code/machine.h"

typedef enum dwki_value_kind {
    DWKI_UNKNOWN,  /* could be anything, so it contradicts no rule */
    DWKI_OTHER,    /* computed by the function: neither of the last two below */
    DWKI_CONSTANT, /* `number` */
    DWKI_STACK,    /* CFA + `number` */
    DWKI_CALLERS,  /* what register `number` held in the caller */
} dwki_value_kind;

typedef struct dwki_value {
    uint32_t kind;
    int32_t number;
} dwki_value;

/* The 8 bytes at CFA + `offset` hold what `reg` held in the caller. */
typedef struct dwki_slot {
    int32_t offset;
    uint8_t reg;
} dwki_slot;

typedef struct dwki_state {
    dwki_value registers[DWKI_MAX_REGISTERS];
    dwki_slot slots[32];
    uint64_t hidden; /* registers whose caller's value may also be where no slot says */
    uint8_t slot_count;
    bool stack_replaced; /* the stack pointer was loaded with something that is not followed */
} dwki_state;

/* A target, and the registers that a function must keep for its caller. */
typedef struct dwki_convention {
    const dwki_machine *machine;
    uint64_t preserved; /* the return address is one of them */
} dwki_convention;

static inline bool dwki_value_is(dwki_value value, dwki_value_kind kind, int64_t number)
{
    return value.kind == kind && value.number == number;
}

/* Whether the slot at CFA + `offset` holds the caller's `reg`. */
bool dwki_state_holds(const dwki_state *state, int64_t offset, unsigned reg);

void dwki_state_add_slot(dwki_state *state, int64_t offset, unsigned reg);

/* Applies an instruction, and if it is a call, all that the callee may do. */
void dwki_state_execute(dwki_state *state, const dwki_convention *convention,
                        const dwki_instruction *insn);

/* Keeps what `state` and `incoming` agree on. True if `state` changed. */
bool dwki_state_merge(dwki_state *state, const dwki_state *incoming);

#endif
