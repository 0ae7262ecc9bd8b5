/* Expressions whose operands are labels, symbols and the indexes of other operations. */
#include "builder/state.h"

#include <dwarf/lowlevel/expr.h>

/* Where an operation holds a DIE. The field follows the opcode or, as operand 1, ends it. */
typedef struct die_operand {
    bool present;
    unsigned index;
    dwki_reference_kind kind;
    unsigned size;
} die_operand;

static die_operand die_operand_of(const dwk_builder *b, const dwk_builder_op *op)
{
    switch (dwk_expr_standard_opcode(op->opcode)) {
    case DWK_OP_call2: return (die_operand){true, 0, DWKI_IN_UNIT, 2};
    case DWK_OP_call4:
    case DWK_OP_GNU_parameter_ref: return (die_operand){true, 0, DWKI_IN_UNIT, 4};
    case DWK_OP_call_ref:
    case DWK_OP_implicit_pointer:
    case DWK_OP_GNU_variable_value:
        return (die_operand){true, 0, DWKI_IN_SECTION, b->options.encoding.offset_size};
    case DWK_OP_convert:
    case DWK_OP_reinterpret: /* With no DIE, these give the generic type. */
        return (die_operand){op->die != 0 || op->operands[0] != 0, 0, DWKI_IN_UNIT_ULEB, 0};
    case DWK_OP_const_type: return (die_operand){true, 0, DWKI_IN_UNIT_ULEB, 0};
    case DWK_OP_regval_type:
    case DWK_OP_deref_type:
    case DWK_OP_xderef_type: return (die_operand){true, 1, DWKI_IN_UNIT_ULEB, 0};
    default: return (die_operand){false, 0, DWKI_IN_UNIT, 0};
    }
}

static bool holds_ops(const dwk_builder_op *op)
{
    return op->opcode == DWK_OP_entry_value || op->opcode == DWK_OP_GNU_entry_value;
}

static bool is_branch(const dwk_builder_op *op)
{
    return op->opcode == DWK_OP_skip || op->opcode == DWK_OP_bra;
}

/* The operation to encode, in which each number that is filled in later only has its size. */
static bool prepare_op(dwk_builder *b, const dwk_builder_op *op, dwk_expr_op *plain,
                       die_operand *die)
{
    plain->opcode = op->opcode;
    plain->sub_opcode = 0;
    plain->operands[0] = op->symbol || is_branch(op) ? 0 : op->operands[0];
    plain->operands[1] = op->operands[1];
    plain->block = op->block;
    *die = die_operand_of(b, op);
    if (!die->present)
        return op->die == 0 || dwki_builder_misuse(b, "no DIE is taken by opcode", op->opcode);
    if (!dwki_label_exists(b, op->die))
        return false;
    uint64_t offset = dwki_label_offset(b, op->die);
    plain->operands[die->index] = 0;
    if (die->kind == DWKI_IN_UNIT_ULEB) {
        die->size = offset > b->unit_offset ? dwki_uleb128_size(offset - b->unit_offset)
                                            : DWKI_LATE_ULEB_SIZE;
        plain->operands[die->index] = (uint64_t)1 << 7 * (die->size - 1);
    }
    return true;
}

static bool measure_op(dwk_builder *b, const dwk_builder_op *op, size_t *size)
{
    uint32_t opcode = dwk_expr_standard_opcode(op->opcode);
    if (opcode == DWK_OP_addrx || opcode == DWK_OP_constx)
        return dwki_builder_misuse(b, "there is no table of addresses for opcode", op->opcode);
    if (op->symbol && opcode != DWK_OP_addr && opcode != DWK_OP_const4u && opcode != DWK_OP_const8u)
        return dwki_builder_misuse(b, "no symbol is taken by opcode", op->opcode);
    dwk_expr_op plain;
    die_operand die;
    dwk_error error;
    return prepare_op(b, op, &plain, &die) &&
           (dwk_expr_encode(&plain, b->options.encoding, NULL, 0, size, &error) == DWK_E_LIMIT ||
            dwki_builder_fail(b, error.status, error.what, op->opcode));
}

static size_t held_size(const dwki_op_place *places, const dwk_builder_op *ops, size_t index)
{
    return places[index + 1].to_end - places[index + 1 + ops[index].operands[0]].to_end;
}

static bool find_holders(dwk_builder *b, const dwk_builder_op *ops, size_t count)
{
    dwki_op_place *places = b->op_places.items;
    size_t holder = 0, held_end = 0;
    for (size_t i = 0; i < count; i++) {
        places[i].holder = i < held_end ? holder : 0;
        if (!holds_ops(&ops[i]))
            continue;
        if (i < held_end || ops[i].operands[0] == 0 || ops[i].operands[0] >= count - i)
            return dwki_builder_misuse(b, "DW_OP_entry_value cannot hold this many operations",
                                       ops[i].operands[0]);
        holder = i + 1;
        held_end = holder + (size_t)ops[i].operands[0];
    }
    places[count] = (dwki_op_place){0, 0};
    return true;
}

bool dwki_lay_out_expression(dwk_builder *b, const dwk_builder_op *ops, size_t count, size_t *size)
{
    if (!dwki_builder_ok(b) ||
        DWKI_RESERVE(&b->memory, &b->op_places, count + 1, &b->failure) != DWK_OK ||
        !find_holders(b, ops, count))
        return false;
    dwki_op_place *places = b->op_places.items;
    for (size_t i = count; i-- > 0;) {
        size_t op_size;
        if (holds_ops(&ops[i]))
            op_size = 1 + dwki_uleb128_size(held_size(places, ops, i));
        else if (!measure_op(b, &ops[i], &op_size))
            return false;
        places[i].to_end = places[i + 1].to_end + op_size;
    }
    *size = places[0].to_end;
    return true;
}

static bool branch_distance(dwk_builder *b, const dwk_builder_op *ops, size_t count, size_t index,
                            uint64_t *distance)
{
    const dwki_op_place *places = b->op_places.items;
    size_t holder = places[index].holder;
    uint64_t target = ops[index].operands[0];
    uint64_t end = holder != 0 ? holder + ops[holder - 1].operands[0] : count;
    if (target > end || (target < end && places[target].holder != holder))
        return dwki_builder_misuse(b, "a branch leaves its expression, for operation", target);
    *distance = (uint64_t)places[index + 1].to_end - places[target].to_end;
    return *distance - (uint64_t)INT16_MIN <= UINT16_MAX ||
           dwki_builder_fail(b, DWK_E_OVERFLOW, "a branch does not reach operation", target);
}

static bool write_built_op(dwki_output *output, const dwk_builder_op *ops, size_t count,
                           size_t index)
{
    dwk_builder *b = output->builder;
    dwk_writer *out = &output->writer;
    const dwk_builder_op *op = &ops[index];
    dwk_expr_op plain;
    die_operand die;
    if (!prepare_op(b, op, &plain, &die) ||
        (is_branch(op) && !branch_distance(b, ops, count, index, &plain.operands[0])))
        return false;
    size_t start = out->size, size;
    dwk_expr_encode(&plain, out->encoding, out->data + start, out->capacity - start, &size, NULL);
    if (die.present) {
        out->size = die.index == 0 ? start + 1 : start + size - die.size;
        dwki_write_reference(output, op->die, die.kind, die.size);
    } else if (op->symbol) {
        out->size = start + 1;
        dwk_fixup_kind kind = op->opcode == DWK_OP_addr ? DWK_FIXUP_ABSOLUTE : DWK_FIXUP_TLS_OFFSET;
        dwki_write_relocated(out, (dwk_fixup){.size = (uint32_t)size - 1,
                                              .kind = kind,
                                              .symbol = op->symbol,
                                              .addend = (int64_t)op->operands[0]});
        dwki_builder_settle(output);
    }
    out->size = start + size;
    return dwki_builder_ok(b);
}

bool dwki_write_built_expression(dwki_output *output, const dwk_builder_op *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (holds_ops(&ops[i])) {
            dwki_write_byte(&output->writer, ops[i].opcode);
            dwki_write_uleb128(&output->writer,
                               held_size(output->builder->op_places.items, ops, i));
        } else if (!write_built_op(output, ops, count, i)) {
            return false;
        }
    }
    return true;
}

bool dwk_builder_expression(dwk_builder *builder, uint32_t name, const dwk_builder_op *ops,
                            size_t count)
{
    dwki_output *info = &builder->outputs[DWKI_OUT_INFO];
    size_t size;
    if (!dwki_lay_out_expression(builder, ops, count, &size) ||
        !dwki_builder_begin_attr(builder, name, DWK_FORM_exprloc, DWK_CLASSES_EXPRLOC, size))
        return false;
    dwki_write_uleb128(&info->writer, size);
    return dwki_write_built_expression(info, ops, count);
}
