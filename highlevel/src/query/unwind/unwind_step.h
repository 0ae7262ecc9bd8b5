/* One step of unwinding, once the rules have been found. It needs lowlevel alone and allocates
 * nothing, so the running program's backtraces use it too. */
#ifndef DWKI_QUERY_UNWIND_STEP_H
#define DWKI_QUERY_UNWIND_STEP_H

#include "query/unwind/unwind_arch.h"

#include <dwarf/highlevel/unwind.h>
#include <dwarf/lowlevel/cfi_row.h>

/* A register below 128 is kept in the slot of its number. */
enum {
    DWKI_VLENB_SLOT = 128,
    DWKI_REGISTER_SLOTS,
    DWKI_REGISTER_BYTES = 16,
};

static inline uint32_t dwki_register_in_slot(size_t slot)
{
    return slot == DWKI_VLENB_SLOT ? DWKI_VLENB : (uint32_t)slot;
}

/* What a step needs to know of the target. */
typedef struct dwki_unwind_machine {
    dwk_target target;
    const dwk_abi *abi;
    const dwki_unwind_arch *arch;
    uint64_t signature_mask;
    bool callee_saved[DWKI_REGISTER_SLOTS];
    bool preserved[DWKI_REGISTER_SLOTS]; /* those, and the ones that no function changes */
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

/* For a function that has only just been called. */
dwki_unwind_rules dwki_entry_rules(const dwki_unwind_machine *machine, dwk_cfi_rule *storage);

/* For a function that keeps a frame pointer. */
dwki_unwind_rules dwki_frame_pointer_rules(const dwki_unwind_machine *machine,
                                           dwk_cfi_rule *storage);

/* For Linux's return from a signal handler. False unless the frame's code is that. */
bool dwki_trampoline_rules(const dwki_unwind_machine *machine, dwk_memory code,
                           const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                           dwki_unwind_rules *rules);

#endif
