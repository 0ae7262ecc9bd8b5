/* The frames and scopes at an address. */
#include "query/address/address_index.h"
#include "sections/context/services.h"

#include "sections/line/line_internal.h"

#include <dwki/mem.h>

enum {
    STATE_UNSTARTED = 0,
    STATE_UNSTARTED_STOPPED,
    STATE_HAS_FRAME,
    STATE_FRAME_FAILED, /* its failure was reported, and the frame comes next */
    STATE_DONE,
};

/* The first failure of several steps, all of which are taken. */
typedef struct outcome {
    dwk_status status;
    dwk_error *error; /* NULL once a failure is in it */
} outcome;

static bool succeeded(outcome *result, dwk_status status)
{
    if (status < 0 && result->status == DWK_OK)
        *result = (outcome){status, NULL};
    return status == DWK_OK;
}

/* The line on which a function is declared, if that is in `file`, or else 0. */
static uint32_t declared_line(const dwk_unit *unit, uint64_t offset, const char *file)
{
    dwk_die die;
    dwk_source_position declared;
    bool is_in_file = dwk_unit_die_at(unit, offset, &die, NULL) == DWK_OK &&
                      dwk_die_declared_at(&die, &declared, NULL) == DWK_OK && declared.file &&
                      strcmp(declared.file, file) == 0;
    return is_in_file ? declared.line : 0;
}

/* Statements of a caller, or of an inlined call with no code, share addresses with the innermost
 * function's rows. A line is taken to be of the last function that is declared before it. */
static bool is_in_innermost(const dwki_function *function, const dwki_scope *call,
                            const dwk_source_position *position)
{
    uint32_t innermost =
        declared_line(function->unit, call ? call->offset : function->offset, position->file);
    if (innermost == 0 || innermost > position->line)
        return false;
    while (call) {
        call = dwki_scope_caller(call);
        uint32_t outer =
            declared_line(function->unit, call ? call->offset : function->offset, position->file);
        if (outer > innermost && outer <= position->line)
            return false;
    }
    return true;
}

/* GCC follows the statements that start at an address with a row for the instruction there, which
 * it may have moved from another line. A thread that stops there is at the last statement. */
static void prefer_statement(const dwki_place *place, dwk_source_frame_iter *frames)
{
    dwk_line_iter iter;
    dwk_line_row row, statement = {0};
    dwk_source_position position;
    if (dwki_rows_before(place->unit, place->address, place->function, &iter, NULL) != DWK_OK)
        return;
    for (size_t i = 0; i < DWKI_MAX_ROWS_SCANNED && dwk_line_next(&iter, &row, NULL) == DWK_OK &&
                       row.address <= place->address && !(row.flags & DWK_LINE_END_SEQUENCE);
         i++)
        if (row.address == place->address && (row.flags & DWK_LINE_IS_STMT))
            statement = row;
    if (statement.line != 0 &&
        dwki_row_position(place->unit, &statement, &position, NULL) == DWK_OK &&
        is_in_innermost(place->function, frames->call_, &position))
        frames->position_ = position;
}

static dwk_status start(dwk_source_frame_iter *iter, dwk_error *error)
{
    dwki_memory_watch watch = dwki_context_watch(iter->context_);
    outcome result = {DWK_OK, error};
    dwki_place place;
    dwk_line_row row;
    succeeded(&result, dwki_place_at(iter->context_, iter->address_, &place, result.error));
    bool has_row =
        place.unit && succeeded(&result, dwki_row_at(place.unit, place.address, place.function,
                                                     &row, result.error));
    if (has_row)
        succeeded(&result, dwki_row_position(place.unit, &row, &iter->position_, result.error));
    if (place.function) {
        dwki_scopes around;
        succeeded(&result, dwki_scopes_at(place.function, place.address, &around, result.error));
        iter->function_ = place.function;
        iter->call_ = around.call;
        if (iter->state_ == STATE_UNSTARTED_STOPPED && has_row && !(row.flags & DWK_LINE_IS_STMT))
            prefer_statement(&place, iter);
    }
    iter->state_ = STATE_HAS_FRAME;
    return dwki_watch_end(watch, result.status, error);
}

static void read_call_position(const dwk_die *call, dwk_source_position *position, outcome *result)
{
    dwk_attr_iter iter = dwk_attr_begin(call);
    dwk_attr attr;
    while (succeeded(result, dwk_attr_next(&iter, &attr, result->error))) {
        uint32_t file = 0;
        uint32_t *field = attr.name == DWK_AT_call_file           ? &file
                          : attr.name == DWK_AT_call_line         ? &position->line
                          : attr.name == DWK_AT_call_column       ? &position->column
                          : attr.name == DWK_AT_GNU_discriminator ? &position->discriminator
                                                                  : NULL;
        uint64_t value;
        if (!field || !succeeded(result, dwk_attr_unsigned(&attr, &value, result->error)))
            continue;
        *field = (uint32_t)value;
        if (field == &file)
            succeeded(result,
                      dwk_unit_file_path(call->unit, value, &position->file, result->error));
    }
}

/* Fills in all that it can, and for an inlined call, where its caller stands. */
static dwk_status read_frame(const dwk_source_frame_iter *iter, dwk_source_frame *frame,
                             dwk_source_position *caller, dwk_error *error)
{
    const dwki_function *function = iter->function_;
    const dwki_scope *call = iter->call_;
    outcome result = {DWK_OK, error};
    *frame =
        (dwk_source_frame){.position = iter->position_, .flags = call ? DWK_SOURCE_INLINED : 0};
    *caller = (dwk_source_position){0};

    dwk_die die;
    if (function &&
        succeeded(&result, dwk_unit_die_at(function->unit, call ? call->offset : function->offset,
                                           &die, result.error))) {
        const char *name;
        frame->die = die;
        if (succeeded(&result, dwk_die_name(&die, &name, result.error)))
            frame->function = name;
        if (succeeded(&result, dwk_die_linkage_name(&die, &name, result.error)))
            frame->linkage_name = name;
        if (call)
            read_call_position(&die, caller, &result);
    }

    dwk_symbol_match symbol;
    if (!call && !frame->function && !frame->linkage_name &&
        succeeded(&result,
                  dwk_context_symbol_at(iter->context_, iter->address_, &symbol, result.error))) {
        frame->function = frame->linkage_name = symbol.name;
        frame->flags |= DWK_SOURCE_FROM_SYMBOL;
    }
    return result.status;
}

dwk_source_frame_iter dwk_source_frame_begin(const dwk_context *context, uint64_t address)
{
    return (dwk_source_frame_iter){.context_ = context, .address_ = address};
}

dwk_source_frame_iter dwki_source_frame_begin_stopped(const dwk_context *context, uint64_t address)
{
    return (dwk_source_frame_iter){
        .context_ = context, .address_ = address, .state_ = STATE_UNSTARTED_STOPPED};
}

dwk_status dwk_source_frame_next(dwk_source_frame_iter *iter, dwk_source_frame *frame,
                                 dwk_error *error)
{
    if (iter->state_ < STATE_HAS_FRAME)
        DWKI_TRY(start(iter, error));
    if (iter->state_ == STATE_DONE)
        return DWK_END;

    bool reported = iter->state_ == STATE_FRAME_FAILED;
    dwk_source_position caller;
    dwki_memory_watch watch = dwki_context_watch(iter->context_);
    dwk_status status = read_frame(iter, frame, &caller, reported ? NULL : error);
    status = dwki_watch_end(watch, status, reported ? NULL : error);
    if (status < 0 && !reported) {
        iter->state_ = STATE_FRAME_FAILED;
        return status;
    }
    iter->state_ = iter->call_ ? STATE_HAS_FRAME : STATE_DONE;
    iter->call_ = iter->call_ ? dwki_scope_caller(iter->call_) : NULL;
    iter->position_ = caller;
    bool is_known =
        iter->function_ || frame->function || frame->position.file || frame->position.line != 0;
    return is_known ? DWK_OK : DWK_END;
}

dwk_status dwk_address_frames(const dwk_context *context, uint64_t address,
                              dwk_source_frame *frames, size_t capacity, size_t *count,
                              dwk_error *error)
{
    outcome result = {DWK_OK, error};
    dwk_source_frame_iter iter = dwk_source_frame_begin(context, address);
    dwk_source_frame frame;
    dwk_status status;
    *count = 0;
    while ((status = dwk_source_frame_next(&iter, &frame, result.error)) != DWK_END) {
        if (!succeeded(&result, status))
            continue;
        if (*count < capacity)
            frames[*count] = frame;
        ++*count;
    }
    return result.status == DWK_OK && *count == 0 ? DWK_NOT_FOUND : result.status;
}

static dwk_status find_scopes(const dwk_context *context, uint64_t address,
                              dwk_address_scopes *scopes, dwk_error *error)
{
    dwki_place place;
    dwk_status status = dwki_place_at(context, address, &place, error);
    *scopes = (dwk_address_scopes){.unit = place.full, .address = place.address};
    if (status != DWK_OK || !place.function)
        return status;

    dwki_scopes around;
    DWKI_TRY(dwk_unit_die_at(place.full, place.function->offset, &scopes->function, error));
    DWKI_TRY(dwki_scopes_at(place.function, place.address, &around, error));
    if (around.call)
        DWKI_TRY(dwk_unit_die_at(place.full, around.call->offset, &scopes->inlined, error));
    return around.block ? dwk_unit_die_at(place.full, around.block->offset, &scopes->block, error)
                        : DWK_OK;
}

dwk_status dwk_address_scopes_find(const dwk_context *context, uint64_t address,
                                   dwk_address_scopes *scopes, dwk_error *error)
{
    dwki_memory_watch watch = dwki_context_watch(context);
    return dwki_watch_end(watch, find_scopes(context, address, scopes, error), error);
}
