/* Printing call frame instructions and unwind rows as llvm-dwarfdump does, on one line with no
 * newline. Part of dwarfkit::inspect, which needs lowlevel alone. `params` may be NULL. An
 * expression that cannot be decoded is shown as such, and its failure is returned at the end. */
#ifndef DWK_HIGHLEVEL_CFI_PRINT_H
#define DWK_HIGHLEVEL_CFI_PRINT_H

#include <dwarf/lowlevel/cfi_row.h>

DWK_BEGIN_DECLS

/* Writes `DW_CFA_offset: RBP -16`. If `location` is not NULL, an advance or DW_CFA_set_loc moves
 * it, and an advance says where to: `DW_CFA_advance_loc: 4 to 0x1004`. */
DWK_API dwk_status dwk_cfi_print(const dwk_cfi_insn *insn, const dwk_cfi_params *params,
                                 uint64_t *location, dwk_sink sink, dwk_error *error);

/* Writes `CFA=RSP+16: RBP=[CFA-16], RIP=[CFA-8]`. */
DWK_API dwk_status dwk_cfi_print_row(const dwk_cfi_row *row, const dwk_cfi_params *params,
                                     dwk_sink sink, dwk_error *error);

DWK_END_DECLS

#endif
