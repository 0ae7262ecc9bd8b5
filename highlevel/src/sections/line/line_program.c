/* The line machine (DWARF 5, 6.2.5). dwk_line_next_op defines every instruction; rows come from a
 * faster loop in line_common_ops.c, which leaves it the rare ones. */
#include "sections/context/layout.h"
#include "sections/line/line_internal.h"

static dwk_line_row initial_row(const dwk_line_table *table)
{
    return (dwk_line_row){
        .line = 1, .file = 1, .flags = table->default_is_stmt ? DWK_LINE_IS_STMT : 0};
}

dwk_line_iter dwki_line_begin_at(const dwk_line_table *table, uint64_t offset)
{
    return (dwk_line_iter){.table_ = table, .offset_ = offset, .row_ = initial_row(table)};
}

dwk_line_iter dwk_line_begin(const dwk_line_table *table)
{
    return dwki_line_begin_at(table, table->program_offset);
}

static void advance_operations(const dwk_line_table *table, uint64_t count, dwk_line_op *op)
{
    uint64_t per_instruction = table->max_ops_per_instruction ? table->max_ops_per_instruction : 1;
    uint64_t carried = op->row.op_index + count % per_instruction;
    uint8_t op_index = (uint8_t)(carried % per_instruction);
    op->address_advance =
        table->min_instruction_length * (count / per_instruction + carried / per_instruction);
    op->op_index_advance = op_index - op->row.op_index;
    op->row.address += op->address_advance;
    op->row.op_index = op_index;
}

static void advance_line(int64_t lines, dwk_line_op *op)
{
    op->line_advance = lines;
    op->row.line += (uint32_t)lines;
}

static dwk_status advance_as_special(const dwk_line_table *table, unsigned opcode, dwk_line_op *op,
                                     dwk_error *error)
{
    if (table->line_range == 0)
        return dwki_section_fail(table->section, DWK_E_MALFORMED,
                                 "opcode needs a line range, but the header's is 0", op->offset,
                                 op->opcode, error);
    advance_operations(table, (opcode - table->opcode_base) / table->line_range, op);
    return DWK_OK;
}

static dwk_status run_special(const dwk_line_table *table, dwk_line_op *op, dwk_error *error)
{
    op->kind = DWK_LINE_OP_SPECIAL;
    op->emits_row = true;
    DWKI_TRY(advance_as_special(table, op->opcode, op, error));
    advance_line(table->line_base + (op->opcode - table->opcode_base) % table->line_range, op);
    return DWK_OK;
}

static dwk_status run_standard(const dwk_line_table *table, dwk_reader *reader, dwk_line_op *op,
                               dwk_error *error)
{
    dwk_line_row *row = &op->row;
    dwk_bytes rest = dwk_reader_rest(reader);
    switch (op->opcode) {
    case DWK_LNS_copy: op->emits_row = true; break;
    case DWK_LNS_advance_pc:
        op->operand = dwk_read_uleb128(reader);
        advance_operations(table, op->operand, op);
        break;
    case DWK_LNS_advance_line:
        advance_line(dwk_read_sleb128(reader), op);
        op->operand = (uint64_t)op->line_advance;
        break;
    case DWK_LNS_set_file:
        op->operand = dwk_read_uleb128(reader);
        row->file = op->operand > UINT32_MAX ? UINT32_MAX : (uint32_t)op->operand;
        break;
    case DWK_LNS_set_column:
        op->operand = dwk_read_uleb128(reader);
        row->column = (uint32_t)op->operand;
        break;
    case DWK_LNS_negate_stmt: row->flags ^= DWK_LINE_IS_STMT; break;
    case DWK_LNS_set_basic_block: row->flags |= DWK_LINE_BASIC_BLOCK; break;
    case DWK_LNS_const_add_pc: return advance_as_special(table, DWKI_MAX_SPECIAL_OPCODE, op, error);
    case DWK_LNS_fixed_advance_pc:
        op->operand = op->address_advance = dwk_read_u16(reader);
        op->op_index_advance = -row->op_index;
        row->address += op->operand;
        row->op_index = 0;
        break;
    case DWK_LNS_set_prologue_end: row->flags |= DWK_LINE_PROLOGUE_END; break;
    case DWK_LNS_set_epilogue_begin: row->flags |= DWK_LINE_EPILOGUE_BEGIN; break;
    case DWK_LNS_set_isa:
        op->operand = dwk_read_uleb128(reader);
        row->isa = (uint8_t)op->operand;
        break;
    default:
        for (unsigned i = table->standard_opcode_lengths.data[op->opcode - 1]; i > 0; i--)
            dwk_read_uleb128(reader);
    }
    op->operands = (dwk_bytes){rest.data, rest.size - dwk_reader_left(reader)};
    return dwki_section_status(table->section, reader, error);
}

static dwk_status run_extended(const dwk_line_table *table, dwk_reader *reader, dwk_line_op *op,
                               dwk_error *error)
{
    op->kind = DWK_LINE_OP_EXTENDED;
    op->length = dwk_read_uleb128(reader);
    dwk_reader body = dwk_reader_split(reader, op->length);
    if (op->length > 0)
        op->opcode = dwk_read_u8(&body);
    op->operands = dwk_reader_rest(&body);
    switch (op->opcode) {
    case DWK_LNE_end_sequence:
        op->row.flags |= DWK_LINE_END_SEQUENCE;
        op->emits_row = true;
        break;
    case DWK_LNE_set_address:
        op->operand = dwk_read_unsigned(&body, op->length > 9 ? 0 : (unsigned)op->operands.size);
        op->row.address = op->operand;
        op->row.op_index = 0;
        break;
    case DWK_LNE_define_file:
        op->file.offset = op->offset;
        op->file.path = (dwk_line_string){.text = dwk_read_string(&body), .form = DWK_FORM_string};
        dwki_line_read_file_numbers(&body, &op->file);
        break;
    case DWK_LNE_set_discriminator:
        op->operand = dwk_read_uleb128(&body);
        op->row.discriminator = (uint32_t)op->operand;
        break;
    default: dwk_reader_skip(&body, op->operands.size);
    }
    op->unused_size = dwk_reader_left(&body);
    return dwki_section_status(table->section, &body, error);
}

dwk_status dwk_line_next_op(dwk_line_iter *iter, dwk_line_op *op, dwk_error *error)
{
    const dwk_line_table *table = iter->table_;
    if (iter->offset_ >= table->end_offset)
        return DWK_END;
    dwk_reader reader = dwki_line_reader(table, iter->offset_, table->end_offset);
    *op = (dwk_line_op){.offset = iter->offset_, .opcode = dwk_read_u8(&reader), .row = iter->row_};
    if (op->opcode == 0)
        DWKI_TRY(run_extended(table, &reader, op, error));
    else if (op->opcode < table->opcode_base)
        DWKI_TRY(run_standard(table, &reader, op, error));
    else
        DWKI_TRY(run_special(table, op, error));

    iter->offset_ = op->end_offset = dwk_reader_offset(&reader);
    iter->row_ = op->row.flags & DWK_LINE_END_SEQUENCE ? initial_row(table) : op->row;
    if (op->emits_row) {
        iter->row_.flags &= DWK_LINE_IS_STMT;
        iter->row_.discriminator = 0;
    }
    return DWK_OK;
}

dwk_status dwk_line_next_batch(dwk_line_iter *iter, dwk_line_row *rows, size_t capacity,
                               size_t *count, dwk_error *error)
{
    *count = 0;
    if (capacity == 0)
        return dwki_fail(error, DWK_E_ARGUMENT, "no room for a row");
    dwk_line_row *out = rows;
    dwk_line_row *full = rows + capacity;
    dwk_status status = DWK_OK;
    while (status == DWK_OK && out < full) {
        out += dwki_line_run_common_ops(iter, out, (size_t)(full - out));
        if (out == full)
            break;
        dwk_line_op op;
        status = dwk_line_next_op(iter, &op, out == rows ? error : NULL);
        if (status == DWK_OK && op.emits_row)
            *out++ = op.row;
        if (status == DWK_OK && op.row.flags & DWK_LINE_END_SEQUENCE)
            break;
    }
    *count = (size_t)(out - rows);
    uint64_t mode_bits = iter->table_->context->mode_bits;
    for (size_t i = 0; mode_bits != 0 && i < *count; i++)
        rows[i].address &= ~mode_bits;
    return *count > 0 ? DWK_OK : status;
}

dwk_status dwk_line_next(dwk_line_iter *iter, dwk_line_row *row, dwk_error *error)
{
    size_t count;
    return dwk_line_next_batch(iter, row, 1, &count, error);
}
