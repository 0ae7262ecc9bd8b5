/* DWARF expressions evaluated in a stack frame, which answers all that the evaluator asks. */
#ifndef DWKI_QUERY_FRAME_EVAL_H
#define DWKI_QUERY_FRAME_EVAL_H

#include "sections/context/services.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/variables.h>
#include <dwarf/lowlevel/eval.h>

/* What one query may still spend on values that depend on other values. */
typedef struct dwki_eval_budget {
    unsigned depth;
    unsigned started;
    bool may_be_stale;  /* as in dwk_variable_bytes */
    bool memory_failed; /* a read was refused, which explains a later DWK_E_UNAVAILABLE */
} dwki_eval_budget;

typedef struct dwki_frame_eval {
    const dwk_stack_frame *frame;
    const dwk_unit *unit;
    dwki_eval_budget *budget;
    dwk_location_entry location;
    dwk_status failure; /* met in answering a request, and recorded in `error` */
    dwk_error error;
    dwk_eval eval;
    dwk_value stack[64];
} dwki_frame_eval;

/* Starts on the expression that `attr` has at the frame's address. DWK_NOT_FOUND if it has none. */
dwk_status dwki_frame_eval_begin(dwki_frame_eval *run, const dwk_stack_frame *frame,
                                 const dwk_attr *attr, bool registers_are_values,
                                 dwki_eval_budget *budget, dwk_error *error);

/* The next piece, or DWK_END. A location that cannot be told is one DWK_PIECE_UNAVAILABLE. */
dwk_status dwki_frame_eval_next(dwki_frame_eval *run, dwk_piece *piece, dwk_error *error);

/* The value of an attribute's expression, with `initial` pushed first unless it is NULL.
 * DWK_NOT_FOUND if it cannot be told. */
dwk_status dwki_frame_value(const dwk_stack_frame *frame, const dwk_attr *attr,
                            const uint64_t *initial, dwki_eval_budget *budget, dwk_value *value,
                            dwk_error *error);

/* A register's bytes in the target's order, and how many there are: 0 if it is unknown. An x87
 * register is converted to the float of `wanted_size`. */
size_t dwki_frame_register(dwki_frame_eval *run, uint64_t number, uint64_t wanted_size,
                           uint8_t bytes[16]);

/* Answers DWK_REQUEST_ENTRY_VALUE or DWK_REQUEST_PARAMETER, or gives DWK_NOT_FOUND. */
dwk_status dwki_entry_value(const dwk_stack_frame *frame, const dwk_unit *unit,
                            const dwk_eval_request *request, dwki_eval_budget *budget,
                            dwk_value *value, dwk_error *error);

/* The value of an integer variable, extended by its sign. DWK_NOT_FOUND if it has gaps. */
dwk_status dwki_variable_number(const dwk_stack_frame *frame, const dwk_die *variable,
                                dwki_eval_budget *budget, uint64_t *number, dwk_error *error);

#endif
