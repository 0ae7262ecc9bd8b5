/* DWARF expressions evaluated in a stack frame or, with none, in a program's memory alone. */
#ifndef DWKI_QUERY_FRAME_EVAL_H
#define DWKI_QUERY_FRAME_EVAL_H

#include "sections/context/services.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/values.h>

/* What one query may still spend on values that depend on other values, and what it has met. */
typedef struct dwki_eval_budget {
    unsigned depth;
    unsigned started;
    bool may_be_stale;  /* as in dwk_variable_bytes */
    bool memory_failed; /* a read was refused, which explains a later DWK_E_UNAVAILABLE */
    bool lacked_frame;  /* something that only a frame has was asked for, and there was none */
} dwki_eval_budget;

/* What answers the evaluator. */
typedef struct dwki_eval_scope {
    dwk_program program;
    const dwk_stack_frame *frame; /* or NULL */
    const uint64_t *object;       /* for DW_OP_push_object_address, or NULL */
    dwki_eval_budget *budget;
} dwki_eval_scope;

static inline dwki_eval_scope dwki_frame_scope(const dwk_stack_frame *frame,
                                               dwki_eval_budget *budget)
{
    return (dwki_eval_scope){dwk_unwinder_program(frame->unwinder_), frame, NULL, budget};
}

/* Counts one more evaluation. False once the budget is spent. */
bool dwki_eval_may_start(dwki_eval_budget *budget);

/* The DWK_GAP_* for a result that could not be told. */
static inline uint32_t dwki_eval_gap(const dwki_eval_budget *budget)
{
    return budget->memory_failed ? DWK_GAP_UNAVAILABLE : DWK_GAP_OPTIMIZED_OUT;
}

typedef struct dwki_frame_eval {
    const dwki_eval_scope *scope;
    const dwk_unit *unit;
    const dwk_die *variable;  /* whose location it is, or NULL */
    const dwk_module *module; /* that the unit describes, or NULL */
    dwk_location_entry location;
    bool has_addresses;
    dwk_expr_iter next_piece; /* if it has addresses */
    dwk_status failure;       /* met in answering a request, and recorded in `error` */
    dwk_error error;
    dwk_eval eval;
    dwk_value stack[64];
} dwki_frame_eval;

/* Starts on `run->location`, which is in `unit`. DWK_NOT_FOUND once the budget is spent. */
dwk_status dwki_frame_eval_start(dwki_frame_eval *run, const dwki_eval_scope *scope,
                                 const dwk_unit *unit, bool registers_are_values);

/* Starts on the expression that `attr` has at the frame's address. DWK_NOT_FOUND if it has none. */
dwk_status dwki_frame_eval_begin(dwki_frame_eval *run, const dwki_eval_scope *scope,
                                 const dwk_attr *attr, bool registers_are_values, dwk_error *error);

/* The next piece, or DWK_END. A location that cannot be told is one DWK_PIECE_UNAVAILABLE. */
dwk_status dwki_frame_eval_next(dwki_frame_eval *run, dwk_piece *piece, dwk_error *error);

/* The value of an attribute's expression, with `initial` pushed first unless it is NULL.
 * DWK_NOT_FOUND if it cannot be told. */
dwk_status dwki_frame_value(const dwki_eval_scope *scope, const dwk_attr *attr,
                            const uint64_t *initial, dwk_value *value, dwk_error *error);

/* A register's bytes in the target's order, and how many there are: 0 if it is unknown. An x87
 * register is converted to the float of `wanted_size`. */
size_t dwki_frame_register(dwki_frame_eval *run, uint64_t number, uint64_t wanted_size,
                           uint8_t bytes[16]);

/* Answers DWK_REQUEST_ENTRY_VALUE or DWK_REQUEST_PARAMETER, or gives DWK_NOT_FOUND. */
dwk_status dwki_entry_value(const dwk_stack_frame *frame, const dwk_unit *unit,
                            const dwk_eval_request *request, dwki_eval_budget *budget,
                            dwk_value *value, dwk_error *error);

/* Clears the results of a read. DWK_E_LIMIT if it asks for too much to count in bits. */
dwk_status dwki_variable_bytes_reset(dwk_variable_bytes *bytes, dwk_error *error);

/* Fills `bytes`, which was reset, with the variable's own: of an array, maybe just a descriptor. */
dwk_status dwki_variable_read(const dwki_eval_scope *scope, const dwk_die *variable,
                              dwk_variable_bytes *bytes, dwk_error *error);

/* The same, but of a variable that is all in memory it gives only the address. It sets
 * `*has_pieces` if the location has any. */
dwk_status dwki_variable_probe(const dwki_eval_scope *scope, const dwk_die *variable,
                               dwk_variable_bytes *bytes, bool *has_pieces, dwk_error *error);

/* The value of an integer variable, extended by its sign. It may be a local of a function further
 * out on the stack. DWK_NOT_FOUND if it has gaps. */
dwk_status dwki_variable_number(const dwki_eval_scope *scope, const dwk_die *variable,
                                uint64_t *number, dwk_error *error);

/* The frame that the expressions of a DIE count from: the scope's, unless the DIE is inside another
 * function, as the types of a function that encloses the frame's are. That function's nearest frame
 * is then put in `storage`. NULL if it has none. */
const dwk_stack_frame *dwki_frame_of(const dwki_eval_scope *scope, const dwk_die *die,
                                     dwk_stack_frame *storage);

/* Replaces a variable of an abstract function with its instance in the frame, if there is one. */
dwk_status dwki_variable_instance(const dwk_stack_frame *frame, dwk_die *variable,
                                  dwk_error *error);

#endif
