#include <dwarf/highlevel/cfi_print.h>

#include <dwarf/highlevel/expr_print.h>
#include <dwki/text.h>

typedef struct printer {
    dwki_text text;
    dwk_cfi_params params;
    dwk_error failure; /* of the first expression that could not be decoded */
    char buffer[256];
} printer;

static void begin(printer *p, const dwk_cfi_params *params, dwk_sink sink)
{
    p->text = dwki_text_begin(sink, p->buffer, sizeof p->buffer);
    p->params = dwk_cfi_params_resolve(params);
    p->failure.status = DWK_OK;
}

static dwk_status finish(printer *p, dwk_error *error)
{
    DWKI_TRY(dwki_text_finish(&p->text, error));
    return p->failure.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &p->failure);
}

static void put_register(printer *p, uint64_t number)
{
    const char *name = dwk_register_name(p->params.arch, number);
    if (!name) {
        DWKI_PUT(&p->text, "reg");
        dwki_put_unsigned(&p->text, number);
        return;
    }
    for (; *name; name++)
        dwki_put_char(&p->text, (char)(*name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name));
}

static void put_expression(printer *p, dwk_bytes expression)
{
    if (expression.size == 0) {
        DWKI_PUT(&p->text, "<empty>");
        return;
    }
    dwk_encoding encoding = {
        .version = 5, .address_size = p->params.address_size, .big_endian = p->params.big_endian};
    dwk_expr_print_options options = {.struct_size = sizeof options, .arch = p->params.arch};
    (void)dwk_expr_print(expression, encoding, &options, dwki_text_sink(&p->text),
                         p->failure.status == DWK_OK ? &p->failure : NULL);
}

static void put_operand(printer *p, dwk_cfi_operand operand, const dwk_cfi_insn *insn,
                        uint64_t *location)
{
    dwki_text *text = &p->text;
    switch (operand) {
    case DWK_CFI_OPERAND_REGISTER: put_register(p, insn->reg); break;
    case DWK_CFI_OPERAND_SOURCE: put_register(p, insn->source); break;
    case DWK_CFI_OPERAND_ADDRESS_SPACE:
        DWKI_PUT(text, "in addrspace");
        dwki_put_unsigned(text, insn->address_space);
        break;
    case DWK_CFI_OPERAND_DISPLACEMENT: dwki_put_displacement(text, insn->displacement); break;
    case DWK_CFI_OPERAND_RA_STATE: dwki_put_unsigned(text, insn->value); break;
    case DWK_CFI_OPERAND_CODE_OFFSET:
    case DWK_CFI_OPERAND_FACTORED_DISPLACEMENT: dwki_put_signed(text, insn->displacement); break;
    case DWK_CFI_OPERAND_DELTA:
        dwki_put_unsigned(text, insn->value);
        if (location) {
            *location += insn->value;
            DWKI_PUT(text, " to ");
            dwki_put_hex(text, *location, 0);
        }
        break;
    case DWK_CFI_OPERAND_ADDRESS:
        dwki_put_hex_digits(text, insn->value, 0);
        if (location)
            *location = insn->value;
        break;
    case DWK_CFI_OPERAND_SIZE:
        dwki_put_char(text, '+');
        dwki_put_unsigned(text, insn->value);
        break;
    default: put_expression(p, insn->expression);
    }
}

dwk_status dwk_cfi_print(const dwk_cfi_insn *insn, const dwk_cfi_params *params, uint64_t *location,
                         dwk_sink sink, dwk_error *error)
{
    printer p;
    begin(&p, params, sink);
    const char *name = dwk_cfi_opcode_name(insn->opcode, p.params.arch);
    if (!name)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown call frame opcode", insn->offset,
                               insn->opcode);
    dwki_put(&p.text, name);
    dwki_put_char(&p.text, ':');
    dwk_cfi_operand operand;
    for (size_t i = 0; (operand = dwk_cfi_opcode_operand(insn->opcode, i)) != 0; i++) {
        dwki_put_char(&p.text, ' ');
        put_operand(&p, operand, insn, location);
    }
    if (insn->size > insn->expression.size && p.failure.status != DWK_OK)
        p.failure.offset += insn->offset + insn->size - insn->expression.size;
    return finish(&p, error);
}

static void put_cfa(printer *p, const dwk_cfa_rule *cfa)
{
    DWKI_PUT(&p->text, "CFA=");
    if (cfa->kind == DWK_CFA_IS_NONE) {
        DWKI_PUT(&p->text, "unspecified");
    } else if (cfa->kind == DWK_CFA_IS_EXPRESSION) {
        put_expression(p, cfa->expression);
    } else {
        put_register(p, cfa->reg);
        if (cfa->offset != 0 || cfa->has_address_space)
            dwki_put_displacement(&p->text, cfa->offset);
        if (cfa->has_address_space) {
            DWKI_PUT(&p->text, " in addrspace");
            dwki_put_unsigned(&p->text, cfa->address_space);
        }
    }
}

static void put_rule(printer *p, const dwk_cfi_rule *rule)
{
    dwki_text *text = &p->text;
    bool in_memory = rule->kind == DWK_RULE_OFFSET || rule->kind == DWK_RULE_EXPRESSION;
    put_register(p, rule->reg);
    dwki_put(text, in_memory ? "=[" : "=");
    switch (rule->kind) {
    case DWK_RULE_UNDEFINED: DWKI_PUT(text, "undefined"); break;
    case DWK_RULE_SAME_VALUE: DWKI_PUT(text, "same"); break;
    case DWK_RULE_OFFSET:
    case DWK_RULE_VAL_OFFSET:
        DWKI_PUT(text, "CFA");
        if (rule->offset != 0)
            dwki_put_displacement(text, rule->offset);
        break;
    case DWK_RULE_REGISTER: put_register(p, rule->source); break;
    case DWK_RULE_CONSTANT: dwki_put_unsigned(text, rule->constant); break;
    default: put_expression(p, rule->expression);
    }
    if (in_memory)
        dwki_put_char(text, ']');
}

dwk_status dwk_cfi_print_row(const dwk_cfi_row *row, const dwk_cfi_params *params, dwk_sink sink,
                             dwk_error *error)
{
    printer p;
    begin(&p, params, sink);
    put_cfa(&p, &row->cfa);
    for (size_t i = 0; i < row->rule_count; i++) {
        dwki_put(&p.text, i == 0 ? ": " : ", ");
        put_rule(&p, &row->rules[i]);
    }
    return finish(&p, error);
}
