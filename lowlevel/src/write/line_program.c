/* Turns rows into the shortest line program (DWARF 5, 6.2.5). */
#include "line_state.h"

enum {
    LAST_SPECIAL = 255 - DWKI_FIRST_SPECIAL_OPCODE,
    ONE_ROW_FLAGS = DWK_LINE_BASIC_BLOCK | DWK_LINE_PROLOGUE_END | DWK_LINE_EPILOGUE_BEGIN,
    ALL_ROW_FLAGS = ONE_ROW_FLAGS | DWK_LINE_IS_STMT | DWK_LINE_END_SEQUENCE,
};

static inline void write_line_op(dwk_writer *out, unsigned opcode, uint64_t operand)
{
    dwki_write_byte(out, opcode);
    dwki_write_uleb128(out, operand);
}

static inline void begin_extended_op(dwk_writer *out, unsigned opcode, unsigned operand_size)
{
    write_line_op(out, 0, 1 + operand_size);
    dwki_write_byte(out, opcode);
}

static void set_line_address(dwk_line_writer *table, uint64_t address)
{
    begin_extended_op(table->out_, DWK_LNE_set_address, table->out_->encoding.address_size);
    dwk_write_address(table->out_, (dwk_address){address, table->symbol_});
}

/* Moves towards `address`, and leaves at most `room` instructions for the special opcode that
 * follows. Returns how many it left. */
static unsigned approach_address(dwk_line_writer *table, uint64_t address, unsigned room)
{
    dwk_writer *out = table->out_;
    uint64_t distance = address - table->row_.address, length = table->min_instruction_length_;
    uint64_t steps = length == 1 ? distance : distance / length;
    unsigned constant_steps = LAST_SPECIAL / table->line_range_;
    bool exact = steps * length == distance;
    if (exact && steps <= room)
        return (unsigned)steps;
    if (exact && steps >= constant_steps && steps - constant_steps <= room) {
        dwki_write_byte(out, DWK_LNS_const_add_pc);
        return (unsigned)(steps - constant_steps);
    }
    unsigned size = exact ? dwki_uleb128_size(steps - room) : UINT8_MAX;
    if (size > 2 && distance <= UINT16_MAX + room * length) {
        unsigned left = distance > UINT16_MAX ? room : 0;
        dwki_write_byte(out, DWK_LNS_fixed_advance_pc);
        dwki_write_unsigned(out, distance - left * length, 2);
        return left;
    }
    if (exact) {
        write_line_op(out, DWK_LNS_advance_pc, steps - room);
        return room;
    }
    set_line_address(table, address);
    return 0;
}

/* Moves towards a line that no special opcode reaches. Returns what is left for one: as little as
 * keeps the operand shortest, since that leaves the opcode the most room for the address. */
static int64_t approach_line(dwk_line_writer *table, int64_t change)
{
    int64_t left = (int64_t)table->line_base_;
    if (change > left) {
        unsigned size = dwki_sleb128_size(change - (left + table->line_range_ - 1));
        int64_t largest = ((int64_t)1 << (7 * size - 1)) - 1;
        if (change - left > largest)
            left = change - largest;
    }
    dwki_write_byte(table->out_, DWK_LNS_advance_line);
    dwki_write_sleb128(table->out_, change - left);
    return left;
}

/* Sets all but the address and the line. */
static inline void set_line_registers(dwk_writer *out, const dwk_line_row *last,
                                      const dwk_line_row *row)
{
    if (row->file != last->file)
        write_line_op(out, DWK_LNS_set_file, row->file);
    if (row->column != last->column)
        write_line_op(out, DWK_LNS_set_column, row->column);
    if ((row->flags ^ last->flags) & DWK_LINE_IS_STMT)
        dwki_write_byte(out, DWK_LNS_negate_stmt);
    if (row->discriminator != 0) {
        begin_extended_op(out, DWK_LNE_set_discriminator, dwki_uleb128_size(row->discriminator));
        dwki_write_uleb128(out, row->discriminator);
    }
    if (DWKI_LIKELY(row->isa == last->isa && !(row->flags & ONE_ROW_FLAGS)))
        return;
    if (row->isa != last->isa)
        write_line_op(out, DWK_LNS_set_isa, row->isa);
    if (row->flags & DWK_LINE_BASIC_BLOCK)
        dwki_write_byte(out, DWK_LNS_set_basic_block);
    if (row->flags & DWK_LINE_PROLOGUE_END)
        dwki_write_byte(out, DWK_LNS_set_prologue_end);
    if (row->flags & DWK_LINE_EPILOGUE_BEGIN)
        dwki_write_byte(out, DWK_LNS_set_epilogue_begin);
}

static void end_sequence(dwk_line_writer *table, const dwk_line_row *row)
{
    dwk_writer *out = table->out_;
    if (row->line != 0)
        set_line_registers(out, &table->row_, row);
    if (row->line != 0 && row->line != table->row_.line) {
        dwki_write_byte(out, DWK_LNS_advance_line);
        dwki_write_sleb128(out, (int64_t)row->line - table->row_.line);
    }
    approach_address(table, row->address, 0);
    begin_extended_op(out, DWK_LNE_end_sequence, 0);
    table->row_ = dwki_sequence_start();
    table->in_sequence_ = false;
}

static inline void write_row(dwk_line_writer *table, const dwk_line_row *row)
{
    set_line_registers(table->out_, &table->row_, row);
    int64_t change = (int64_t)row->line - table->row_.line;
    unsigned range = table->line_range_;
    bool needs_line_op = (uint64_t)(change - table->line_base_) >= range;
    if (change == 0 && needs_line_op) {
        approach_address(table, row->address, 0);
        dwki_write_byte(table->out_, DWK_LNS_copy);
    } else {
        unsigned special =
            (unsigned)((needs_line_op ? approach_line(table, change) : change) - table->line_base_);
        uint64_t steps = row->address - table->row_.address;
        if (table->min_instruction_length_ != 1 || steps > LAST_SPECIAL ||
            special + steps * range > LAST_SPECIAL)
            steps = approach_address(table, row->address, (LAST_SPECIAL - special) / range);
        dwki_write_byte(table->out_, DWKI_FIRST_SPECIAL_OPCODE + special + (unsigned)steps * range);
    }
    table->row_ = *row;
}

static bool is_open_table(dwk_line_writer *table)
{
    if (!table->open_ || table->written_ != table->out_->size)
        dwki_misuse(table->out_, "the table has ended, or something else was written inside it", 0);
    return dwki_writer_ok(table->out_);
}

bool dwk_line_writer_rows(dwk_line_writer *table, const void *symbol, const dwk_line_row *rows,
                          size_t count)
{
    dwk_writer *out = table->out_;
    if (!is_open_table(table))
        return false;
    if (table->in_sequence_ && symbol != table->symbol_)
        return dwki_misuse(out, "a sequence goes on under another symbol", 0);
    table->symbol_ = symbol;
    uint32_t first_file = out->encoding.version >= 5 ? 0 : 1;
    uint64_t last_address = dwki_address_mask(out->encoding.address_size);
    for (size_t i = 0; i < count; i++) {
        const dwk_line_row *row = &rows[i];
        bool ends = row->flags & DWK_LINE_END_SEQUENCE;
        if (DWKI_UNLIKELY(row->file < first_file || row->file > table->file_count_) &&
            !(ends && row->line == 0))
            return dwki_misuse(out, "a row names no file", row->file);
        if (DWKI_UNLIKELY(row->address < table->row_.address))
            return dwki_misuse(out, "a row's address goes back", row->address);
        if (DWKI_UNLIKELY(row->address > last_address))
            return dwki_writer_fail(out, DWK_E_OVERFLOW, "an address does not fit", row->address);
        if (DWKI_UNLIKELY(row->op_index != 0 || row->flags & ~ALL_ROW_FLAGS))
            return dwki_writer_fail(out, DWK_E_UNSUPPORTED,
                                    "a row has an op_index or an unknown flag", row->address);
        if (DWKI_UNLIKELY(!table->in_sequence_)) {
            set_line_address(table, row->address);
            table->row_.address = row->address;
            table->in_sequence_ = true;
        }
        if (DWKI_UNLIKELY(ends))
            end_sequence(table, row);
        else
            write_row(table, row);
    }
    table->written_ = out->size;
    return dwki_writer_ok(out);
}

dwk_status dwk_line_writer_end(dwk_line_writer *table, dwk_error *error)
{
    dwk_writer *out = table->out_;
    if (is_open_table(table) && table->in_sequence_)
        dwki_misuse(out, "the last sequence has no end", table->row_.address);
    if (dwki_writer_ok(out))
        dwki_length_end(out, table->start_, out->encoding.offset_size);
    table->open_ = false;
    return dwk_writer_status(out, error);
}
