/* The indexes behind address look-up, each built on first need: a context's units, a unit's
 * functions and line sequences, and a function's scopes. An index of damaged input holds what could
 * be read, and the first failure. */
#ifndef DWKI_QUERY_ADDRESS_INDEX_H
#define DWKI_QUERY_ADDRESS_INDEX_H

#include "query/address/intervals.h"
#include "sections/context/live.h"

#include <dwarf/highlevel/address.h>

/* Keeps the first failure in `*damage`, and gives DWK_OK so that work goes on, unless memory ran
 * out. `failure` is the error that came with `status`. */
static inline dwk_status dwki_note_damage(dwk_status status, const dwk_error *failure,
                                          dwk_error *damage, dwk_error *error)
{
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, failure);
    if (status < 0 && damage->status == DWK_OK)
        *damage = *failure;
    return DWK_OK;
}

/* What a search of an index gives when it finds nothing. */
static inline dwk_status dwki_miss(const dwk_error *damage, dwk_error *error)
{
    return damage && damage->status < 0 ? dwki_fail_again(error, damage) : DWK_NOT_FOUND;
}

static inline bool dwki_unit_may_hold_code(const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    return !info->is_split && info->type != DWK_UT_type && info->type != DWK_UT_split_type;
}

typedef struct dwki_function {
    const dwk_unit *unit;
    uint64_t offset;
    _Atomic(void *) scopes;
} dwki_function;

/* The live function of `unit` that covers `address`, or DWK_NOT_FOUND. */
dwk_status dwki_function_at(const dwk_unit *unit, uint64_t address, dwki_function **function,
                            dwk_error *error);

/* The same, but where several do, the one whose DIE is at `offset`. */
dwk_status dwki_function_among(const dwk_unit *unit, uint64_t address, uint64_t offset,
                               dwki_function **function, dwk_error *error);

/* An inlined call or a lexical block. */
typedef struct dwki_scope {
    uint64_t offset;
    uint32_t caller; /* how far back the inlined call around it is, or 0 */
    bool is_call;
} dwki_scope;

static inline const dwki_scope *dwki_scope_caller(const dwki_scope *scope)
{
    return scope->caller > 0 ? scope - scope->caller : NULL;
}

/* The inlined calls and blocks that hold an address. */
typedef struct dwki_scopes {
    const dwki_scope *call;  /* the innermost, or NULL */
    const dwki_scope *block; /* likewise */
    size_t count;
} dwki_scopes;

/* `scopes` is set after a failure too. */
dwk_status dwki_scopes_at(dwki_function *function, uint64_t address, dwki_scopes *scopes,
                          dwk_error *error);

/* The ranges of a unit's live line sequences. */
dwk_status dwki_unit_sequences(const dwk_unit *unit, const dwki_intervals **sequences,
                               dwk_error *error);

/* The row for `address`, or DWK_NOT_FOUND. Where sequences share the address, `function`, which
 * may be NULL, picks its own. */
dwk_status dwki_row_at(const dwk_unit *unit, uint64_t address, const dwki_function *function,
                       dwk_line_row *row, dwk_error *error);

/* The most rows that are read in looking for a statement or for the end of a prologue. */
#define DWKI_MAX_ROWS_SCANNED 1024

/* A cursor in the same sequence, which stands a few rows before the first one at `address`. */
dwk_status dwki_rows_before(const dwk_unit *unit, uint64_t address, const dwki_function *function,
                            dwk_line_iter *iter, dwk_error *error);

/* What holds an address. */
typedef struct dwki_place {
    const dwk_unit *unit;    /* that has the line table, or NULL */
    const dwk_unit *full;    /* its split unit, or itself */
    dwki_function *function; /* or NULL */
    uint64_t address;        /* as the unit knows it */
} dwki_place;

/* DWK_NOT_FOUND if no unit covers `address`. After a failure, `place` holds what was found. */
dwk_status dwki_place_at(const dwk_context *context, uint64_t address, dwki_place *place,
                         dwk_error *error);

/* The same for an address that is known to be of `unit`, which settles it among overlays. */
dwk_status dwki_place_from(const dwk_context *context, const dwk_unit *unit, uint64_t address,
                           dwki_place *place, dwk_error *error);

/* Sets `position` from a row of the unit's table. */
dwk_status dwki_row_position(const dwk_unit *unit, const dwk_line_row *row,
                             dwk_source_position *position, dwk_error *error);

/* Moves a breakpoint that is on the opening row of a function past the prologue. */
dwk_status dwki_skip_prologue(const dwk_context *program, const dwk_unit *unit,
                              dwk_line_address *breakpoint, dwk_error *error);

/* The frames of a thread that is stopped before the instruction at `address`. */
dwk_source_frame_iter dwki_source_frame_begin_stopped(const dwk_context *context, uint64_t address);

#endif
