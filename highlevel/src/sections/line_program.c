/* The line machine (DWARF 5, 6.2.5). dwk_line_next_op defines every instruction; rows come from a
 * faster loop that runs the common ones, and leaves it the rest. */
#include "sections/line_internal.h"

enum {
    MAX_SPECIAL_OPCODE = 255,
    /* No instruction that the fast loop runs is longer, so it checks its bound once for each. */
    FAST_MARGIN = 8,
};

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
    case DWK_LNS_const_add_pc: return advance_as_special(table, MAX_SPECIAL_OPCODE, op, error);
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

/* The LEB128 of one to three bytes at `p`. Returns its size, or 0 for a longer one. */
DWKI_ALWAYS_INLINE unsigned read_short_leb128(const uint8_t *p, uint32_t *value)
{
    uint32_t more = p[0] >> 7;
    *value = (p[0] & 0x7fU) | ((p[1] & 0x7fU) << 7 & -more);
    if (DWKI_LIKELY(!(p[0] & p[1] & 0x80)))
        return 1 + more;
    *value |= (uint32_t)p[2] << 14;
    return p[2] < 0x80 ? 3 : 0;
}

/* Runs a common instruction that emits no row. Returns its size, or 0 for any other. */
DWKI_ALWAYS_INLINE unsigned set_register(const uint8_t *p, uint64_t step, uint64_t const_advance,
                                         dwk_line_row *row)
{
    switch (*p) {
    case DWK_LNS_negate_stmt: row->flags ^= DWK_LINE_IS_STMT; return 1;
    case DWK_LNS_const_add_pc: row->address += const_advance; return 1;
    case DWK_LNS_set_prologue_end: row->flags |= DWK_LINE_PROLOGUE_END; return 1;
    case 0:
        if (p[1] != 2 || p[2] != DWK_LNE_set_discriminator || p[3] >= 0x80)
            return 0;
        row->discriminator = p[3];
        return 4;
    }
    uint32_t value;
    unsigned size = read_short_leb128(p + 1, &value);
    if (size == 0)
        return 0;
    uint32_t sign = 1U << (7 * size - 1);
    switch (*p) {
    case DWK_LNS_set_column: row->column = value; break;
    case DWK_LNS_advance_line: row->line += (value ^ sign) - sign; break;
    case DWK_LNS_set_file: row->file = value; break;
    case DWK_LNS_advance_pc: row->address += value * step; break;
    default: return 0;
    }
    return 1 + size;
}

static bool suits_fast_loop(const dwk_line_iter *iter)
{
    const dwk_line_table *table = iter->table_;
    return table->max_ops_per_instruction <= 1 && table->line_range > 0 &&
           table->opcode_base > DWK_LNS_fixed_advance_pc &&
           iter->offset_ + FAST_MARGIN < table->end_offset;
}

/* Writes rows up to `full`, and stops before the first instruction that it does not run. */
static dwk_line_row *run_common_ops(dwk_line_iter *iter, dwk_line_row *out, dwk_line_row *full)
{
    const dwk_line_table *table = iter->table_;
    const uint8_t *start = table->section->bytes.data;
    const uint8_t *p = start + iter->offset_;
    const uint8_t *limit = start + table->end_offset - FAST_MARGIN;
    const uint32_t opcode_base = table->opcode_base;
    const uint32_t line_range = table->line_range;
    const uint32_t line_base = (uint32_t)(int32_t)table->line_base;
    const uint64_t step = table->min_instruction_length;
    /* Multiplying by this and shifting divides exactly, for a byte. */
    const uint32_t reciprocal = (1U << 16) / line_range + 1;
    dwk_line_row row = iter->row_;
    const uint64_t const_advance = (MAX_SPECIAL_OPCODE - opcode_base) / line_range * step;

    while (p < limit) {
        uint32_t opcode = *p;
        if (opcode >= opcode_base) {
            uint32_t operations = (opcode - opcode_base) * reciprocal >> 16;
            row.address += operations * step;
            row.line += line_base + (opcode - opcode_base) - operations * line_range;
        } else if (opcode != DWK_LNS_copy) {
            unsigned size = set_register(p, step, const_advance, &row);
            if (size == 0)
                break;
            p += size;
            continue;
        }
        p++;
        *out++ = row;
        row.flags &= DWK_LINE_IS_STMT;
        row.discriminator = 0;
        if (out == full)
            break;
    }
    iter->offset_ = (uint64_t)(p - start);
    iter->row_ = row;
    return out;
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
        if (suits_fast_loop(iter))
            out = run_common_ops(iter, out, full);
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
    return *count > 0 ? DWK_OK : status;
}

dwk_status dwk_line_next(dwk_line_iter *iter, dwk_line_row *row, dwk_error *error)
{
    size_t count;
    return dwk_line_next_batch(iter, row, 1, &count, error);
}
