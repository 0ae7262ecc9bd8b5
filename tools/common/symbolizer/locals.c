/* FRAME: the variables of the innermost function at an address, and of the calls inlined in it. */
#include "answer.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/types.h>
#include <dwarf/lowlevel/expr.h>

enum {
    DEEPEST_SCOPE = 256
};

static bool first_op(const dwk_die *die, dwk_bytes expression, dwk_expr_iter *iter, dwk_expr_op *op)
{
    *iter = dwk_expr_begin(expression, dwk_unit_get_info(die->unit)->encoding);
    return dwk_expr_next(iter, op, NULL) == DWK_OK;
}

/* The opcode that counts from the register which is the function's frame base, or 0. */
static uint32_t frame_register_opcode(const dwk_die *function)
{
    dwk_attr attr;
    dwk_bytes expression;
    dwk_expr_iter iter;
    dwk_expr_op op;
    return dwk_die_attr(function, DWK_AT_frame_base, &attr, NULL) == DWK_OK &&
                   dwk_attr_block(&attr, &expression, NULL) == DWK_OK &&
                   first_op(function, expression, &iter, &op) && op.opcode >= DWK_OP_reg0 &&
                   op.opcode <= DWK_OP_reg31
               ? op.opcode - DWK_OP_reg0 + DWK_OP_breg0
               : 0;
}

/* Of the first location that is in the frame. A Fortran array's is followed by DW_OP_deref. */
static answer_number frame_offset_of(const dwk_die *variable, uint32_t from_register)
{
    dwk_attr attr;
    dwk_list_iter locations;
    dwk_location_entry location;
    bool has_any = dwk_die_attr(variable, DWK_AT_location, &attr, NULL) == DWK_OK &&
                   dwk_attr_locations(&attr, &locations, NULL) == DWK_OK;
    while (has_any && dwk_location_next(&locations, &location, NULL) == DWK_OK) {
        dwk_expr_iter iter;
        dwk_expr_op op, next;
        if (!first_op(variable, location.expression, &iter, &op) ||
            (op.opcode != DWK_OP_fbreg && op.opcode != from_register))
            continue;
        dwk_status status = dwk_expr_next(&iter, &next, NULL);
        if (status == DWK_OK && next.opcode == DWK_OP_deref)
            status = dwk_expr_next(&iter, &next, NULL);
        if (status == DWK_END)
            return (answer_number){op.operands[0], true};
    }
    return (answer_number){0};
}

static void add_local(symbolizer_answer *answer, const dwk_die *variable, const char *function,
                      uint32_t from_register)
{
    answer_item *item = symbolizer_add_item(answer);
    dwk_die type;
    item->function = function;
    (void)dwk_die_name(variable, &item->variable, NULL);
    (void)dwk_die_declared_at(variable, &item->position, NULL);
    item->frame_offset = frame_offset_of(variable, from_register);
    item->size.is_known = dwk_die_reference(variable, DWK_AT_type, &type, NULL) == DWK_OK &&
                          dwk_type_size(&type, &item->size.value, NULL) == DWK_OK;
    item->tag_offset.is_known =
        dwk_die_unsigned(variable, DWK_AT_LLVM_tag_offset, &item->tag_offset.value, NULL) == DWK_OK;
}

static const char *name_or_null(const dwk_die *die)
{
    const char *name;
    return dwk_die_name(die, &name, NULL) == DWK_OK ? name : NULL;
}

static void add_scope(symbolizer_answer *answer, const dwk_die *scope, const char *function,
                      uint32_t from_register, unsigned depth)
{
    dwk_die child;
    dwk_error error;
    for (dwk_status status = dwk_die_child(scope, &child, &error);
         depth < DEEPEST_SCOPE && symbolizer_check(answer->module, status, &error);
         status = dwk_die_sibling(&child, &child, &error)) {
        if (child.tag == DWK_TAG_variable || child.tag == DWK_TAG_formal_parameter)
            add_local(answer, &child, function, from_register);
        else if (child.tag == DWK_TAG_inlined_subroutine)
            add_scope(answer, &child, name_or_null(&child), from_register, depth + 1);
        else if (child.tag == DWK_TAG_lexical_block ||
                 child.tag == DWK_TAG_GNU_formal_parameter_pack)
            add_scope(answer, &child, function, from_register, depth + 1);
    }
}

void symbolizer_list_locals(symbolizer_answer *answer, uint64_t address)
{
    dwk_address_scopes scopes;
    dwk_error error;
    dwk_status status = dwk_address_scopes_find(answer->module->context, address, &scopes, &error);
    if (!symbolizer_check(answer->module, status, &error) || !scopes.function.unit)
        return;
    const dwk_die *innermost = scopes.inlined.unit ? &scopes.inlined : &scopes.function;
    add_scope(answer, innermost, name_or_null(innermost), frame_register_opcode(&scopes.function),
              0);
}
