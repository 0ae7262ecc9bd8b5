#include "query/variables/frame_eval.h"

#include "query/types/types_internal.h"
#include "query/unwind/unwind_arch.h"
#include "query/variables/statics.h"

#include <dwki/mem.h>

enum {
    MAX_DEPENDENCY_DEPTH = 32,
    MAX_DEPENDENCIES = 1000,
    X87_REGISTER_SIZE = 10,
    BITS_THAT_FLOATS_LACK = (1 << 29) - 1, /* of a double's fraction */
};

dwk_program dwk_unwinder_program(const dwk_unwinder *unwinder)
{
    dwk_program program = {.memory = dwk_unwinder_memory(unwinder)};
    program.modules = dwk_unwinder_modules(unwinder, &program.module_count);
    return program;
}

/* A location that still holds once the call has returned shows that the call preserves it. */
static bool outlasts_call(const dwki_frame_eval *run)
{
    const dwk_stack_frame *frame = run->scope->frame;
    return !(frame->flags & DWK_STACK_TAIL_CALL) && run->location.range.end > frame->address + 1;
}

static size_t read_register(dwki_frame_eval *run, uint64_t number, uint8_t bytes[16])
{
    const dwk_stack_frame *frame = run->scope->frame;
    if (!frame) {
        run->scope->budget->lacked_frame = true;
        return 0;
    }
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
        run->scope->budget->may_be_stale = true;
    return size;
}

/* Some registers hold a `float` or a `double` widened. The evaluator rounds it, on any host. */
static size_t narrow_float(uint8_t bytes[16], uint8_t wide_size, uint8_t size, bool big_endian)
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
                   (dwk_encoding){.version = 5, .address_size = 4, .big_endian = big_endian}, stack,
                   DWKI_COUNT(stack), NULL);
    while ((status = dwk_eval_next(&eval, &piece, NULL)) == DWK_NEED_INPUT) {
        const dwk_eval_request *request = dwk_eval_pending(&eval);
        dwk_eval_answer answer = {.bytes = {bytes, wide_size}};
        answer.type.encoding = DWK_ATE_float;
        answer.type.size = request->number == NARROW ? size : wide_size;
        dwk_eval_supply(&eval, &answer);
    }
    if (status != DWK_OK)
        return 0;
    dwk_value_to_bytes(&piece.value, big_endian, bytes);
    return size;
}

/* Four bytes from a register of eight, where they need not be its low ones. */
static size_t take_word(const dwk_target *target, uint32_t number, uint8_t bytes[16])
{
    const dwki_unwind_arch *arch = dwki_unwind_arch_of(target->arch);
    if (dwki_span_holds(arch->words_in_upper_half, number))
        return 4; /* such a target is big-endian */
    /* An integer may be kept there too, and then has bits that no `float` has. */
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, 8}, target->big_endian);
    bool is_float = (dwk_read_u64(&reader) & BITS_THAT_FLOATS_LACK) == 0;
    return dwki_span_holds(arch->floats_as_doubles, number) && is_float
               ? narrow_float(bytes, 8, 4, target->big_endian)
               : 8;
}

size_t dwki_frame_register(dwki_frame_eval *run, uint64_t number, uint64_t wanted_size,
                           uint8_t bytes[16])
{
    size_t size = read_register(run, number, bytes);
    if (size == 8 && wanted_size == 4)
        return take_word(dwk_unwinder_target(run->scope->frame->unwinder_), (uint32_t)number,
                         bytes);
    if (size != X87_REGISTER_SIZE)
        return size;
    if (wanted_size == 4 || wanted_size == 8)
        return narrow_float(bytes, X87_REGISTER_SIZE, (uint8_t)wanted_size, false);
    memset(bytes + size, 0, 16 - size);
    return 16;
}

static dwk_status answer_memory(dwki_frame_eval *run, const dwk_eval_request *request,
                                dwk_eval_answer *answer)
{
    dwk_memory memory = run->scope->program.memory;
    answer->bytes = (dwk_bytes){answer->buffer, request->size};
    if (request->address_space == 0 &&
        memory.read(memory.user, request->number, answer->buffer, request->size))
        return DWK_OK;
    run->scope->budget->memory_failed = true;
    return DWK_NOT_FOUND;
}

static dwk_status answer_frame_base(dwki_frame_eval *run, dwk_eval_answer *answer, dwk_error *error)
{
    dwk_attr attr;
    dwk_value value;
    const dwk_die *function = &run->scope->frame->function_;
    if (!function->unit)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_die_attr_inherited(function, DWK_AT_frame_base, &attr, error));
    DWKI_TRY(dwki_frame_value(run->scope, &attr, NULL, &value, error));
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

static dwk_status find_location(const dwki_eval_scope *scope, const dwk_attr *attr,
                                dwk_location_entry *location, dwk_error *error)
{
    if (!scope->frame && dwk_attr_kind_of(attr) == DWK_ATTR_LOCATION_LIST) {
        scope->budget->lacked_frame = true;
        return DWK_NOT_FOUND;
    }
    return dwk_attr_location_at(attr, scope->frame ? scope->frame->address : 0, location, error);
}

static dwk_status answer_call(const dwki_eval_scope *scope, const dwk_die *die,
                              dwk_eval_answer *answer, dwk_error *error)
{
    dwk_attr attr;
    dwk_location_entry location;
    dwk_status status = dwk_die_attr(die, DWK_AT_location, &attr, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    DWKI_TRY(find_location(scope, &attr, &location, error));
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
    DWKI_TRY(dwki_entry_value(run->scope->frame, unit, request, run->scope->budget, &value, error));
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

static bool needs_frame(uint32_t request)
{
    return request == DWK_REQUEST_FRAME_BASE || request == DWK_REQUEST_CFA ||
           request == DWK_REQUEST_TLS_ADDRESS || request == DWK_REQUEST_ENTRY_VALUE ||
           request == DWK_REQUEST_PARAMETER || request == DWK_REQUEST_WASM;
}

static dwk_status answer_request(dwki_frame_eval *run, const dwk_eval_request *request,
                                 dwk_eval_answer *answer, dwk_error *error)
{
    const dwk_stack_frame *frame = run->scope->frame;
    const dwk_unit *unit = request->unit ? request->unit : run->unit;
    dwk_die die;
    if (!frame && needs_frame(request->kind)) {
        run->scope->budget->lacked_frame = true;
        return DWK_NOT_FOUND;
    }
    switch (request->kind) {
    case DWK_REQUEST_OBJECT_ADDRESS:
        answer->number = run->scope->object ? *run->scope->object : 0;
        return found_if(run->scope->object != NULL);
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
        if (frame->thread_local_address_ && run->module &&
            frame->thread_local_address_(frame->user_, run->module, request->number,
                                         &answer->number))
            return DWK_OK;
        run->scope->budget->memory_failed = true;
        return DWK_NOT_FOUND;
    case DWK_REQUEST_ADDRESS_INDEX:
        return dwk_unit_address(unit, request->number, &answer->number, error);
    case DWK_REQUEST_BASE_TYPE: return answer_base_type(unit, request->number, answer, error);
    case DWK_REQUEST_ENTRY_VALUE:
    case DWK_REQUEST_PARAMETER: return answer_entry_value(run, unit, request, answer, error);
    case DWK_REQUEST_VARIABLE_VALUE:
        DWKI_TRY(requested_die(unit, request->number, true, &die, error));
        return dwki_variable_number(run->scope, &die, &answer->number, error);
    case DWK_REQUEST_CALL:
        DWKI_TRY(requested_die(unit, request->number, request->in_section, &die, error));
        return answer_call(run->scope, &die, answer, error);
    default: return DWK_NOT_FOUND;
    }
}

static bool supply(void *user, const dwk_eval_request *request, dwk_eval_answer *answer)
{
    dwki_frame_eval *run = user;
    if (run->failure < 0)
        return false;
    run->scope->budget->depth++;
    dwk_status status = answer_request(run, request, answer, &run->error);
    run->scope->budget->depth--;
    if (status < 0)
        run->failure = status;
    return status == DWK_OK;
}

bool dwki_eval_may_start(dwki_eval_budget *budget)
{
    if (budget->depth > MAX_DEPENDENCY_DEPTH || budget->started > MAX_DEPENDENCIES)
        return false;
    budget->started++;
    return true;
}

static bool is_address(uint32_t opcode)
{
    return opcode == DWK_OP_addr || opcode == DWK_OP_addrx || opcode == DWK_OP_GNU_addr_index;
}

dwk_status dwki_frame_eval_start(dwki_frame_eval *run, const dwki_eval_scope *scope,
                                 const dwk_unit *unit, bool registers_are_values)
{
    if (!dwki_eval_may_start(scope->budget))
        return DWK_NOT_FOUND;
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_stack_frame *frame = scope->frame;
    dwk_bytes expression = run->location.expression;
    run->scope = scope;
    run->unit = unit;
    run->variable = NULL;
    run->module = dwki_module_of(&scope->program, frame ? frame->module : NULL, unit);
    run->failure = DWK_OK;
    run->has_addresses = false;
    for (size_t i = 0; i < expression.size && !run->has_addresses; i++)
        run->has_addresses = is_address(expression.data[i]);
    if (run->has_addresses)
        run->next_piece = dwk_expr_begin(expression, info->encoding);
    const dwk_target *target =
        frame ? dwk_unwinder_target(frame->unwinder_) : dwk_context_target(info->context);
    dwk_eval_options options = {.struct_size = sizeof options,
                                .arch = target->arch,
                                .registers_are_values = registers_are_values,
                                .load_bias = run->module ? run->module->bias : 0};
    dwk_eval_begin(&run->eval, expression, info->encoding, run->stack, DWKI_COUNT(run->stack),
                   &options);
    return DWK_OK;
}

dwk_status dwki_frame_eval_begin(dwki_frame_eval *run, const dwki_eval_scope *scope,
                                 const dwk_attr *attr, bool registers_are_values, dwk_error *error)
{
    DWKI_TRY(find_location(scope, attr, &run->location, error));
    return dwki_frame_eval_start(run, scope, attr->unit, registers_are_values);
}

/* The first address in the next piece. That of a thread-local variable is just an offset. */
static bool find_address(dwk_expr_iter *iter, dwk_expr_op *address)
{
    bool found = false;
    dwk_expr_op op;
    while (dwk_expr_next(iter, &op, NULL) == DWK_OK && op.opcode != DWK_OP_piece &&
           op.opcode != DWK_OP_bit_piece) {
        if (found && dwk_expr_standard_opcode(op.opcode) == DWK_OP_form_tls_address)
            found = op.offset != address->end;
        if (!found && is_address(op.opcode)) {
            *address = op;
            found = true;
        }
    }
    return found;
}

/* Variables do not all move by their module's bias, so the evaluator gets one for each piece.
 * DWK_NOT_FOUND if the piece is in something that the linker dropped. */
static dwk_status bias_next_piece(dwki_frame_eval *run, dwk_error *error)
{
    dwk_expr_op op = {0};
    if (!run->has_addresses || !find_address(&run->next_piece, &op))
        return DWK_OK;
    if (!run->module)
        return dwki_in_section(dwk_unit_get_info(run->unit)->section,
                               dwki_fail(error, DWK_E_ARGUMENT, "the file is none of the modules"),
                               error);
    uint64_t stated = op.operands[0];
    if (op.opcode != DWK_OP_addr)
        DWKI_TRY(dwk_unit_address(run->unit, op.operands[0], &stated, error));
    uint64_t address = stated;
    DWKI_TRY(dwki_static_address(&run->scope->program, run->module, run->unit, run->variable,
                                 &address, error));
    run->eval.load_bias_ = address - stated;
    return DWK_OK;
}

dwk_status dwki_frame_eval_next(dwki_frame_eval *run, dwk_piece *piece, dwk_error *error)
{
    dwk_error failure;
    dwk_status linked = bias_next_piece(run, error);
    if (linked < 0)
        return linked;
    dwk_status status = dwk_eval_next_with(&run->eval, supply, run, piece, &failure);
    if (run->failure < 0)
        return dwki_fail_again(error, &run->error);
    if (status == DWK_E_UNAVAILABLE) {
        *piece = (dwk_piece){.kind = DWK_PIECE_UNAVAILABLE, .is_whole = true};
        return DWK_OK;
    }
    if (status == DWK_OK && linked == DWK_NOT_FOUND)
        piece->kind = DWK_PIECE_UNDEFINED;
    if (status >= 0)
        return status;
    if (!run->location.section)
        return dwki_fail_again(error, &failure);
    failure.offset += run->location.expression_offset;
    return dwki_in_section(run->location.section, dwki_fail_again(error, &failure), error);
}

dwk_status dwki_frame_value(const dwki_eval_scope *scope, const dwk_attr *attr,
                            const uint64_t *initial, dwk_value *value, dwk_error *error)
{
    dwki_frame_eval run;
    dwk_piece piece;
    DWKI_TRY(dwki_frame_eval_begin(&run, scope, attr, true, error));
    if (initial)
        DWKI_TRY(dwk_eval_push(&run.eval, *initial, error));
    dwk_status status = dwki_frame_eval_next(&run, &piece, error);
    if (status != DWK_OK || (piece.kind != DWK_PIECE_MEMORY && piece.kind != DWK_PIECE_VALUE))
        return status < 0 ? status : DWK_NOT_FOUND;
    *value = piece.value;
    return DWK_OK;
}
