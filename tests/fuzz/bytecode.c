/* Exercises of lowlevel and inspect. An input's first two bytes choose the target, and whether the
 * rest is a script for the writers. */
#include "exercise.h"

#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/cfi_verify.h>
#include <dwarf/highlevel/expr_print.h>
#include <dwarf/highlevel/formula.h>
#include <dwarf/lowlevel/eval.h>
#include <dwarf/lowlevel/expr.h>

#include <stdlib.h>

typedef struct bytecode {
    dwk_arch arch;
    dwk_encoding encoding;
    bool is_script;
    dwk_bytes bytes;
} bytecode;

static bytecode split_input(dwk_bytes input)
{
    dwk_reader r = dwk_reader_begin(input, false);
    unsigned arch = dwk_read_u8(&r), bits = dwk_read_u8(&r);
    dwk_encoding encoding = {.version = (uint16_t)(5 - (bits & 3)),
                             .address_size = (uint8_t)(8 - (bits >> 2 & 7)),
                             .offset_size = bits & 32 ? 8 : 4,
                             .big_endian = bits & 64};
    return (bytecode){arch % 32, encoding, bits & 128, dwk_reader_rest(&r)};
}

static void see_finding(void *seen, const dwk_bytecode_finding *finding)
{
    see_string(seen, finding->id);
    see_string(seen, finding->message);
}

void exercise_expression(dwk_bytes input, outcome *seen)
{
    bytecode code = split_input(input);
    if (code.is_script) {
        exercise_builder(code.arch, code.encoding, code.bytes, seen);
        return;
    }
    dwk_error error = {0};
    dwk_expr_iter iter = dwk_expr_begin(code.bytes, code.encoding);
    for (dwk_expr_op op; see_status(seen, dwk_expr_next(&iter, &op, &error), &error);) {
        uint8_t encoded[32];
        size_t size;
        see_bytes(seen, op.block);
        see_status(seen,
                   dwk_expr_encode(&op, code.encoding, encoded, sizeof encoded, &size, &error),
                   &error);
    }
    dwk_expr_print_options printing = {sizeof printing, .arch = code.arch};
    see_status(seen,
               dwk_expr_print(code.bytes, code.encoding, &printing, seeing_sink(seen), &error),
               &error);
    for (uint32_t purpose = DWK_EXPR_LOCATION; purpose <= DWK_EXPR_REGISTER_RULE; purpose++) {
        dwk_expr_verify_options options = {sizeof options, .arch = code.arch, .purpose = purpose,
                                           .object_bit_size = 64};
        dwk_expr_verify(code.bytes, code.encoding, &options,
                        (dwk_bytecode_reporter){see_finding, seen});
    }
}

/* Answers from the request's own number, so that the input steers the answers. */
static bool answer_request(void *user, const dwk_eval_request *request, dwk_eval_answer *answer)
{
    const bytecode *code = user;
    answer->number = request->number * 0x0101010101010101;
    if (request->kind == DWK_REQUEST_BASE_TYPE)
        answer->type = (dwk_value_type){.encoding = (uint8_t)(request->number >> 5 & 15),
                                        .size = request->number & 31,
                                        .float_format = request->number >> 9 & 3};
    if (request->kind == DWK_REQUEST_CALL && request->number < code->bytes.size)
        answer->bytes = (dwk_bytes){code->bytes.data + request->number,
                                    code->bytes.size - (size_t)request->number};
    return request->number % 16 != 15;
}

void exercise_evaluator(dwk_bytes input, outcome *seen)
{
    bytecode code = split_input(input);
    dwk_error error = {0};
    dwk_value stack[24];
    dwk_eval eval;
    dwk_eval_options options = {sizeof options, .arch = code.arch, .max_steps = 500};
    dwk_eval_begin(&eval, code.bytes, code.encoding, stack, 24, &options);
    for (dwk_piece piece; see_status(
             seen, dwk_eval_next_with(&eval, answer_request, &code, &piece, &error), &error);) {
        see_bytes(seen, piece.bytes);
        see_number(seen, piece.number ^ piece.value.low);
    }
}

static void show_instructions(dwk_bytes bytes, const dwk_cfi_params *params, outcome *seen)
{
    dwk_error error = {0};
    uint64_t location = 0;
    dwk_cfi_iter iter = dwk_cfi_begin(bytes, params);
    for (dwk_cfi_insn insn; see_status(seen, dwk_cfi_next(&iter, &insn, &error), &error);) {
        uint8_t encoded[32];
        size_t size;
        see_status(seen, dwk_cfi_encode(&insn, params, encoded, sizeof encoded, &size, &error),
                   &error);
        see_status(seen, dwk_cfi_print(&insn, params, &location, seeing_sink(seen), &error),
                   &error);
        see_status(seen, dwk_formula_print(&insn, params, seeing_sink(seen), &error), &error);
    }
}

static dwk_cfi_params params_of(const bytecode *code)
{
    return (dwk_cfi_params){.arch = code->arch,
                            .address_size = code->encoding.address_size,
                            .big_endian = code->encoding.big_endian};
}

void exercise_cfi(dwk_bytes input, outcome *seen)
{
    bytecode code = split_input(input);
    if (code.is_script) {
        exercise_writers(code.arch, code.encoding, code.bytes, seen);
        return;
    }
    dwk_cfi_params params = params_of(&code);
    show_instructions(code.bytes, &params, seen);

    dwk_error error = {0};
    dwk_cfi_rule rules[24];
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, &params, rules, 24);
    dwk_cfi_verify(code.bytes, &params, &state, (dwk_bytecode_reporter){see_finding, seen});
    see_status(seen, dwk_cfi_print_row(&state.row, &params, seeing_sink(seen), &error), &error);
    see_status(seen, dwk_formula_print_row(&state.row, &params, seeing_sink(seen), &error), &error);
}

void exercise_formula(dwk_bytes input, outcome *seen)
{
    bytecode code = split_input(input);
    dwk_cfi_params params = params_of(&code);
    dwk_error error = {0};
    uint8_t encoded[64];
    size_t size;
    if (!see_status(seen,
                    dwk_formula_encode((const char *)code.bytes.data, code.bytes.size, &params,
                                       encoded, sizeof encoded, &size, &error),
                    &error))
        return;
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){encoded, size}, &params);
    dwk_cfi_insn insn;
    if (dwk_cfi_next(&iter, &insn, NULL) != DWK_OK || insn.size != size)
        abort();
    show_instructions((dwk_bytes){encoded, size}, &params, seen);
}
