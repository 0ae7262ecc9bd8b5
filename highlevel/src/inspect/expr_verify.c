/* The checks that look at one operation at a time. Those that follow paths are in expr_flow.c. */
#include "expr_check.h"
#include "targets.h"

#include <dwki/text.h>

#define ERROR DWK_SEVERITY_ERROR
#define WARNING DWK_SEVERITY_WARNING

void dwki_expr_report(dwki_expr_check *check, const char *id, dwk_severity severity,
                      const dwk_expr_op *op, const char *format, uint64_t first, uint64_t second)
{
    check->errors += severity == ERROR;
    if (!check->reporter.report)
        return;
    char message[256];
    dwki_text text = dwki_fixed_text(message, sizeof message);
    for (; *format; format++) {
        if (*format != '%') {
            dwki_put_char(&text, *format);
            continue;
        }
        if (*++format == 'o') {
            dwki_put(&text, dwk_constant_name(DWK_FAMILY_OP, op->opcode));
            continue;
        }
        if (*format == 'x')
            dwki_put_hex(&text, first, 2);
        else if (*format == 'd')
            dwki_put_signed(&text, (int64_t)first);
        else
            dwki_put_unsigned(&text, first);
        first = second;
    }
    dwki_put_char(&text, '\0');
    dwk_bytecode_finding finding = {id, severity, check->options.base_offset + op->offset, message};
    check->reporter.report(check->reporter.user, &finding);
}

static void report_undecodable(dwki_expr_check *check, const dwk_expr_op *op, dwk_status status)
{
    unsigned last = op->kinds[1] != DWK_OPERAND_NONE;
    bool in_block = op->kinds[last] >= DWK_OPERAND_BLOCK &&
                    op->kinds[last] <= DWK_OPERAND_EXPRESSION && op->operands[last] != 0;
    if (status == DWK_E_TRUNCATED && in_block) {
        dwki_expr_report(check, "expr-block-length", ERROR, op,
                         "%o has a block of %u bytes, which runs past the end of the expression",
                         op->operands[last], 0);
    } else if (status == DWK_E_TRUNCATED) {
        dwki_expr_report(check, "expr-truncated", ERROR, op,
                         "%o is cut short: the expression ends inside its operands", 0, 0);
    } else if (status == DWK_E_OVERFLOW) {
        dwki_expr_report(check, "expr-bad-operand", ERROR, op,
                         "an operand of %o does not fit 64 bits", 0, 0);
    } else if (op->kinds[0] != DWK_OPERAND_NONE) {
        dwki_expr_report(check, "expr-bad-operand", ERROR, op,
                         "an operand of %o has a size that cannot be read", 0, 0);
    } else {
        bool may_be_extension = op->opcode >= DWK_OP_lo_user && !dwki_expr_in_cfi(check);
        dwki_expr_report(check, "expr-unknown-opcode", may_be_extension ? WARNING : ERROR, op,
                         op->opcode == DWK_OP_LLVM_user ? "unknown operation after %o"
                                                        : "unknown expression opcode %x",
                         op->opcode, 0);
    }
}

/* DWARF 5, 6.4.2, and what needs a function, a thread or a location that an unwinder lacks. */
static bool is_allowed_in_cfi(uint32_t opcode)
{
    switch (dwk_expr_standard_opcode(opcode)) {
    case DWK_OP_addrx:
    case DWK_OP_bit_piece:
    case DWK_OP_call2:
    case DWK_OP_call4:
    case DWK_OP_call_frame_cfa:
    case DWK_OP_call_ref:
    case DWK_OP_const_type:
    case DWK_OP_constx:
    case DWK_OP_convert:
    case DWK_OP_deref_type:
    case DWK_OP_entry_value:
    case DWK_OP_fbreg:
    case DWK_OP_form_tls_address:
    case DWK_OP_GNU_parameter_ref:
    case DWK_OP_GNU_uninit:
    case DWK_OP_GNU_variable_value:
    case DWK_OP_implicit_pointer:
    case DWK_OP_implicit_value:
    case DWK_OP_LLVM_user:
    case DWK_OP_PGI_omp_thread_num:
    case DWK_OP_piece:
    case DWK_OP_push_object_address:
    case DWK_OP_regval_type:
    case DWK_OP_reinterpret:
    case DWK_OP_stack_value:
    case DWK_OP_WASM_location:
    case DWK_OP_xderef_type: return false;
    default: return true;
    }
}

static void check_base_type(dwki_expr_check *check, const dwk_expr_op *op, uint64_t offset)
{
    const dwk_expr_verify_options *options = &check->options;
    uint32_t opcode = dwk_expr_standard_opcode(op->opcode);
    if (!options->base_type ||
        (offset == 0 && (opcode == DWK_OP_convert || opcode == DWK_OP_reinterpret)))
        return;
    uint64_t size = 0;
    if (!options->base_type(options->user, offset, &size))
        dwki_expr_report(check, "expr-base-type", ERROR, op,
                         "%o refers to offset %x of the unit, which is not a base type", offset, 0);
    else if (opcode == DWK_OP_const_type && size != 0 && size != op->block.size)
        dwki_expr_report(check, "expr-base-type", ERROR, op, "%o has %u bytes, but its type has %u",
                         op->block.size, size);
}

static void check_die(dwki_expr_check *check, const dwk_expr_op *op)
{
    const dwk_expr_verify_options *options = &check->options;
    bool in_section = op->kinds[0] == DWK_OPERAND_REFERENCE;
    if (options->has_die && !options->has_die(options->user, op->operands[0], in_section))
        dwki_expr_report(check, "expr-reference", ERROR, op,
                         in_section ? "%o refers to offset %x, where no DIE starts"
                                    : "%o refers to offset %x of the unit, where no DIE starts",
                         op->operands[0], 0);
}

static void check_operands(dwki_expr_check *check, const dwk_expr_op *op)
{
    const dwk_expr_verify_options *options = &check->options;
    uint64_t number = 0;
    if (dwk_expr_op_register(op, &number) && !dwk_register_exists(options->arch, number))
        dwki_expr_report(check, "expr-unknown-register", ERROR, op,
                         "%o uses register %u, which the target does not have", number, 0);
    for (size_t i = 0; i < 2; i++) {
        if (op->kinds[i] == DWK_OPERAND_TYPE)
            check_base_type(check, op, op->operands[i]);
    }
    switch (dwk_expr_standard_opcode(op->opcode)) {
    case DWK_OP_deref_size:
    case DWK_OP_xderef_size:
        if (op->operands[0] == 0 || op->operands[0] > check->encoding.address_size)
            dwki_expr_report(check, "expr-bad-operand", ERROR, op,
                             "%o reads %u bytes, but can read only 1 to %u", op->operands[0],
                             check->encoding.address_size);
        break;
    case DWK_OP_fbreg:
        if (options->lacks_frame_base)
            dwki_expr_report(check, "expr-no-frame-base", ERROR, op,
                             "%o is used where there is no DW_AT_frame_base", 0, 0);
        break;
    case DWK_OP_addrx:
    case DWK_OP_constx:
        if (options->has_address && !options->has_address(options->user, op->operands[0]))
            dwki_expr_report(check, "expr-reference", ERROR, op,
                             "%o uses index %u, which the address table does not have",
                             op->operands[0], 0);
        break;
    case DWK_OP_call2:
    case DWK_OP_call4:
    case DWK_OP_call_ref:
    case DWK_OP_implicit_pointer:
    case DWK_OP_GNU_parameter_ref:
    case DWK_OP_GNU_variable_value: check_die(check, op); break;
    default: break;
    }
}

/* What the operations so far amount to. */
typedef struct progress {
    dwk_expr_op last; /* passing over DW_OP_nop and DW_OP_GNU_uninit; opcode 0 if there is none */
    uint64_t piece_bits;
    bool has_pieces;
    bool counts_stack;
    bool misplaced; /* an operation does not suit the purpose, and that has been reported */
} progress;

static void check_in_cfi(dwki_expr_check *check, const dwk_expr_op *op, progress *so_far)
{
    if (!is_allowed_in_cfi(op->opcode)) {
        dwki_expr_report(check, "expr-not-in-cfi", ERROR, op,
                         "%o is not allowed in call frame information", 0, 0);
        so_far->misplaced = true;
    } else if (dwki_op_is_register(op->opcode)) {
        dwki_expr_report(check, "expr-register-in-cfi", WARNING, op,
                         "%o names a location, not a value: libgcc accepts it, but the portable "
                         "form is DW_OP_breg with offset 0",
                         0, 0);
    }
}

static void check_piece(dwki_expr_check *check, const dwk_expr_op *op, progress *so_far)
{
    uint64_t object = check->options.object_bit_size;
    uint64_t bits = op->operands[0];
    if (op->opcode == DWK_OP_piece)
        bits = bits > UINT64_MAX / 8 ? UINT64_MAX : bits * 8;
    uint64_t before = so_far->piece_bits;
    so_far->piece_bits = bits > UINT64_MAX - before ? UINT64_MAX : before + bits;
    so_far->has_pieces = true;
    if (object != 0 && before <= object && so_far->piece_bits > object)
        dwki_expr_report(check, "expr-piece-size", WARNING, op,
                         "the pieces reach %u bits, but the object has %u", so_far->piece_bits,
                         object);
}

static void check_in_location(dwki_expr_check *check, const dwk_expr_op *op, progress *so_far)
{
    if (dwki_op_is_piece(op->opcode))
        check_piece(check, op, so_far);
    else if (dwki_op_ends_location(so_far->last.opcode) && op->opcode != DWK_OP_LLVM_user)
        dwki_expr_report(check, "expr-after-location", ERROR, op,
                         "%o follows a register or an implicit location, where only a piece may", 0,
                         0);
    /* Compilers write a register or DW_OP_stack_value for a value, and debuggers read both. */
    bool is_location_only = dwki_op_is_piece(op->opcode) ||
                            dwk_expr_standard_opcode(op->opcode) == DWK_OP_implicit_pointer;
    if (check->options.purpose == DWK_EXPR_VALUE && is_location_only && !so_far->misplaced) {
        dwki_expr_report(check, "expr-not-a-value", WARNING, op,
                         "%o describes a location, but a value is wanted here", 0, 0);
        so_far->misplaced = true;
    }
}

static void check_expression(dwki_expr_check *check, unsigned nesting);

static void check_nested(dwki_expr_check *check, const dwk_expr_op *op, unsigned nesting)
{
    if (op->block.size == 0) {
        dwki_expr_report(check, "expr-no-result", ERROR, op, "%o holds an empty expression", 0, 0);
        return;
    }
    if (nesting == DWKI_EXPR_VERIFY_MAX_NESTING) {
        dwki_expr_report(check, "expr-too-complex", DWK_SEVERITY_NOTE, op,
                         "%o is nested more than %u deep, and is not checked", nesting, 0);
        return;
    }
    dwki_expr_check inner = *check;
    inner.bytes = op->block;
    inner.options.purpose = DWK_EXPR_VALUE;
    inner.options.initial_depth = 0;
    inner.options.object_bit_size = 0;
    inner.options.base_offset += op->end - op->block.size;
    check_expression(&inner, nesting + 1);
    check->errors = inner.errors;
}

static void check_expression(dwki_expr_check *check, unsigned nesting)
{
    bool is_plain_cfi =
        dwki_expr_in_cfi(check) && !dwki_inspect_arch_of(check->options.arch)->locations_in_cfi;
    progress so_far = {.counts_stack = true};
    dwk_expr_iter iter = dwk_expr_begin(check->bytes, check->encoding);
    dwk_expr_op op;
    dwk_status status;
    while ((status = dwk_expr_next(&iter, &op, NULL)) == DWK_OK) {
        if (is_plain_cfi)
            check_in_cfi(check, &op, &so_far);
        if (op.opcode == DWK_OP_nop || op.opcode == DWK_OP_GNU_uninit)
            continue;
        if (!is_plain_cfi)
            check_in_location(check, &op, &so_far);
        check_operands(check, &op);
        if (op.kinds[0] == DWK_OPERAND_EXPRESSION)
            check_nested(check, &op, nesting);
        if (op.opcode == DWK_OP_LLVM_user && op.sub_opcode != DWK_OP_LLVM_nop)
            so_far.counts_stack = false;
        so_far.last = op;
    }
    if (status != DWK_END) {
        report_undecodable(check, &op, status);
        return;
    }
    uint32_t last = so_far.last.opcode;
    if (so_far.has_pieces && !dwki_op_is_piece(last) && so_far.counts_stack)
        dwki_expr_report(check, "expr-unfinished-piece", WARNING, &so_far.last,
                         "%o comes after the last piece, and describes nothing", 0, 0);
    bool is_complete = so_far.has_pieces || dwki_op_ends_location(last) ||
                       (last == 0 && check->options.purpose == DWK_EXPR_LOCATION);
    dwki_expr_check_flow(check, so_far.counts_stack,
                         !so_far.misplaced && (is_plain_cfi || !is_complete));
}

size_t dwk_expr_verify(dwk_bytes expression, dwk_encoding encoding,
                       const dwk_expr_verify_options *options, dwk_bytecode_reporter reporter)
{
    dwki_expr_check check = {.bytes = expression, .encoding = encoding, .reporter = reporter};
    dwki_options_copy(&check.options, sizeof check.options, options);
    check_expression(&check, 0);
    return check.errors;
}
