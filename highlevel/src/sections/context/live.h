/* Which code is in the program. A linker keeps the debug information of code that it drops, and
 * points it at a placeholder. Most often the executable ranges tell that from live code. Where they
 * cannot, the address is contested, and symbols, FDEs and the unit's functions decide:
 * - address 0, in firmware that has code there;
 * - the small offsets at which gold leaves the inner parts of a dropped section;
 * - the addresses of an overlay, in a context that was opened for that overlay alone.
 *
 * `program` is the context that the addresses belong to: for a split unit, its skeleton's. Want of
 * memory is left to the caller's watch. */
#ifndef DWKI_SECTIONS_LIVE_H
#define DWKI_SECTIONS_LIVE_H

#include "sections/context/services.h"

/* What a source may know of the code beyond its ranges. Starts zeroed. */
typedef struct dwki_code_layout {
    bool is_unlinked;          /* so nothing was dropped, and code at 0 is live */
    uint64_t text_base;        /* of a JIT's DW_EH_PE_textrel pointers, or 0 */
    dwk_range chosen_overlay;  /* its rivals' code is taken as dropped */
    const dwk_range *overlaid; /* where sections share addresses; sorted and disjoint */
    size_t overlaid_count;
} dwki_code_layout;

/* To be filled in before the context is used. */
dwki_code_layout *dwki_context_layout(const dwk_context *context);

/* Whether it takes more than dwk_context_is_live to judge a range that starts at `address`. */
bool dwki_is_contested(const dwk_context *program, uint64_t address);

/* Whether one of the ranges of a subprogram is live. */
bool dwki_function_is_live(const dwk_context *program, const dwk_die *function, dwk_range range);

/* The same for what may hold several functions: a unit's range or a line sequence. `unit` may be
 * NULL. */
bool dwki_range_is_live(const dwk_context *program, const dwk_unit *unit, dwk_range range);

/* The same for an FDE. */
bool dwki_frame_is_live(const dwk_context *program, dwk_range range);

/* Whether `address` is where linkers leave what they dropped: a tombstone, or below all code. In
 * linked firmware that includes 0, so checks of addresses say nothing of what really is there. */
bool dwki_is_dropped(const dwk_context *program, uint64_t address, unsigned address_size);

/* Whether overlays share the address, so that descriptions of it may rightly overlap. */
bool dwki_is_overlaid(const dwk_context *program, uint64_t address);

/* A range less the bits that pick an instruction set, which Arm and MIPS producers may leave in. */
dwk_range dwki_without_mode_bits(const dwk_context *context, dwk_range range);

/* Whether the context's units are those of a debug file that has the code at other addresses. They
 * then answer no query, and the same units do as those of a mapped object. */
bool dwki_context_is_moved(const dwk_context *context);

#endif
