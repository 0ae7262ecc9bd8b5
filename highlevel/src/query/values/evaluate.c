/* The calls that evaluate in a frame with no datum. */
#include "query/unwind/call_sites.h"
#include "query/values/datum.h"

static dwk_status resolve_in_frame(const void *frame, const dwk_die *die, const dwk_attr *attr,
                                   uint64_t *number, dwk_error *error)
{
    dwki_eval_budget budget = {0};
    dwki_eval_scope scope = dwki_frame_scope(frame, &budget);
    return dwki_attr_number(&scope, die, attr, number, error);
}

dwk_status dwk_stack_type_size(const dwk_stack_frame *frame, const dwk_die *type, uint64_t *size,
                               dwk_error *error)
{
    dwk_program program = dwk_unwinder_program(frame->unwinder_);
    dwki_bounds bounds = {resolve_in_frame, frame, &program};
    dwki_memory_watch watch = dwki_die_watch(type);
    return dwki_watch_end(watch, dwki_type_size(type, &bounds, size, error), error);
}

dwk_status dwk_stack_dimension_next(const dwk_stack_frame *frame, dwk_type_iter *iter,
                                    dwk_dimension *dimension, dwk_error *error)
{
    return dwki_dimension_next(iter, &(dwki_bounds){resolve_in_frame, frame, NULL}, dimension,
                               error);
}

dwk_status dwk_stack_member_address(const dwk_stack_frame *frame, const dwk_member *member,
                                    uint64_t object_address, uint64_t *address, dwk_error *error)
{
    dwk_datum whole = {.program_ = dwk_unwinder_program(frame->unwinder_),
                       .frame_ = frame,
                       .bare_ = member->die,
                       .place_.offset_ = object_address};
    dwk_datum_place place = dwki_place_moved(whole.place_, member->bit_offset);
    dwki_reading reading;
    dwki_reading_begin(&reading, &member->die);
    dwk_status status = member->flags & DWK_MEMBER_DYNAMIC
                            ? dwki_dynamic_member_place(&whole, member, &place, &reading)
                            : DWK_OK;
    *address = place.offset_;
    return dwki_reading_end(&reading, status == DWK_E_UNAVAILABLE ? DWK_NOT_FOUND : status, error);
}

static dwk_status collect_pieces(dwki_frame_eval *run, dwk_piece *pieces, size_t capacity,
                                 size_t *count, dwk_error *error)
{
    dwk_piece piece = {0};
    dwk_status status = DWK_OK;
    while (!piece.is_whole && (status = dwki_frame_eval_next(run, &piece, error)) == DWK_OK) {
        if (*count < capacity)
            pieces[*count] = piece;
        ++*count;
    }
    return status < 0 ? status : DWK_OK;
}

dwk_status dwk_stack_evaluate(const dwk_stack_frame *frame, const dwk_unit *unit,
                              dwk_bytes expression, const uint64_t *object, dwk_piece *pieces,
                              size_t capacity, size_t *count, dwk_error *error)
{
    dwki_eval_budget budget = {0};
    dwki_eval_scope scope = dwki_frame_scope(frame, &budget);
    dwki_frame_eval run;
    scope.object = object;
    run.location = (dwk_location_entry){.range = {0, UINT64_MAX}, .expression = expression};
    *count = 0;
    dwki_memory_watch watch = dwki_context_watch(dwk_unit_get_info(unit)->context);
    DWKI_TRY(dwki_frame_eval_start(&run, &scope, unit, false));
    return dwki_watch_end(watch, collect_pieces(&run, pieces, capacity, count, error), error);
}

static bool starts_with_object(uint32_t name)
{
    return name == DWK_AT_data_member_location || name == DWK_AT_vtable_elem_location ||
           name == DWK_AT_use_location;
}

static bool is_location(uint32_t name)
{
    return starts_with_object(name) || name == DWK_AT_location || name == DWK_AT_return_addr ||
           name == DWK_AT_call_data_location;
}

static dwk_status evaluate_attr(const dwki_eval_scope *scope, const dwk_die *die, uint32_t name,
                                dwk_piece *pieces, size_t capacity, size_t *count, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr_inherited(die, name, &attr, error));
    dwk_attr_kind kind = dwk_attr_kind_of(&attr);
    if (is_location(name) && kind != DWK_ATTR_CONSTANT && kind != DWK_ATTR_REFERENCE) {
        dwki_frame_eval run;
        DWKI_TRY(dwki_frame_eval_begin(&run, scope, &attr, false, error));
        run.variable = name == DWK_AT_location ? die : NULL;
        if (scope->object && starts_with_object(name))
            DWKI_TRY(dwk_eval_push(&run.eval, *scope->object, error));
        return collect_pieces(&run, pieces, capacity, count, error);
    }
    dwk_piece piece = {.kind = DWK_PIECE_VALUE, .is_whole = true};
    dwk_status status;
    if (kind == DWK_ATTR_ADDRESS) {
        status = dwk_attr_address(&attr, &piece.number, error);
        piece.number += dwki_frame_address(scope->frame) - scope->frame->address;
    } else if (kind == DWK_ATTR_STRING || (kind == DWK_ATTR_BLOCK && name == DWK_AT_const_value)) {
        const char *text = "";
        piece.kind = DWK_PIECE_BYTES;
        status = kind == DWK_ATTR_STRING ? dwk_attr_string(&attr, &text, error)
                                         : dwk_attr_block(&attr, &piece.bytes, error);
        if (kind == DWK_ATTR_STRING)
            piece.bytes = (dwk_bytes){(const uint8_t *)text, strlen(text) + 1};
    } else {
        status = dwki_attr_number(scope, die, &attr, &piece.number, error);
    }
    if (status < 0)
        return status;
    if (name == DWK_AT_data_member_location && scope->object) {
        piece.kind = DWK_PIECE_MEMORY;
        piece.number += *scope->object;
    }
    piece.kind = status == DWK_OK ? piece.kind : DWK_PIECE_UNAVAILABLE;
    piece.value = (dwk_value){.low = piece.number, .type.size = 8};
    if (capacity > 0)
        pieces[0] = piece;
    *count = 1;
    return DWK_OK;
}

dwk_status dwk_stack_evaluate_attr(const dwk_stack_frame *frame, const dwk_die *die, uint32_t name,
                                   const uint64_t *object, dwk_piece *pieces, size_t capacity,
                                   size_t *count, dwk_error *error)
{
    dwki_eval_budget budget = {0};
    dwki_eval_scope scope = dwki_frame_scope(frame, &budget);
    scope.object = object;
    *count = 0;
    dwki_memory_watch watch = dwki_die_watch(die);
    return dwki_watch_end(watch, evaluate_attr(&scope, die, name, pieces, capacity, count, error),
                          error);
}
