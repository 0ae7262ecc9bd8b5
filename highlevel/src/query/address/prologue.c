/* Where a function's body starts, so that a breakpoint there finds the parameters in place. */
#include "query/address/address_index.h"
#include "query/types/types_internal.h"
#include "sections/context/services.h"
#include "sections/info/language.h"

#include <dwarf/highlevel/lists.h>

/* From the entry of a function or inlined call to the end of the range that holds it (DWARF 5,
 * 2.18). DWK_NOT_FOUND if it has no code. */
static dwk_status entry_range(const dwk_die *function, dwk_range *range, dwk_error *error)
{
    dwk_list_iter iter;
    dwk_attr attr;
    DWKI_TRY(dwk_die_ranges(function, &iter, error));
    dwk_status status = dwk_range_next(&iter, range, error);
    if (status != DWK_OK)
        return status == DWK_END ? DWK_NOT_FOUND : status;
    status = dwk_die_attr(function, DWK_AT_entry_pc, &attr, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;

    uint64_t entry = range->begin + attr.raw;
    if (dwk_attr_kind_of(&attr) != DWK_ATTR_CONSTANT)
        DWKI_TRY(dwk_attr_address(&attr, &entry, error));
    /* GCC may enter an inlined call in an empty range, where its frame would not show. */
    for (dwk_range part = *range; status == DWK_OK; status = dwk_range_next(&iter, &part, error)) {
        if (part.begin <= entry && entry < part.end) {
            *range = (dwk_range){entry, part.end};
            break;
        }
    }
    return status < 0 ? status : DWK_OK;
}

/* An assembler gives each instruction a row, and the first is no prologue. */
static bool is_assembly(const dwk_unit *unit)
{
    return dwki_unit_language(unit).traits & DWKI_LANGUAGE_IS_ASSEMBLY;
}

/* The first row of `code`, and the one that ends the prologue: the row that is marked so or, as GCC
 * marks none, the second statement. With neither, that is the first row too. */
static dwk_status find_body(const dwki_place *place, dwk_range code, dwk_line_row *opening,
                            dwk_line_row *body, dwk_error *error)
{
    dwk_line_iter iter;
    dwk_line_row row;
    size_t statements = 0;
    DWKI_TRY(dwki_rows_before(place->unit, code.begin, place->function, &iter, error));
    for (size_t i = 0; i < DWKI_MAX_ROWS_SCANNED; i++) {
        DWKI_TRY(dwk_line_next(&iter, &row, error));
        if (row.address >= code.end || (row.flags & DWK_LINE_END_SEQUENCE))
            break;
        bool is_marked = row.flags & DWK_LINE_PROLOGUE_END;
        if (row.address < code.begin || row.line == 0 ||
            !(is_marked || (row.flags & DWK_LINE_IS_STMT)))
            continue;
        if (++statements == 1)
            *opening = row;
        if (statements <= 2 || is_marked)
            *body = row;
        if (is_marked)
            break;
    }
    return statements > 0 ? DWK_OK : DWK_NOT_FOUND;
}

/* DWK_NOT_FOUND if no function starts at the place. With `any_row`, the breakpoint is the
 * function's, whichever row at the entry gave its line. */
static dwk_status move_to_body(const dwki_place *place, bool any_row, dwk_line_address *breakpoint,
                               dwk_error *error)
{
    dwk_die function;
    dwk_range code;
    dwk_line_row opening = {0}, body = {0};
    if (!place->function)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_unit_die_at(place->function->unit, place->function->offset, &function, error));
    DWKI_TRY(entry_range(&function, &code, error));
    if (code.begin != place->address)
        return DWK_NOT_FOUND;
    if (is_assembly(place->full))
        return DWK_OK;
    dwk_status status = find_body(place, code, &opening, &body, error);
    if (status != DWK_OK)
        return status < 0 ? status : DWK_OK;
    if (!any_row && opening.line != breakpoint->position.line)
        return DWK_OK;
    breakpoint->address += body.address - place->address;
    status = dwki_row_position(place->unit, &body, &breakpoint->position, error);
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_skip_prologue(const dwk_context *program, const dwk_unit *unit,
                              dwk_line_address *breakpoint, dwk_error *error)
{
    dwki_place place;
    DWKI_TRY(dwki_place_from(program, unit, breakpoint->address, &place, error));
    return move_to_body(&place, false, breakpoint, error);
}

static dwk_status find_breakpoint(const dwk_context *context, const dwk_die *function,
                                  dwk_line_address *breakpoint, dwk_error *error)
{
    dwk_range code;
    DWKI_TRY(entry_range(function, &code, error));
    const dwk_context *holder = dwki_unit_program(function->unit);
    *breakpoint = (dwk_line_address){.address = code.begin};
    if (function->tag == DWK_TAG_subprogram && dwki_is_contested(holder, code.begin) &&
        !dwki_function_is_live(holder, function, code))
        return DWK_NOT_FOUND;
    if (holder != context || dwki_context_is_moved(context))
        DWKI_TRY(
            dwk_context_unmap_address(context, holder, code.begin, &breakpoint->address, error));

    dwki_place place;
    dwk_line_row row;
    DWKI_TRY(dwki_place_from(context, function->unit, breakpoint->address, &place, error));
    if (!place.function)
        return DWK_NOT_FOUND;
    if (place.full == function->unit && dwki_is_overlaid(context, place.address))
        DWKI_TRY(dwki_function_among(place.full, place.address, function->offset, &place.function,
                                     error));
    dwk_status status = dwki_row_at(place.unit, place.address, place.function, &row, error);
    if (status == DWK_OK)
        status = dwki_row_position(place.unit, &row, &breakpoint->position, error);
    if (status >= 0 && function->tag != DWK_TAG_inlined_subroutine)
        return move_to_body(&place, true, breakpoint, error);
    return status < 0 ? status : DWK_OK;
}

dwk_status dwk_function_breakpoint(const dwk_context *context, const dwk_die *function,
                                   dwk_line_address *breakpoint, dwk_error *error)
{
    if (function->tag != DWK_TAG_subprogram && function->tag != DWK_TAG_inlined_subroutine)
        return DWK_NOT_FOUND;
    dwki_memory_watch watch = dwki_context_watch(context);
    return dwki_watch_end(watch, find_breakpoint(context, function, breakpoint, error), error);
}
