/* What is remembered of a DIE while its children are checked. */
#ifndef DWKI_VERIFY_DIE_SCOPE_H
#define DWKI_VERIFY_DIE_SCOPE_H

#include "verify/verifier.h"

#define DWKI_UNKNOWN_SIZE UINT64_MAX

/* The last DIE seen at one depth: the current one, or one that encloses it. */
typedef struct dwki_die_scope {
    uint64_t offset;
    uint64_t sibling; /* where DW_AT_sibling points, or 0 */
    uint32_t tag;
    uint32_t kind;
    uint32_t function; /* the depth of the innermost subprogram, itself included, or 0 */
    uint32_t ranged;   /* the same for a function, block or inlined call with ranges */
    bool dropped;      /* it describes code that the linker dropped */
    bool is_empty;     /* its DW_AT_low_pc and DW_AT_high_pc are one address */
    bool has_frame_base;
    bool has_child;
    bool has_call_site;
    size_t first_range; /* its own ranges, sorted and merged, in the state's `ranges` */
    size_t end_range;
    size_t first_child_range; /* in the state's `child_ranges` */
    uint64_t byte_size;       /* of a structure */
    dwk_range last_member;    /* its bytes */
} dwki_die_scope;

/* The scope's `sibling` for a DW_AT_sibling that points to `offset`. As 0 means no attribute, an
 * offset of 0 is stored as 1, where no DIE can start either. */
static inline uint64_t dwki_sibling_mark(uint64_t offset)
{
    return offset != 0 ? offset : 1;
}

#endif
