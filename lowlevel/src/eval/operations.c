/* The operations that compute: DWARF 5, 2.5.1. */
#include "machine.h"

#include <dwki/fail.h>
#include <dwki/mem.h>

/* A call in progress. These are kept at the far end of the lent stack. */
typedef struct call_frame {
    dwk_expr_iter iter;
    const void *unit;
} call_frame;

enum {
    FRAME_ENTRIES = 3
};
_Static_assert(sizeof(call_frame) <= FRAME_ENTRIES * sizeof(dwk_value), "a frame fits");

static dwk_status fail_full(dwk_error *error)
{
    return dwki_fail(error, DWK_E_LIMIT, "the evaluator's stack is full");
}

dwk_status dwki_eval_push(dwk_eval *eval, dwk_value value, dwk_error *error)
{
    if (eval->size_ == eval->capacity_)
        return fail_full(error);
    eval->stack_[eval->size_++] = value;
    return DWK_OK;
}

static dwk_status push_number(dwk_eval *eval, uint64_t number, dwk_error *error)
{
    return dwki_eval_push(eval, dwki_value_of(wide_of(number), dwki_eval_generic(eval)), error);
}

static dwk_value *from_top(dwk_eval *eval, uint64_t index)
{
    return &eval->stack_[eval->size_ - 1 - (size_t)index];
}

/* DWK_OK if the answer is there, and otherwise asks. */
static dwk_status ask(dwk_eval *eval, dwk_eval_request request)
{
    bool is_type = request.kind == DWK_REQUEST_BASE_TYPE;
    if (eval->input_state_ & (is_type ? DWKI_EVAL_HAS_TYPE : DWKI_EVAL_HAS_INPUT))
        return DWK_OK;
    request.unit = eval->request_.unit;
    eval->request_ = request;
    eval->input_state_ |= DWKI_EVAL_ASKING;
    return DWK_NEED_INPUT;
}

static dwk_status ask_number(dwk_eval *eval, uint32_t kind, uint64_t number)
{
    return ask(eval, (dwk_eval_request){
                         .kind = kind, .number = number, .size = dwki_eval_generic(eval).size});
}

/* The base type that an operation names, or else the generic type. */
static dwk_status type_of(dwk_eval *eval, const dwk_expr_op *op, dwk_value_type *type)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < 2; i++)
        offset = op->kinds[i] == DWK_OPERAND_TYPE ? op->operands[i] : offset;
    *type = dwki_eval_generic(eval);
    if (offset != 0) {
        DWKI_TRY(ask_number(eval, DWK_REQUEST_BASE_TYPE, offset));
        *type = eval->type_;
    }
    return DWK_OK;
}

/* Asks, and pushes the answer in place of the entries that `op` takes. */
static dwk_status push_answer(dwk_eval *eval, const dwk_expr_op *op, dwk_eval_request request,
                              dwk_value_type type, dwk_error *error)
{
    DWKI_TRY(ask(eval, request));
    eval->size_ -= op->needs;
    wide bits = dwki_value_bits(&eval->input_);
    if (eval->input_.type.size != 0)
        return dwki_eval_push(eval, dwki_value_of(bits, eval->input_.type), error);
    return dwki_eval_push(eval, dwki_value_of(wide_low_bits(bits, 8U * request.size), type), error);
}

static dwk_status push_asked(dwk_eval *eval, const dwk_expr_op *op, uint32_t kind, uint64_t number,
                             uint64_t addend, dwk_error *error)
{
    DWKI_TRY(ask_number(eval, kind, number));
    eval->size_ -= op->needs;
    return push_number(eval, eval->input_.low + addend, error);
}

static dwk_status run_deref(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    dwk_value_type type;
    DWKI_TRY(type_of(eval, op, &type));
    DWKI_TRY(dwki_value_require_integer(from_top(eval, 0), error));
    uint64_t size = op->kinds[0] == DWK_OPERAND_NONE ? type.size : op->operands[0];
    if (size == 0 || size > sizeof(wide))
        return dwki_fail(error, DWK_E_MALFORMED, "a dereference has an impossible size");
    dwk_eval_request request = {
        .kind = DWK_REQUEST_MEMORY,
        .size = (uint8_t)size,
        .number = from_top(eval, 0)->low & dwki_address_mask(dwki_eval_generic(eval).size),
        .address_space = op->needs == 2 ? from_top(eval, 1)->low : 0,
    };
    return push_answer(eval, op, request, type, error);
}

static dwk_status run_typed(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    dwk_value_type type;
    DWKI_TRY(type_of(eval, op, &type));
    switch (dwk_expr_standard_opcode(op->opcode)) {
    case DWK_OP_convert: return dwki_value_convert(from_top(eval, 0), type, error);
    case DWK_OP_reinterpret:
        /* GCC moves a narrower value through the generic type. */
        if (type.size != from_top(eval, 0)->type.size && type.encoding != 0 &&
            from_top(eval, 0)->type.encoding != 0)
            return dwki_fail(error, DWK_E_MALFORMED, "DW_OP_reinterpret changes a value's size");
        *from_top(eval, 0) = dwki_value_of(dwki_value_bits(from_top(eval, 0)), type);
        return DWK_OK;
    case DWK_OP_const_type: {
        if (op->block.size != type.size)
            return dwki_fail(error, DWK_E_MALFORMED, "a constant's size is not that of its type");
        wide bits = dwki_bits_from_bytes(op->block, eval->iter_.encoding_.big_endian);
        return dwki_eval_push(eval, dwki_value_of(bits, type), error);
    }
    default: {
        dwk_eval_request request = {
            .kind = DWK_REQUEST_REGISTER, .size = type.size, .number = op->operands[0]};
        return push_answer(eval, op, request, type, error);
    }
    }
}

static uint64_t register_offset(const dwk_expr_op *op)
{
    return op->kinds[0] == DWK_OPERAND_SLEB   ? op->operands[0]
           : op->kinds[1] == DWK_OPERAND_SLEB ? op->operands[1]
                                              : 0;
}

static bool is_plain_deref(uint32_t opcode)
{
    return opcode == DWK_OP_deref || opcode == DWK_OP_deref_size ||
           dwk_expr_standard_opcode(opcode) == DWK_OP_deref_type;
}

/* Recognises the shapes that a call site can answer: a register, and what one points to. */
static dwk_status run_entry_value(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    dwk_value_type type = dwki_eval_generic(eval);
    dwk_eval_request request = {.kind = DWK_REQUEST_ENTRY_VALUE,
                                .size = type.size,
                                .number = DWK_NO_REGISTER,
                                .expression = op->block};
    dwk_expr_iter iter = dwk_expr_begin(op->block, eval->iter_.encoding_);
    dwk_expr_op inner;
    uint64_t number = 0;
    if (dwk_expr_next(&iter, &inner, NULL) == DWK_OK && dwk_expr_op_register(&inner, &number) &&
        register_offset(&inner) == 0) {
        bool is_indirect =
            dwk_expr_next(&iter, &inner, NULL) == DWK_OK && is_plain_deref(inner.opcode);
        if (inner.end == op->block.size && (is_indirect || inner.offset == 0)) {
            DWKI_TRY(type_of(eval, &inner, &type));
            request.number = number;
            request.is_indirect = is_indirect;
            request.size =
                inner.kinds[0] == DWK_OPERAND_U1 ? (uint8_t)inner.operands[0] : type.size;
        }
    }
    return push_answer(eval, op, request, type, error);
}

static dwk_status run_call(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    if (eval->depth_ == eval->max_depth_)
        return dwki_fail(error, DWK_E_LIMIT, "calls nest deeper than the evaluator's max_depth");
    if (eval->capacity_ - eval->size_ < FRAME_ENTRIES)
        return fail_full(error);
    DWKI_TRY(ask(eval, (dwk_eval_request){.kind = DWK_REQUEST_CALL,
                                          .number = op->operands[0],
                                          .in_section = op->opcode == DWK_OP_call_ref}));
    call_frame frame = {eval->iter_, eval->request_.unit};
    eval->capacity_ -= FRAME_ENTRIES;
    memcpy(&eval->stack_[eval->capacity_], &frame, sizeof frame);
    eval->depth_++;
    eval->iter_ = dwk_expr_begin(eval->request_.expression, eval->callee_encoding_);
    eval->request_.unit = eval->callee_unit_;
    return DWK_OK;
}

void dwki_eval_leave_call(dwk_eval *eval)
{
    call_frame frame;
    memcpy(&frame, &eval->stack_[eval->capacity_], sizeof frame);
    eval->capacity_ += FRAME_ENTRIES;
    eval->depth_--;
    eval->iter_ = frame.iter;
    eval->request_.unit = frame.unit;
}

static dwk_status run_branch(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    if (op->opcode == DWK_OP_bra && wide_is_zero(dwki_value_bits(&eval->stack_[--eval->size_])))
        return DWK_OK;
    if (!dwk_expr_seek(&eval->iter_, op->end + op->operands[0]))
        return dwki_fail(error, DWK_E_MALFORMED, "a branch leaves its expression");
    return DWK_OK;
}

/* Older compilers give a thread-local variable's offset as an address, which does not move. */
static uint64_t load_bias(const dwk_eval *eval)
{
    dwk_reader ahead = eval->iter_.reader_;
    uint32_t next = dwk_expr_standard_opcode(dwk_read_u8(&ahead));
    return next == DWK_OP_form_tls_address ? 0 : eval->load_bias_;
}

/* Moves the top entry down past `count` others. */
static dwk_status sink_top(dwk_eval *eval, size_t count)
{
    dwk_value top = *from_top(eval, 0);
    for (size_t i = 0; i < count; i++)
        *from_top(eval, i) = *from_top(eval, i + 1);
    *from_top(eval, count) = top;
    return DWK_OK;
}

static dwk_status run_request(dwk_eval *eval, const dwk_expr_op *op, uint32_t kind,
                              dwk_error *error)
{
    dwk_value_type type = dwki_eval_generic(eval);
    dwk_eval_request request = {.kind = kind, .size = type.size, .number = op->operands[0]};
    if (kind == DWK_REQUEST_WASM) {
        request.address_space = op->operands[0];
        request.number = op->operands[1];
    }
    request.in_section = kind == DWK_REQUEST_VARIABLE_VALUE;
    return push_answer(eval, op, request, type, error);
}

static dwk_status run_other(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    uint64_t number = 0;
    if (op->opcode >= DWK_OP_lit0 && op->opcode <= DWK_OP_lit31)
        return push_number(eval, op->opcode - DWK_OP_lit0, error);
    if (op->opcode >= DWK_OP_const1u && op->opcode <= DWK_OP_consts)
        return push_number(eval, op->operands[0], error);
    if (op->opcode != DWK_OP_LLVM_user && dwk_expr_op_register(op, &number))
        return push_asked(eval, op, DWK_REQUEST_REGISTER, number, register_offset(op), error);
    if (op->opcode >= DWK_OP_and && op->opcode <= DWK_OP_ne) {
        dwk_value *right = &eval->stack_[--eval->size_];
        return dwki_value_binary(op->opcode, from_top(eval, 0), right, dwki_eval_generic(eval),
                                 error);
    }
    /* An absolute DW_OP_GNU_encoded_addr needs no base. */
    if (op->opcode == DWK_OP_GNU_encoded_addr && op->operands[0] < DWK_EH_PE_pcrel)
        return push_number(eval, op->operands[1] + eval->load_bias_, error);
    if (op->opcode == DWK_OP_LLVM_user && op->sub_opcode == DWK_OP_LLVM_nop)
        return DWK_OK;
    return dwki_fail(error, DWK_E_UNSUPPORTED, "cannot evaluate this vendor's operation");
}

dwk_status dwki_eval_run(dwk_eval *eval, const dwk_expr_op *op, dwk_error *error)
{
    uint64_t operand = op->operands[0];
    switch (dwk_expr_standard_opcode(op->opcode)) {
    case DWK_OP_nop: return DWK_OK;
    case DWK_OP_addr: return push_number(eval, operand + load_bias(eval), error);
    case DWK_OP_dup:
    case DWK_OP_over:
    case DWK_OP_pick: return dwki_eval_push(eval, *from_top(eval, op->needs - 1U), error);
    case DWK_OP_drop: eval->size_--; return DWK_OK;
    case DWK_OP_swap:
    case DWK_OP_rot: return sink_top(eval, op->needs - 1U);
    case DWK_OP_abs:
    case DWK_OP_neg:
    case DWK_OP_not: return dwki_value_unary(op->opcode, from_top(eval, 0), error);
    case DWK_OP_plus_uconst: {
        dwk_value *top = from_top(eval, 0);
        DWKI_TRY(dwki_value_require_integer(top, error));
        *top = dwki_value_of(wide_add(dwki_value_bits(top), wide_of(operand)), top->type);
        return DWK_OK;
    }
    case DWK_OP_bra:
    case DWK_OP_skip: return run_branch(eval, op, error);
    case DWK_OP_call2:
    case DWK_OP_call4:
    case DWK_OP_call_ref: return run_call(eval, op, error);
    case DWK_OP_deref:
    case DWK_OP_deref_size:
    case DWK_OP_deref_type:
    case DWK_OP_xderef:
    case DWK_OP_xderef_size:
    case DWK_OP_xderef_type: return run_deref(eval, op, error);
    case DWK_OP_const_type:
    case DWK_OP_regval_type:
    case DWK_OP_convert:
    case DWK_OP_reinterpret: return run_typed(eval, op, error);
    case DWK_OP_entry_value: return run_entry_value(eval, op, error);
    case DWK_OP_fbreg: return push_asked(eval, op, DWK_REQUEST_FRAME_BASE, 0, operand, error);
    case DWK_OP_call_frame_cfa: return push_asked(eval, op, DWK_REQUEST_CFA, 0, 0, error);
    case DWK_OP_push_object_address:
        return push_asked(eval, op, DWK_REQUEST_OBJECT_ADDRESS, 0, 0, error);
    case DWK_OP_form_tls_address:
        return push_asked(eval, op, DWK_REQUEST_TLS_ADDRESS, from_top(eval, 0)->low, 0, error);
    case DWK_OP_addrx:
        return push_asked(eval, op, DWK_REQUEST_ADDRESS_INDEX, operand, load_bias(eval), error);
    case DWK_OP_constx: return push_asked(eval, op, DWK_REQUEST_ADDRESS_INDEX, operand, 0, error);
    case DWK_OP_GNU_parameter_ref: return run_request(eval, op, DWK_REQUEST_PARAMETER, error);
    case DWK_OP_GNU_variable_value: return run_request(eval, op, DWK_REQUEST_VARIABLE_VALUE, error);
    case DWK_OP_WASM_location: return run_request(eval, op, DWK_REQUEST_WASM, error);
    default: return run_other(eval, op, error);
    }
}
