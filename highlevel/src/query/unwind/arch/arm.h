/* The parts of 32-bit ARM's record that have files of their own. */
#ifndef DWKI_QUERY_UNWIND_ARM_H
#define DWKI_QUERY_UNWIND_ARM_H

#include "query/unwind/unwind_step.h"

enum {
    DWKI_ARM_SP = 13,
    DWKI_ARM_LR = 14,
    DWKI_ARM_PC = 15,
};

/* Cortex-M puts such a value in lr when it enters a handler. All ones is lr's value at reset. */
static inline bool dwki_arm_is_exception_return(uint64_t address)
{
    return address >= 0xffffff80 && address <= UINT32_MAX && !(address & 2);
}

/* Each is as the field of dwki_unwind_arch that it is named after. */

dwk_status dwki_arm_exception_rules(const dwki_unwind_machine *machine, dwk_memory memory,
                                    const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                                    dwki_unwind_rules *rules, dwk_error *error);

bool dwki_arm_can_return_to(dwk_memory code, uint64_t pc);

bool dwki_arm_find_prologue(dwk_memory code, dwk_range *before, uint64_t pc, dwk_cfi_rule *storage,
                            dwki_unwind_rules *rules);

#endif
