/* How much of a variable's scope has a location. */
#ifndef DWKI_QUERY_SCOPE_COVERAGE_H
#define DWKI_QUERY_SCOPE_COVERAGE_H

#include "sections/context/services.h"

#include <dwarf/highlevel/lists.h>

typedef DWKI_ARRAY(dwk_range) dwki_code_ranges;

/* The code of a function or block. */
typedef struct dwki_scope_code {
    const dwk_range *ranges; /* in order of their starts */
    size_t count;
    uint64_t size;
} dwki_scope_code;

typedef struct dwki_scope_coverage {
    bool has_location;          /* or a constant value; a list may be empty */
    uint64_t covered_bytes;     /* of the scope. Entries that overlap each count */
    uint64_t entry_value_bytes; /* the part of those that needs DW_OP_entry_value */
    uint64_t listed_bytes;      /* in the scope or not */
    uint64_t steps;             /* a measure of the work, for callers that bound theirs */
} dwki_scope_coverage;

static inline uint64_t dwki_add_saturating(uint64_t left, uint64_t right)
{
    return left + right < left ? UINT64_MAX : left + right;
}

/* Appends the ranges of a DIE to `store`, which `code` then points into. Nested scopes can share
 * one store as a stack. */
dwk_status dwki_scope_code_read(const dwk_die *scope, dwki_memory *memory, dwki_code_ranges *store,
                                dwki_scope_code *code, dwk_error *error);

/* Measures the DIE's own DW_AT_const_value or DW_AT_location. A constant, a single expression and
 * a default entry cover the whole scope. After a failure, nothing is covered. */
dwk_status dwki_scope_coverage_measure(const dwk_die *variable, const dwki_scope_code *scope,
                                       dwki_scope_coverage *coverage, dwk_error *error);

#endif
