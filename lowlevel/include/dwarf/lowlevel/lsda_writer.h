/* Writes a function's language-specific data area, as the personality routines of GCC's and LLVM's
 * runtimes read it. <dwarf/lowlevel/lsda.h> explains the parts. */
#ifndef DWK_LOWLEVEL_LSDA_WRITER_H
#define DWK_LOWLEVEL_LSDA_WRITER_H

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/writer.h>

DWK_BEGIN_DECLS

/* Code that may throw. Its addresses count as the options' `function` does. */
typedef struct dwk_lsda_call {
    dwk_range range;
    uint64_t landing_pad; /* past the function's first byte, or 0 to let exceptions pass */
    uint64_t clause;      /* the first to try, counted from 1, or 0 to clean up only */
} dwk_lsda_call;

/* One clause of a landing pad. Calls may share clauses, and so may chains. */
typedef struct dwk_lsda_clause {
    /* What the landing pad is given. Positive: catches that type, counted from 1. Zero: cleans up.
     * Negative: the specification at offset `-filter - 1`. */
    int64_t filter;
    uint64_t next; /* an earlier clause to try next, counted from 1, or 0 */
} dwk_lsda_clause;

typedef struct dwk_lsda_options {
    size_t struct_size;
    uint64_t function;          /* the start of its FDE */
    const dwk_lsda_call *calls; /* in order. In C++, a throw from anywhere else terminates */
    size_t call_count;
    const dwk_lsda_clause *clauses;
    size_t clause_count;
    const dwk_address *types; /* one whose parts are both zero catches anything */
    size_t type_count;
    dwk_bytes specifications; /* lists of types' numbers in ULEB128, each ending in 0 */
    uint8_t type_encoding;    /* DWK_EH_PE_* of a fixed size; by default, a whole address */
} dwk_lsda_options;

/* Appends an LSDA, and gives the writer's status. Calls that overlap or are out of order, and
 * numbers that name no clause, type or specification, are DWK_E_ARGUMENT. */
DWK_API dwk_status dwk_lsda_write(dwk_writer *out, const dwk_lsda_options *options,
                                  dwk_error *error);

DWK_END_DECLS

#endif
