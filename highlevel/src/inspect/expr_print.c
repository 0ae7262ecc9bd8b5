/* Expressions as text. */
#include <dwarf/highlevel/expr_print.h>

#include <dwki/text.h>

/* Deeper expressions are shown as bytes. */
enum {
    MAX_NESTING = 16
};

typedef struct op_printer {
    dwki_text text;
    dwk_encoding encoding;
    dwk_expr_print_options options;
} op_printer;

static void print_base_type(op_printer *p, const dwk_expr_op *op, uint64_t offset)
{
    dwki_text *text = &p->text;
    uint32_t opcode = dwk_expr_standard_opcode(op->opcode);
    const char *name = NULL;
    bool is_conversion = opcode == DWK_OP_convert || opcode == DWK_OP_reinterpret;
    if (is_conversion && (offset == 0 || !p->options.base_type)) {
        dwki_put_char(text, ' ');
        dwki_put_hex(text, offset, 0);
    } else if (!p->options.base_type) {
        DWKI_PUT(text, " <base_type ref: ");
        dwki_put_hex(text, offset, 0);
        dwki_put_char(text, '>');
    } else if (!p->options.base_type(p->options.user, offset, &name)) {
        DWKI_PUT(text, " <invalid base_type ref: ");
        dwki_put_hex(text, offset, 0);
        dwki_put_char(text, '>');
    } else {
        DWKI_PUT(text, " (");
        if (p->options.verbose) {
            dwki_put_hex(text, offset, 8);
            DWKI_PUT(text, " -> ");
        }
        dwki_put_hex(text, p->options.unit_offset + offset, 8);
        dwki_put_char(text, ')');
    }
    if (name) {
        DWKI_PUT(text, " \"");
        dwki_put_untrusted(text, name);
        dwki_put_char(text, '"');
    }
}

static void print_operand(op_printer *p, const dwk_expr_op *op, size_t index)
{
    dwki_text *text = &p->text;
    uint64_t value = op->operands[index];
    unsigned kind = op->kinds[index];
    if (kind == DWK_OPERAND_TYPE) {
        print_base_type(p, op, value);
        return;
    }
    if (kind == DWK_OPERAND_ADDRESS && p->options.address)
        value = p->options.address(p->options.user, value);
    dwki_put_char(text, ' ');
    if (kind >= DWK_OPERAND_S1 && kind <= DWK_OPERAND_SLEB)
        dwki_put_displacement(text, (int64_t)value);
    else
        dwki_put_hex(text, value, 0);
}

/* Prints the register of an operation that has a named one, with the offset that follows it.
 * Returns how many operands that covers. */
static size_t print_register(op_printer *p, const dwk_expr_op *op)
{
    uint64_t number = 0;
    const char *name =
        dwk_expr_op_register(op, &number) ? dwk_register_name(p->options.arch, number) : NULL;
    if (!name)
        return 0;
    dwki_put_char(&p->text, ' ');
    for (; *name; name++)
        dwki_put_char(&p->text, (char)(*name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name));
    size_t done = op->kinds[0] == DWK_OPERAND_ULEB ? 1 : 0;
    if (op->kinds[done] == DWK_OPERAND_SLEB)
        dwki_put_displacement(&p->text, (int64_t)op->operands[done++]);
    return done;
}

static void print_operands(op_printer *p, const dwk_expr_op *op)
{
    for (size_t i = print_register(p, op); i < 2 && op->kinds[i] != DWK_OPERAND_NONE; i++)
        print_operand(p, op, i);
    for (size_t i = 0; i < op->block.size; i++) {
        dwki_put_char(&p->text, ' ');
        dwki_put_hex(&p->text, op->block.data[i], 2);
    }
}

/* `base` is where `expression` starts in the outermost one. */
static dwk_status print_expression(op_printer *p, dwk_bytes expression, uint64_t base,
                                   unsigned nesting, dwk_error *error)
{
    dwki_text *text = &p->text;
    dwk_expr_iter iter = dwk_expr_begin(expression, p->encoding);
    dwk_expr_op op;
    dwk_status status;
    dwk_status result = DWK_OK;
    while ((status = dwk_expr_next(&iter, &op, error)) != DWK_END) {
        if (op.offset > 0)
            DWKI_PUT(text, ", ");
        if (status != DWK_OK)
            break;
        dwki_put(text, dwk_constant_name(DWK_FAMILY_OP, op.opcode));
        if (op.opcode == DWK_OP_LLVM_user) {
            dwki_put_char(text, ' ');
            dwki_put(text, dwk_constant_name(DWK_FAMILY_OP_LLVM, op.sub_opcode));
        }
        if (op.kinds[0] != DWK_OPERAND_EXPRESSION || nesting == MAX_NESTING) {
            print_operands(p, &op);
            continue;
        }
        dwki_put_char(text, '(');
        status = print_expression(p, op.block, base + op.end - op.block.size, nesting + 1, error);
        result = status != DWK_OK ? status : result;
        dwki_put_char(text, ')');
    }
    if (status == DWK_END)
        return result;
    if (error)
        error->offset += base;
    DWKI_PUT(text, "<decoding error>");
    for (size_t i = (size_t)op.offset; i < expression.size; i++) {
        dwki_put_char(text, ' ');
        dwki_put_hex_digits(text, expression.data[i], 2);
    }
    return status;
}

dwk_status dwk_expr_print(dwk_bytes expression, dwk_encoding encoding,
                          const dwk_expr_print_options *options, dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    char buffer[256];
    op_printer p = {.text = dwki_text_begin(sink, buffer, sizeof buffer), .encoding = encoding};
    dwki_options_copy(&p.options, sizeof p.options, options);
    dwk_status status = print_expression(&p, expression, 0, 0, error);
    DWKI_TRY(dwki_text_finish(&p.text, error));
    return status;
}
