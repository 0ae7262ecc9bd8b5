/* Checking call frame instructions. Part of dwarfkit::inspect, which needs lowlevel alone.
 * Expressions get the checks of <dwarf/highlevel/expr_verify.h>. Those of the instructions, which
 * are errors unless marked:
 *
 *   cfi-truncated          an instruction is cut short by the end of the bytes
 *   cfi-block-length       an expression is longer than what is left
 *   cfi-unknown-opcode     also one that belongs to another target
 *   cfi-bad-operand        a number that overflows, or an address that cannot be read
 *   cfi-unknown-register   the target has no such register
 *
 * With a state:
 *
 *   cfi-no-state           DW_CFA_restore_state with nothing remembered
 *   cfi-location           DW_CFA_set_loc moves back
 *   cfi-cfa-not-register   half of the CFA rule is set while it is an expression (a warning)
 *   cfi-too-complex        the storage is full, so the state is followed no further (a note)
 *
 * In a whole record:
 *
 *   cfi-no-cfa             some code has no CFA rule
 *   cfi-no-rules           it has no rule at all, and the target is unknown (a warning)
 *   cfi-no-return-address  no rule for a return address that calls push
 *   cfi-shared-slot        two registers are saved in one place (a warning)
 *   cfi-past-end           an advance goes past the FDE's end (a warning)
 *   cfi-state-left         a remembered state is never restored (a warning)
 *   cfi-not-in-cie         a CIE advances, restores or remembers (a warning)
 *
 * Each call reports its faults, and returns how many of them are errors. */
#ifndef DWK_HIGHLEVEL_CFI_VERIFY_H
#define DWK_HIGHLEVEL_CFI_VERIFY_H

#include <dwarf/highlevel/expr_verify.h>
#include <dwarf/lowlevel/cfi_row.h>

DWK_BEGIN_DECLS

/* Checks bare instructions, such as one escape. If `state` is not NULL, they are checked in that
 * state and applied to it. `params` may be NULL. */
DWK_API size_t dwk_cfi_verify(dwk_bytes bytes, const dwk_cfi_params *params, dwk_cfi_state *state,
                              dwk_bytecode_reporter reporter);

/* The same for one instruction, decoded or filled in by the caller. An expression's findings count
 * from `offset + size` less the expression's size or, if `size` is 0, from `offset`. */
DWK_API size_t dwk_cfi_verify_insn(const dwk_cfi_insn *insn, const dwk_cfi_params *params,
                                   dwk_cfi_state *state, dwk_bytecode_reporter reporter);

/* Checks an FDE's instructions or, if `fde` is NULL, the CIE's. Offsets count from the section's
 * start. `storage` is as for dwk_cfi_state_init. */
DWK_API size_t dwk_cfi_verify_record(const dwk_cie *cie, const dwk_fde *fde, dwk_cfi_rule *storage,
                                     size_t capacity, dwk_bytecode_reporter reporter);

DWK_END_DECLS

#endif
