/* The evaluator's driver: requests and answers, limits, and locations (DWARF 5, 2.6). */
#include "machine.h"

#include <dwki/fail.h>

enum {
    DEFAULT_MAX_STEPS = 100000,
    DEFAULT_MAX_DEPTH = 16,
};

/* Makes a failure final. */
static dwk_status record_failure(dwk_eval *eval, dwk_status status, const char *what)
{
    eval->status_ = status;
    eval->failure_ = what;
    eval->input_state_ = 0;
    return status;
}

void dwk_eval_begin(dwk_eval *eval, dwk_bytes expression, dwk_encoding encoding, dwk_value *stack,
                    size_t capacity, const dwk_eval_options *options)
{
    dwk_eval_options known;
    dwki_options_copy(&known, sizeof known, options);
    *eval = (dwk_eval){
        .iter_ = dwk_expr_begin(expression, encoding),
        .stack_ = stack,
        .capacity_ = capacity,
        .load_bias_ = known.load_bias,
        .arch_ = known.arch,
        .steps_left_ = known.max_steps ? known.max_steps : DEFAULT_MAX_STEPS,
        .max_depth_ = known.max_depth ? known.max_depth : DEFAULT_MAX_DEPTH,
        .registers_are_values_ = known.registers_are_values,
    };
    dwk_error failure;
    if (dwki_options_check(options, &failure) != DWK_OK)
        record_failure(eval, failure.status, failure.what);
    if (encoding.address_size == 0 || encoding.address_size > 8)
        record_failure(eval, DWK_E_ARGUMENT, "the address size is not 1 to 8");
}

dwk_status dwk_eval_push(dwk_eval *eval, uint64_t value, dwk_error *error)
{
    return dwki_eval_push(eval, dwki_value_of(wide_of(value), dwki_eval_generic(eval)), error);
}

const dwk_eval_request *dwk_eval_pending(const dwk_eval *eval)
{
    return eval->input_state_ & DWKI_EVAL_ASKING ? &eval->request_ : NULL;
}

static dwk_value_type accept_type(dwk_eval *eval, dwk_value_type type)
{
    if (type.size == 0 || type.size > sizeof(wide))
        record_failure(eval, DWK_E_UNSUPPORTED, "a base type is not 1 to 16 bytes long");
    if (type.encoding == DWK_ATE_float && type.float_format == DWK_FLOAT_DEFAULT) {
        bool is_x87 = type.size == 10 || type.size == 12 ||
                      (type.size == 16 && dwk_arch_abi(eval->arch_)->long_double_is_x87);
        type.float_format = is_x87 ? DWK_FLOAT_X87 : DWK_FLOAT_IEEE;
    }
    return type;
}

static void accept_value(dwk_eval *eval, const dwk_eval_answer *answer)
{
    const dwk_eval_request *request = &eval->request_;
    wide bits = wide_of(answer->number);
    if (answer->bytes.size != 0)
        bits = dwki_bits_from_bytes(answer->bytes, eval->iter_.encoding_.big_endian);
    eval->input_ = (dwk_value){.low = bits.low, .high = bits.high};
    size_t given = answer->bytes.size != 0 ? answer->bytes.size : sizeof answer->number;
    if (request->kind == DWK_REQUEST_MEMORY && given < request->size)
        record_failure(eval, DWK_E_ARGUMENT, "an answer has fewer bytes than were asked for");
    bool may_be_typed = request->kind == DWK_REQUEST_ENTRY_VALUE ||
                        request->kind == DWK_REQUEST_PARAMETER ||
                        request->kind == DWK_REQUEST_VARIABLE_VALUE;
    if (may_be_typed && answer->type.size != 0)
        eval->input_.type = accept_type(eval, answer->type);
}

static void accept_callee(dwk_eval *eval, const dwk_eval_answer *answer)
{
    bool has_encoding = answer->encoding.address_size != 0;
    eval->request_.expression = answer->bytes;
    eval->callee_unit_ = answer->unit ? answer->unit : eval->request_.unit;
    eval->callee_encoding_ = has_encoding ? answer->encoding : eval->iter_.encoding_;
    if (eval->callee_encoding_.address_size != eval->iter_.encoding_.address_size)
        record_failure(eval, DWK_E_UNSUPPORTED, "a called expression has another address size");
}

void dwk_eval_supply(dwk_eval *eval, const dwk_eval_answer *answer)
{
    if (!dwk_eval_pending(eval))
        return;
    bool is_type = eval->request_.kind == DWK_REQUEST_BASE_TYPE;
    eval->input_state_ ^= DWKI_EVAL_ASKING | (is_type ? DWKI_EVAL_HAS_TYPE : DWKI_EVAL_HAS_INPUT);
    if (is_type)
        eval->type_ = accept_type(eval, answer->type);
    else if (eval->request_.kind == DWK_REQUEST_CALL)
        accept_callee(eval, answer);
    else
        accept_value(eval, answer);
}

void dwk_eval_decline(dwk_eval *eval)
{
    if (dwk_eval_pending(eval))
        eval->input_state_ = DWKI_EVAL_DECLINED;
}

/* The next operation, returning from calls that have ended. */
static dwk_status fetch(dwk_eval *eval, dwk_expr_op *op, dwk_error *error)
{
    dwk_status status;
    while ((status = dwk_expr_next(&eval->iter_, op, error)) == DWK_END && eval->depth_ > 0)
        dwki_eval_leave_call(eval);
    if (status == DWK_END)
        return status;
    eval->offset_ = op->offset;
    if (eval->steps_left_ == 0)
        return dwki_fail(error, DWK_E_LIMIT, "the expression runs past the evaluator's max_steps");
    eval->steps_left_--;
    return status;
}

static bool is_piece(const dwk_expr_op *op)
{
    return op->opcode == DWK_OP_piece || op->opcode == DWK_OP_bit_piece;
}

static dwk_status close_piece(dwk_eval *eval, const dwk_expr_op *op, dwk_piece *piece,
                              dwk_error *error)
{
    piece->is_bit_piece = op->opcode == DWK_OP_bit_piece;
    if (!piece->is_bit_piece && op->operands[0] > UINT64_MAX / 8)
        return dwki_fail(error, DWK_E_OVERFLOW, "a piece's size in bits does not fit 64 bits");
    piece->bit_size = piece->is_bit_piece ? op->operands[0] : op->operands[0] * 8;
    piece->bit_offset = op->operands[1];
    eval->has_pieces_ = true;
    eval->piece_is_open_ = false;
    return DWK_OK;
}

/* At the end of the expression. What follows the last piece describes nothing. */
static dwk_status close_whole(dwk_eval *eval, dwk_piece *piece)
{
    eval->status_ = DWK_END;
    piece->is_whole = true;
    return eval->has_pieces_ ? DWK_END : DWK_OK;
}

/* After a location, only its size may come. */
static dwk_status close_location(dwk_eval *eval, dwk_piece *piece, dwk_error *error)
{
    dwk_expr_op op;
    dwk_status status;
    while ((status = fetch(eval, &op, error)) == DWK_OK) {
        if (is_piece(&op))
            return close_piece(eval, &op, piece, error);
        if (op.opcode == DWK_OP_GNU_uninit)
            piece->is_uninitialized = true;
        else if (op.opcode != DWK_OP_nop)
            return dwki_fail(error, DWK_E_MALFORMED,
                             "an operation follows a register or an implicit location");
    }
    return status == DWK_END ? close_whole(eval, piece) : status;
}

static const char *unavailable_text(uint32_t request_kind)
{
    switch (request_kind) {
    case DWK_REQUEST_REGISTER: return "a register that the expression reads is not available";
    case DWK_REQUEST_MEMORY: return "memory that the expression reads is not available";
    case DWK_REQUEST_ENTRY_VALUE:
    case DWK_REQUEST_PARAMETER: return "a value from the function's entry is not available";
    default: return "an input of the expression is not available";
    }
}

/* Passes over the rest of a piece whose request was declined. */
static dwk_status skip_piece(dwk_eval *eval, dwk_piece *piece, dwk_error *error)
{
    uint64_t declined_at = eval->offset_;
    eval->input_state_ = 0;
    eval->size_ = 0;
    piece->kind = DWK_PIECE_UNAVAILABLE;
    dwk_expr_op op;
    dwk_status status;
    while ((status = fetch(eval, &op, error)) == DWK_OK) {
        if (is_piece(&op))
            return close_piece(eval, &op, piece, error);
    }
    if (status != DWK_END)
        return status;
    eval->offset_ = declined_at;
    return dwki_fail(error, DWK_E_UNAVAILABLE, unavailable_text(eval->request_.kind));
}

static void pop_location(dwk_eval *eval, uint32_t kind, dwk_piece *piece)
{
    piece->kind = kind;
    piece->value = eval->stack_[--eval->size_];
    if (kind == DWK_PIECE_MEMORY)
        piece->number = piece->value.low & dwki_address_mask(dwki_eval_generic(eval).size);
}

/* Fills in `piece` if the operation completes a location. */
static bool take_location(dwk_eval *eval, const dwk_expr_op *op, dwk_piece *piece)
{
    switch (op->opcode) {
    case DWK_OP_stack_value: pop_location(eval, DWK_PIECE_VALUE, piece); return true;
    case DWK_OP_implicit_value:
        piece->kind = DWK_PIECE_BYTES;
        piece->bytes = op->block;
        return true;
    case DWK_OP_implicit_pointer:
    case DWK_OP_GNU_implicit_pointer:
        piece->kind = DWK_PIECE_POINTER;
        piece->number = op->operands[0];
        piece->pointer_offset = (int64_t)op->operands[1];
        return true;
    case DWK_OP_GNU_uninit:
    case DWK_OP_piece:
    case DWK_OP_bit_piece:
        piece->is_uninitialized = op->opcode == DWK_OP_GNU_uninit;
        if (eval->piece_is_open_ && eval->size_ > 0)
            pop_location(eval, DWK_PIECE_MEMORY, piece);
        return true;
    default:
        if (!dwki_eval_names_register(op->opcode) || eval->registers_are_values_)
            return false;
        piece->kind = DWK_PIECE_REGISTER;
        return dwk_expr_op_register(op, &piece->number);
    }
}

static dwk_status run_to_piece(dwk_eval *eval, dwk_piece *piece, dwk_error *error)
{
    if (eval->input_state_ == DWKI_EVAL_DECLINED)
        return skip_piece(eval, piece, error);
    dwk_expr_op op;
    dwk_status status;
    while ((status = fetch(eval, &op, error)) == DWK_OK) {
        if (eval->size_ < op.needs)
            return dwki_fail(error, DWK_E_MALFORMED, "the expression's stack underflows");
        if (take_location(eval, &op, piece))
            return is_piece(&op) ? close_piece(eval, &op, piece, error)
                                 : close_location(eval, piece, error);
        status = dwki_eval_run(eval, &op, error);
        if (status == DWK_NEED_INPUT) {
            (void)dwk_expr_seek(&eval->iter_, op.offset);
            eval->steps_left_++;
        }
        if (status != DWK_OK)
            return status;
        eval->input_state_ = 0;
        eval->piece_is_open_ |= op.opcode != DWK_OP_nop;
    }
    if (status != DWK_END)
        return status;
    if (eval->size_ > 0)
        pop_location(eval, DWK_PIECE_MEMORY, piece);
    else if (eval->piece_is_open_ && !eval->has_pieces_)
        return dwki_fail(error, DWK_E_MALFORMED, "the expression leaves no result");
    return close_whole(eval, piece);
}

dwk_status dwk_eval_next(dwk_eval *eval, dwk_piece *piece, dwk_error *error)
{
    if (dwk_eval_pending(eval))
        return DWK_NEED_INPUT;
    if (eval->status_ == DWK_OK) {
        *piece = (dwk_piece){.kind = DWK_PIECE_UNDEFINED};
        dwk_error failure;
        dwk_status status = run_to_piece(eval, piece, &failure);
        if (status >= 0)
            return status;
        record_failure(eval, status, failure.what);
    }
    if (eval->status_ == DWK_END)
        return DWK_END;
    if (eval->status_ == DWK_E_UNAVAILABLE)
        return dwki_fail_value(error, eval->status_, eval->failure_, eval->offset_,
                               eval->request_.number);
    return dwki_fail_at(error, eval->status_, eval->failure_, eval->offset_);
}

dwk_status dwk_eval_next_with(dwk_eval *eval, dwk_eval_callback callback, void *user,
                              dwk_piece *piece, dwk_error *error)
{
    dwk_status status;
    while ((status = dwk_eval_next(eval, piece, error)) == DWK_NEED_INPUT) {
        dwk_eval_answer answer = {0};
        if (callback && callback(user, &eval->request_, &answer))
            dwk_eval_supply(eval, &answer);
        else
            dwk_eval_decline(eval);
    }
    return status;
}

dwk_status dwk_eval_number(dwk_bytes expression, dwk_encoding encoding, const uint64_t *initial,
                           dwk_eval_callback callback, void *user, uint64_t *result,
                           dwk_error *error)
{
    dwk_value stack[32];
    dwk_eval eval;
    dwk_eval_begin(&eval, expression, encoding, stack, DWKI_COUNT(stack), NULL);
    eval.registers_are_values_ = true;
    if (initial)
        DWKI_TRY(dwk_eval_push(&eval, *initial, error));
    dwk_piece piece;
    DWKI_TRY(dwk_eval_next_with(&eval, callback, user, &piece, error));
    if (!piece.is_whole || (piece.kind != DWK_PIECE_MEMORY && piece.kind != DWK_PIECE_VALUE))
        return dwki_fail_at(error, DWK_E_MALFORMED, "the expression does not give a number",
                            eval.offset_);
    *result = piece.value.low;
    return DWK_OK;
}
