#include "query/variables/frame_eval.h"

#include "query/types/types_internal.h"

#include <dwki/mem.h>

enum {
    MAX_DEPENDENCY_DEPTH = 32,
    MAX_DEPENDENCIES = 1000,
    X87_REGISTER_SIZE = 10,
};

/* A location that still holds once the call has returned shows that the call preserves it. */
static bool outlasts_call(const dwki_frame_eval *run)
{
    return !(run->frame->flags & DWK_STACK_TAIL_CALL) &&
           run->location.range.end > run->frame->address + 1;
}

static size_t read_register(dwki_frame_eval *run, uint64_t number, uint8_t bytes[16])
{
    const dwk_stack_frame *frame = run->frame;
    const dwk_target *target = dwk_unwinder_target(frame->unwinder_);
    const dwk_abi *abi = dwk_arch_abi(target->arch);
    if (frame->flags & DWK_STACK_TAIL_CALL && number == abi->stack_pointer) {
        /* At its jump, a function has the stack pointer that it was entered with. */
        dwk_value value = {.low = frame->machine.cfa - (uint64_t)abi->initial_cfa_offset,
                           .type.size = target->address_size};
        dwk_value_to_bytes(&value, target->big_endian, bytes);
        return frame->machine.flags & DWK_UNWIND_HAS_CFA ? value.type.size : 0;
    }
    if (number > UINT32_MAX)
        return 0;
    size_t size = dwk_registers_get_bytes(&frame->machine.registers, (uint32_t)number, bytes, 16,
                                          target->big_endian);
    if (size > 0 || dwk_register_is_callee_saved(target->arch, number))
        return size;
    size = dwk_registers_get_bytes(&frame->inherited_, (uint32_t)number, bytes, 16,
                                   target->big_endian);
    if (size > 0 && !outlasts_call(run))
        run->budget->may_be_stale = true;
    return size;
}

/* An x87 register holds a `float` or a `double` widened. The evaluator rounds it, on any host. */
static size_t narrow_x87(uint8_t bytes[16], uint8_t size)
{
    enum {
        WIDE = 1,
        NARROW = 2
    }; /* stand for the offsets of two base types */
    static const uint8_t convert[] = {DWK_OP_regval_type, 0,      WIDE,
                                      DWK_OP_convert,     NARROW, DWK_OP_stack_value};
    dwk_value stack[2];
    dwk_eval eval;
    dwk_piece piece;
    dwk_status status;
    dwk_eval_begin(&eval, (dwk_bytes){convert, sizeof convert},
                   (dwk_encoding){.version = 5, .address_size = 4}, stack, DWKI_COUNT(stack), NULL);
    while ((status = dwk_eval_next(&eval, &piece, NULL)) == DWK_NEED_INPUT) {
        const dwk_eval_request *request = dwk_eval_pending(&eval);
        dwk_eval_answer answer = {.bytes = {bytes, X87_REGISTER_SIZE}};
        answer.type.encoding = DWK_ATE_float;
        answer.type.size = request->number == NARROW ? size : X87_REGISTER_SIZE;
        dwk_eval_supply(&eval, &answer);
    }
    if (status != DWK_OK)
        return 0;
    dwk_value_to_bytes(&piece.value, false, bytes);
    return size;
}

size_t dwki_frame_register(dwki_frame_eval *run, uint64_t number, uint64_t wanted_size,
                           uint8_t bytes[16])
{
    size_t size = read_register(run, number, bytes);
    if (size != X87_REGISTER_SIZE)
        return size;
    if (wanted_size == 4 || wanted_size == 8)
        return narrow_x87(bytes, (uint8_t)wanted_size);
    memset(bytes + size, 0, 16 - size);
    return 16;
}

static dwk_status answer_memory(dwki_frame_eval *run, const dwk_eval_request *request,
                                dwk_eval_answer *answer)
{
    dwk_memory memory = dwk_unwinder_memory(run->frame->unwinder_);
    answer->bytes = (dwk_bytes){answer->buffer, request->size};
    if (request->address_space == 0 &&
        memory.read(memory.user, request->number, answer->buffer, request->size))
        return DWK_OK;
    run->budget->memory_failed = true;
    return DWK_NOT_FOUND;
}

static dwk_status answer_frame_base(dwki_frame_eval *run, dwk_eval_answer *answer, dwk_error *error)
{
    dwk_attr attr;
    dwk_value value;
    if (!run->frame->function_.unit)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_die_attr_inherited(&run->frame->function_, DWK_AT_frame_base, &attr, error));
    DWKI_TRY(dwki_frame_value(run->frame, &attr, NULL, run->budget, &value, error));
    answer->number = value.low;
    return DWK_OK;
}

static dwk_status requested_die(const dwk_unit *unit, uint64_t offset, bool in_section,
                                dwk_die *die, dwk_error *error)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    return in_section ? dwk_die_at(info->context, offset, die, error)
                      : dwk_unit_die_at(unit, info->offset + offset, die, error);
}

static dwk_status answer_base_type(const dwk_unit *unit, uint64_t offset, dwk_eval_answer *answer,
                                   dwk_error *error)
{
    dwk_die type;
    uint64_t size;
    uint32_t encoding;
    const char *name;
    DWKI_TRY(requested_die(unit, offset, false, &type, error));
    DWKI_TRY(dwk_type_size(&type, &size, error));
    DWKI_TRY(dwk_type_encoding(&type, &encoding, error));
    if (size > sizeof answer->buffer)
        return DWK_NOT_FOUND;
    answer->type = (dwk_value_type){.encoding = (uint8_t)encoding, .size = (uint8_t)size};
    /* Only its name tells `__float128` from x86's `long double`. */
    if (encoding == DWK_ATE_float && dwk_die_name(&type, &name, NULL) == DWK_OK &&
        strstr(name, "128"))
        answer->type.float_format = DWK_FLOAT_IEEE;
    return DWK_OK;
}

static dwk_status answer_call(const dwk_stack_frame *frame, const dwk_die *die,
                              dwk_eval_answer *answer, dwk_error *error)
{
    dwk_attr attr;
    dwk_location_entry location;
    dwk_status status = dwk_die_attr(die, DWK_AT_location, &attr, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    DWKI_TRY(dwk_attr_location_at(&attr, frame->address, &location, error));
    answer->bytes = location.expression;
    answer->unit = die->unit;
    answer->encoding = dwk_unit_get_info(die->unit)->encoding;
    return DWK_OK;
}

static dwk_status answer_entry_value(dwki_frame_eval *run, const dwk_unit *unit,
                                     const dwk_eval_request *request, dwk_eval_answer *answer,
                                     dwk_error *error)
{
    dwk_value value;
    DWKI_TRY(dwki_entry_value(run->frame, unit, request, run->budget, &value, error));
    if (value.type.encoding == 0) {
        answer->number = value.low;
        return DWK_OK;
    }
    dwk_value_to_bytes(&value, dwk_unit_get_info(unit)->encoding.big_endian, answer->buffer);
    answer->bytes = (dwk_bytes){answer->buffer, value.type.size};
    answer->type = value.type;
    return DWK_OK;
}

static dwk_status found_if(bool condition)
{
    return condition ? DWK_OK : DWK_NOT_FOUND;
}

static dwk_status answer_request(dwki_frame_eval *run, const dwk_eval_request *request,
                                 dwk_eval_answer *answer, dwk_error *error)
{
    const dwk_stack_frame *frame = run->frame;
    const dwk_unit *unit = request->unit ? request->unit : run->unit;
    dwk_die die;
    switch (request->kind) {
    case DWK_REQUEST_REGISTER:
        answer->bytes =
            (dwk_bytes){answer->buffer,
                        dwki_frame_register(run, request->number, request->size, answer->buffer)};
        return found_if(answer->bytes.size > 0);
    case DWK_REQUEST_MEMORY: return answer_memory(run, request, answer);
    case DWK_REQUEST_FRAME_BASE: return answer_frame_base(run, answer, error);
    case DWK_REQUEST_CFA:
        answer->number = frame->machine.cfa;
        return found_if(frame->machine.flags & DWK_UNWIND_HAS_CFA);
    case DWK_REQUEST_TLS_ADDRESS:
        if (frame->thread_local_address_ && frame->module &&
            frame->thread_local_address_(frame->user_, frame->module, request->number,
                                         &answer->number))
            return DWK_OK;
        run->budget->memory_failed = true;
        return DWK_NOT_FOUND;
    case DWK_REQUEST_ADDRESS_INDEX:
        return dwk_unit_address(unit, request->number, &answer->number, error);
    case DWK_REQUEST_BASE_TYPE: return answer_base_type(unit, request->number, answer, error);
    case DWK_REQUEST_ENTRY_VALUE:
    case DWK_REQUEST_PARAMETER: return answer_entry_value(run, unit, request, answer, error);
    case DWK_REQUEST_VARIABLE_VALUE:
        DWKI_TRY(requested_die(unit, request->number, true, &die, error));
        return dwki_variable_number(frame, &die, run->budget, &answer->number, error);
    case DWK_REQUEST_CALL:
        DWKI_TRY(requested_die(unit, request->number, request->in_section, &die, error));
        return answer_call(frame, &die, answer, error);
    default: return DWK_NOT_FOUND;
    }
}

static bool supply(void *user, const dwk_eval_request *request, dwk_eval_answer *answer)
{
    dwki_frame_eval *run = user;
    if (run->failure < 0)
        return false;
    run->budget->depth++;
    dwk_status status = answer_request(run, request, answer, &run->error);
    run->budget->depth--;
    if (status < 0)
        run->failure = status;
    return status == DWK_OK;
}

dwk_status dwki_frame_eval_begin(dwki_frame_eval *run, const dwk_stack_frame *frame,
                                 const dwk_attr *attr, bool registers_are_values,
                                 dwki_eval_budget *budget, dwk_error *error)
{
    if (budget->depth > MAX_DEPENDENCY_DEPTH || budget->started > MAX_DEPENDENCIES)
        return DWK_NOT_FOUND;
    budget->started++;
    run->frame = frame;
    run->unit = attr->unit;
    run->budget = budget;
    run->failure = DWK_OK;
    DWKI_TRY(dwk_attr_location_at(attr, frame->address, &run->location, error));
    dwk_eval_options options = {.struct_size = sizeof options,
                                .arch = dwk_unwinder_target(frame->unwinder_)->arch,
                                .registers_are_values = registers_are_values,
                                .load_bias = frame->module ? frame->module->bias : 0};
    dwk_eval_begin(&run->eval, run->location.expression, dwk_unit_get_info(attr->unit)->encoding,
                   run->stack, DWKI_COUNT(run->stack), &options);
    return DWK_OK;
}

dwk_status dwki_frame_eval_next(dwki_frame_eval *run, dwk_piece *piece, dwk_error *error)
{
    dwk_error failure;
    dwk_status status = dwk_eval_next_with(&run->eval, supply, run, piece, &failure);
    if (run->failure < 0)
        return dwki_fail_again(error, &run->error);
    if (status == DWK_E_UNAVAILABLE) {
        *piece = (dwk_piece){.kind = DWK_PIECE_UNAVAILABLE, .is_whole = true};
        return DWK_OK;
    }
    if (status >= 0)
        return status;
    failure.offset += run->location.expression_offset;
    return dwki_in_section(run->location.section, dwki_fail_again(error, &failure), error);
}

dwk_status dwki_frame_value(const dwk_stack_frame *frame, const dwk_attr *attr,
                            const uint64_t *initial, dwki_eval_budget *budget, dwk_value *value,
                            dwk_error *error)
{
    dwki_frame_eval run;
    dwk_piece piece;
    DWKI_TRY(dwki_frame_eval_begin(&run, frame, attr, true, budget, error));
    if (initial)
        DWKI_TRY(dwk_eval_push(&run.eval, *initial, error));
    dwk_status status = dwki_frame_eval_next(&run, &piece, error);
    if (status != DWK_OK || (piece.kind != DWK_PIECE_MEMORY && piece.kind != DWK_PIECE_VALUE))
        return status < 0 ? status : DWK_NOT_FOUND;
    *value = piece.value;
    return DWK_OK;
}
