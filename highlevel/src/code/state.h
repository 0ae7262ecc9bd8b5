/* What is known of the registers and the stack at one instruction. */
#ifndef DWKI_CODE_STATE_H
#define DWKI_CODE_STATE_H

#include "code/value.h"

/* Stands for the CFA where a register is named. */
enum {
    DWKI_THE_CFA = DWKI_SCRATCH
};

enum {
    DWKI_MAX_SLOTS = 44,
    DWKI_MAX_ANCHORS = 6,
    DWKI_KEYS_DIFFER = 3, /* a `signing_key` */
};

/* A word of memory that holds what a register held in the caller, or else a stack address. The
 * second kind is an anchor: it leads back to the CFA once the stack is realigned. */
typedef struct dwki_slot {
    dwki_value address;
    int32_t number; /* of an anchor, which holds CFA + `number` */
    uint32_t reg;   /* DWKI_THE_CFA for an anchor */
} dwki_slot;

#define DWKI_NO_FLOOR INT32_MIN

typedef struct dwki_state {
    uint64_t hidden; /* registers, and the CFA, that may also be kept where no slot says */
    /* No slot is below this offset from the CFA, so most accesses need no search for one. It is
     * DWKI_NO_FLOOR once a slot has had any other kind of address, and in a test of shortcuts. */
    int32_t slot_floor;
    uint8_t slot_count;
    uint8_t signing_key; /* of the return address, as in DWKI_SIGN */
    bool stack_replaced; /* the stack pointer was loaded with something that is not followed */
    dwki_value registers[DWKI_MAX_REGISTERS];
    dwki_slot slots[DWKI_MAX_SLOTS];
} dwki_state;

/* A target, and what a function on it must keep for its caller. */
typedef struct dwki_convention {
    const dwki_machine *machine;
    uint64_t preserved;      /* the return address is one of them */
    uint64_t volunteered;    /* others, which it saves by expression rules though it need not */
    bool keeps_anchors;      /* even where the stack pointer itself leads to the CFA */
    bool takes_no_shortcuts; /* as in dwki_code_program */
} dwki_convention;

/* As assignment does, but only as much as is in use. */
void dwki_state_copy(dwki_state *to, const dwki_state *from, const dwki_machine *machine);

static inline dwki_value dwki_state_read(const dwki_state *state, unsigned reg)
{
    if (reg < DWKI_MAX_REGISTERS)
        return state->registers[reg];
    if (reg == DWKI_VECTOR_LENGTH)
        return (dwki_value){.kind = DWKI_CONSTANT, .scale = 1, .index = DWKI_NAME_VECTOR_LENGTH};
    return dwki_value_of(reg == DWKI_ZERO ? DWKI_CONSTANT : DWKI_OTHER, 0);
}

/* The address that a sum gives. */
dwki_value dwki_state_address(const dwki_state *state, dwki_sum sum);

/* Gives a register's value this name, if it is one that can have a name and has none. */
void dwki_state_name(dwki_state *state, unsigned reg, uint32_t name);

/* NULL if nothing is known to be there. */
const dwki_slot *dwki_state_slot_at(const dwki_state *state, dwki_value address);

/* Records that the word at `address` holds a caller's register or a stack address. */
void dwki_state_add_slot(dwki_state *state, dwki_value address, dwki_value held);

size_t dwki_state_anchor_count(const dwki_state *state);

/* Whether an address is known to be more than `margin` bytes below the stack pointer. */
bool dwki_state_is_below_stack(const dwki_state *state, const dwki_machine *machine,
                               dwki_value address, int32_t margin);

/* Applies one of an instruction's effects. New names are made from `where`. */
void dwki_state_apply(dwki_state *state, const dwki_convention *convention,
                      const dwki_instruction *insn, const dwki_effect *effect, uint64_t where);

/* Applies all that a callee may do within the calling convention. Gives the registers that may have
 * changed, or all bits if a slot did. */
uint64_t dwki_state_call(dwki_state *state, const dwki_convention *convention);

/* Keeps what `state` and `incoming` agree on, at the block that starts at `where`. True if `state`
 * changed. */
bool dwki_state_merge(dwki_state *state, const dwki_state *incoming, const dwki_machine *machine,
                      uint64_t where);

#endif
