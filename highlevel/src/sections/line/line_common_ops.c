/* The line machine's fast loop.
 *
 * Assemblers write the instructions that lead up to a row in a fixed order. Trying the usual ones
 * in that order is predicted much better than a switch on each. */
#include "sections/line/line_internal.h"

/* No turn of the loop reads further, so it checks its bound once for each. */
enum {
    MARGIN = 16
};

/* The registers that change often, apart from dwk_line_row so that they stay in the processor's. */
typedef struct registers {
    uint64_t address;
    uint32_t line;
    uint32_t file;
    uint32_t column;
    uint32_t flags;
} registers;

/* Runs whichever of these come next with a short operand, and returns what follows them. */
DWKI_ALWAYS_INLINE const uint8_t *run_usual_prefix(const uint8_t *p, registers *row)
{
    if (p[0] == DWK_LNS_set_file && p[1] < 0x80) {
        row->file = p[1];
        p += 2;
    }
    if (p[0] == DWK_LNS_set_column && p[1] < 0x80) {
        row->column = p[1];
        p += 2;
    }
    if (p[0] == DWK_LNS_negate_stmt) {
        row->flags ^= DWK_LINE_IS_STMT;
        p += 1;
    }
    if (p[0] == DWK_LNS_advance_line && !(p[1] & p[2] & 0x80)) {
        uint32_t is_long = p[1] >> 7, unused_bits = 25 - 7 * is_long;
        uint32_t bits = ((p[1] & 0x7fU) | (uint32_t)p[2] << 7) << unused_bits;
        row->line += (uint32_t)((int32_t)bits >> unused_bits);
        p += 2 + is_long;
    }
    return p;
}

/* The LEB128 of one to three bytes at `p`. Returns its size, or 0 for a longer one. */
static unsigned read_short_leb128(const uint8_t *p, uint32_t *value)
{
    *value = 0;
    for (unsigned size = 0; size < 3; size++) {
        *value |= (p[size] & 0x7fU) << 7 * size;
        if (p[size] < 0x80)
            return size + 1;
    }
    return 0;
}

/* Runs any common instruction that emits no row. Returns its size, or 0 for any other. */
DWKI_ALWAYS_INLINE unsigned set_register(const dwk_line_table *table, const uint8_t *p,
                                         registers *row, uint32_t *discriminator)
{
    switch (*p) {
    case DWK_LNS_negate_stmt: row->flags ^= DWK_LINE_IS_STMT; return 1;
    case DWK_LNS_set_prologue_end: row->flags |= DWK_LINE_PROLOGUE_END; return 1;
    case DWK_LNS_set_epilogue_begin: row->flags |= DWK_LINE_EPILOGUE_BEGIN; return 1;
    case DWK_LNS_const_add_pc:
        row->address += (uint64_t)((DWKI_MAX_SPECIAL_OPCODE - table->opcode_base) /
                                   table->line_range * table->min_instruction_length);
        return 1;
    case 0:
        if (p[1] != 2 || p[2] != DWK_LNE_set_discriminator || p[3] >= 0x80)
            return 0;
        *discriminator = p[3];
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
    case DWK_LNS_advance_pc: row->address += (uint64_t)value * table->min_instruction_length; break;
    default: return 0;
    }
    return 1 + size;
}

DWKI_ALWAYS_INLINE void write_row(dwk_line_row *out, const registers *row, uint32_t discriminator,
                                  uint8_t isa)
{
    *out = (dwk_line_row){.address = row->address,
                          .line = row->line,
                          .file = row->file,
                          .column = row->column,
                          .discriminator = discriminator,
                          .flags = (uint16_t)row->flags,
                          .isa = isa};
}

size_t dwki_line_run_common_ops(dwk_line_iter *iter, dwk_line_row *rows, size_t capacity)
{
    const dwk_line_table *table = iter->table_;
    if (table->max_ops_per_instruction > 1 || table->line_range == 0 ||
        table->opcode_base <= DWK_LNS_fixed_advance_pc ||
        iter->offset_ + MARGIN >= table->end_offset)
        return 0;
    const uint8_t *start = table->section->bytes.data;
    const uint8_t *p = start + iter->offset_, *limit = start + table->end_offset - MARGIN;
    const uint32_t opcode_base = table->opcode_base, line_range = table->line_range;
    const uint32_t line_base = (uint32_t)(int32_t)table->line_base;
    const uint32_t step = table->min_instruction_length;
    /* Multiplying by this and shifting divides exactly, for a byte. */
    const uint32_t reciprocal = (1U << 16) / line_range + 1;
    const dwk_line_row *kept = &iter->row_;
    const uint8_t isa = kept->isa;
    registers row = {kept->address, kept->line, kept->file, kept->column, kept->flags};
    uint32_t discriminator = kept->discriminator;
    dwk_line_row *out = rows, *full = rows + capacity;

    while (p < limit && out < full) {
        p = run_usual_prefix(p, &row);
        uint32_t opcode = *p;
        if (opcode >= opcode_base) {
            uint32_t operations = (opcode - opcode_base) * reciprocal >> 16;
            row.address += (uint64_t)(operations * step);
            row.line += line_base + (opcode - opcode_base) - operations * line_range;
        } else if (DWKI_UNLIKELY(opcode != DWK_LNS_copy)) {
            unsigned size = set_register(table, p, &row, &discriminator);
            if (size == 0)
                break;
            p += size;
            continue;
        }
        p++;
        write_row(out++, &row, discriminator, isa);
        row.flags &= DWK_LINE_IS_STMT;
        discriminator = 0;
    }
    iter->offset_ = (uint64_t)(p - start);
    write_row(&iter->row_, &row, discriminator, isa);
    return (size_t)(out - rows);
}
