/* What a function was entered with, from the call-site entry of its caller (DWARF 5, 2.5.1.7). */
#include "query/types/types_internal.h"
#include "query/unwind/call_sites.h"
#include "query/variables/frame_eval.h"

static bool calls(const dwk_stack_frame *caller, const dwki_call_site *site, uint64_t entry,
                  dwki_eval_budget *budget)
{
    dwki_routine routine = dwki_frame_routine(caller);
    uint64_t target;
    if (dwki_call_site_target(caller->unwinder_, &routine, site, &target))
        return target == entry;
    dwk_attr attr;
    dwk_value value;
    dwki_eval_scope scope = dwki_frame_scope(caller, budget);
    return dwki_call_attr(&site->die, DWK_AT_call_target, DWK_AT_GNU_call_site_target, &attr) &&
           dwki_frame_value(&scope, &attr, NULL, &value, NULL) == DWK_OK && value.low == entry;
}

static bool is_passed_in(const dwk_die *parameter, uint64_t wanted_register)
{
    dwk_attr attr;
    dwk_bytes location;
    if (dwk_die_attr(parameter, DWK_AT_location, &attr, NULL) != DWK_OK ||
        dwk_attr_block(&attr, &location, NULL) != DWK_OK)
        return false;
    dwk_expr_iter iter = dwk_expr_begin(location, dwk_unit_get_info(attr.unit)->encoding);
    dwk_expr_op op;
    uint64_t number;
    return dwk_expr_next(&iter, &op, NULL) == DWK_OK && op.end == location.size &&
           (op.opcode == DWK_OP_regx || (op.opcode >= DWK_OP_reg0 && op.opcode <= DWK_OP_reg31)) &&
           dwk_expr_op_register(&op, &number) && number == wanted_register;
}

static bool stands_for(const dwk_die *parameter, const dwk_unit *unit, uint64_t offset)
{
    dwk_attr attr;
    dwk_die formal;
    return dwki_call_attr(parameter, DWK_AT_call_parameter, DWK_AT_abstract_origin, &attr) &&
           dwk_attr_reference(&attr, &formal, NULL) == DWK_OK && formal.unit == unit &&
           formal.offset - dwk_unit_get_info(unit)->offset == offset;
}

/* The attribute of the site that holds the value asked for. */
static bool find_value(const dwki_call_site *site, const dwk_unit *unit,
                       const dwk_eval_request *request, dwk_attr *attr)
{
    dwk_die_iter iter = dwk_die_begin_at(&site->die, DWK_WALK_CHILDREN);
    dwk_die parameter;
    while (dwk_die_next(&iter, &parameter, NULL) == DWK_OK) {
        if (request->kind == DWK_REQUEST_PARAMETER ? !stands_for(&parameter, unit, request->number)
                                                   : !is_passed_in(&parameter, request->number))
            continue;
        return request->is_indirect ? dwki_call_attr(&parameter, DWK_AT_call_data_value,
                                                     DWK_AT_GNU_call_site_data_value, attr)
                                    : dwki_call_attr(&parameter, DWK_AT_call_value,
                                                     DWK_AT_GNU_call_site_value, attr);
    }
    return false;
}

dwk_status dwki_entry_value(const dwk_stack_frame *frame, const dwk_unit *unit,
                            const dwk_eval_request *request, dwki_eval_budget *budget,
                            dwk_value *value, dwk_error *error)
{
    dwk_stack_frame caller = *frame;
    if (frame->entry_ == 0 || dwki_stack_step_out(&caller, NULL) != DWK_OK)
        return DWK_NOT_FOUND;
    /* A frame that a signal interrupted may stand at a return address, but made no call. */
    bool is_after_call = caller.machine.flags & DWK_UNWIND_AFTER_CALL;
    if (!is_after_call && !(caller.flags & DWK_STACK_TAIL_CALL))
        return DWK_NOT_FOUND;

    dwki_routine routine = dwki_frame_routine(&caller);
    dwki_call_site site;
    dwk_attr attr;
    if (!dwki_call_site_at(&routine, caller.machine.pc, is_after_call, &site) ||
        !find_value(&site, unit, request, &attr) || !calls(&caller, &site, frame->entry_, budget) ||
        dwki_may_tail_call_itself(frame->unwinder_, frame->entry_))
        return DWK_NOT_FOUND;
    dwki_eval_scope scope = dwki_frame_scope(&caller, budget);
    return dwki_frame_value(&scope, &attr, NULL, value, error);
}
