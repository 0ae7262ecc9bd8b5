/* One step of unwinding, once the rules have been found. It needs lowlevel alone and allocates
 * nothing, so the running program's backtraces use it too. */
#ifndef DWKI_QUERY_UNWIND_STEP_H
#define DWKI_QUERY_UNWIND_STEP_H

#include "query/unwind/unwind_arch.h"

#include <dwarf/highlevel/unwind.h>
#include <dwarf/lowlevel/cfi_row.h>

/* A register below 128 is kept in the slot of its number, and a few others in slots of their own.
 * ARM's d0 to d31 take the upper halves of the first slots, which no ARM register fills. */
enum {
    DWKI_VLENB_SLOT = 128,
    DWKI_ARM_PSP_SLOT,
    DWKI_REGISTER_SLOTS,
    DWKI_REGISTER_BYTES = 16,
    DWKI_ARM_D0 = 256,
    DWKI_ARM_DOUBLES = 32,
    DWKI_KEPT_REGISTERS = DWKI_REGISTER_SLOTS + DWKI_ARM_DOUBLES,
};

/* The number of each register that is kept. Those with a slot of their own come first. */
static inline uint32_t dwki_kept_register(size_t index)
{
    if (index >= DWKI_REGISTER_SLOTS)
        return (uint32_t)(DWKI_ARM_D0 + index - DWKI_REGISTER_SLOTS);
    return index == DWKI_VLENB_SLOT     ? DWKI_VLENB
           : index == DWKI_ARM_PSP_SLOT ? DWK_REGISTER_ARM_PSP
                                        : (uint32_t)index;
}

/* What a step needs to know of the target. */
typedef struct dwki_unwind_machine {
    dwk_target target;
    const dwk_abi *abi;
    const dwki_unwind_arch *arch;
    uint64_t signature_mask;
    bool callee_saved[DWKI_REGISTER_SLOTS];
    /* The slots of those, and of the registers that no function changes. */
    uint8_t preserved_slots[DWKI_REGISTER_SLOTS];
    size_t preserved_count;
    uint32_t preserved_doubles; /* a bit for each of ARM's */
} dwki_unwind_machine;

/* False for an architecture that cannot be unwound. A mask of 0 is the default. */
bool dwki_unwind_machine_init(dwki_unwind_machine *machine, const dwk_target *target,
                              uint64_t signature_mask);

/* How to leave one frame. */
typedef struct dwki_unwind_rules {
    dwk_cfi_row row;
    uint64_t bias; /* of the module, for addresses in expressions */
    uint32_t return_column;
    bool signal_frame;
    bool guessed;
    bool from_frame_pointer; /* the frame may have changed any register that has no rule */
} dwki_unwind_rules;

static inline void dwki_unwind_rules_use_cie(dwki_unwind_rules *rules, const dwk_cie *cie)
{
    rules->return_column = cie->return_column;
    rules->signal_frame = cie->flags & DWK_CIE_SIGNAL_FRAME;
}

/* As dwk_unwind_step. */
dwk_status dwki_unwind_apply(const dwki_unwind_machine *machine, dwk_memory memory,
                             const dwki_unwind_rules *rules, dwk_unwind_frame *frame,
                             dwk_unwind_frame *caller, dwk_error *error);

/* The caller's `pc` alone, to try a guess with. False if it cannot be found. */
bool dwki_unwind_peek(const dwki_unwind_machine *machine, dwk_memory memory,
                      const dwki_unwind_rules *rules, const dwk_unwind_frame *frame, uint64_t *pc);

/* Rules for code that has none. Each needs at most this much storage. */
enum {
    DWKI_STAND_IN_RULES = DWKI_TRAMPOLINE_REGISTERS
};

/* To make such rules: begin with the CFA, and add each register that is saved at an offset. */
dwki_unwind_rules dwki_rules_with_cfa(uint32_t base, int64_t offset, uint32_t return_column,
                                      const dwk_cfi_rule *storage);
void dwki_rules_add_slot(dwki_unwind_rules *rules, dwk_cfi_rule *storage, uint32_t reg,
                         int64_t offset);

/* For a function that has only just been called. */
dwki_unwind_rules dwki_entry_rules(const dwki_unwind_machine *machine, dwk_cfi_rule *storage);

/* For a function that keeps a frame pointer. */
dwki_unwind_rules dwki_frame_pointer_rules(const dwki_unwind_machine *machine,
                                           dwk_cfi_rule *storage);

/* The trampoline that starts at `pc`, or that `pc` is in if it was interrupted. NULL if none. */
const dwki_trampoline *dwki_trampoline_at(const dwki_unwind_machine *machine, dwk_memory code,
                                          uint64_t pc, bool interrupted);

/* For Linux's return from a signal handler. False unless the frame's code is that. */
bool dwki_trampoline_rules(const dwki_unwind_machine *machine, dwk_memory code,
                           const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                           dwki_unwind_rules *rules);

#endif
