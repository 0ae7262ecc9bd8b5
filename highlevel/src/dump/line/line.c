/* `.debug_line`: headers, rows and, in a verbose dump, the instructions that make them. */
#include "dump/owners.h"

#include <dwarf/highlevel/line.h>

#include <string.h>

enum {
    HEADER_LABEL_WIDTH = 16,
    FILE_LABEL_WIDTH = 15,
    VERBOSE_ROW_COLUMN = 12,
};

/* Headers. */

static void put_label(dwki_text *text, const char *label, size_t width)
{
    dwki_put_spaces(text, width - strlen(label));
    dwki_put(text, label);
    DWKI_PUT(text, ": ");
}

static void put_number_line(dwki_text *text, const char *label, int64_t value)
{
    put_label(text, label, HEADER_LABEL_WIDTH);
    dwki_put_signed(text, value);
    dwki_put_char(text, '\n');
}

static void put_hex_line(dwki_text *text, const char *label, size_t width, uint64_t value,
                         size_t digits)
{
    put_label(text, label, width);
    dwki_put_hex(text, value, digits);
    dwki_put_char(text, '\n');
}

static void put_string_line(dwki_dumper *dumper, const dwk_line_table *table,
                            const dwk_line_string *string)
{
    if (dumper->verbose)
        dwki_put_string_origin(&dumper->text, string->form, string->raw,
                               table->encoding.offset_size);
    dwki_put_quoted(&dumper->text, string->text ? string->text : "");
    dwki_put_char(&dumper->text, '\n');
}

static void print_file(dwki_dumper *dumper, const dwk_line_table *table, const dwk_line_entry *file)
{
    dwki_text *text = &dumper->text;
    DWKI_PUT(text, "file_names[");
    dwki_put_unsigned_padded(text, file->index, 3, ' ');
    DWKI_PUT(text, "]:\n");
    put_label(text, "name", FILE_LABEL_WIDTH);
    put_string_line(dumper, table, &file->path);
    put_label(text, "dir_index", FILE_LABEL_WIDTH);
    dwki_put_unsigned(text, file->directory);
    dwki_put_char(text, '\n');
    if (file->md5) {
        put_label(text, "md5_checksum", FILE_LABEL_WIDTH);
        for (int i = 0; i < 16; i++)
            dwki_put_hex_digits(text, file->md5[i], 2);
        dwki_put_char(text, '\n');
    }
    if (file->flags & DWK_LINE_ENTRY_HAS_TIME)
        put_hex_line(text, "mod_time", FILE_LABEL_WIDTH, file->time, 8);
    if (file->flags & DWK_LINE_ENTRY_HAS_SIZE)
        put_hex_line(text, "length", FILE_LABEL_WIDTH, file->size, 8);
    if (file->source.text && file->source.text[0] != '\0') {
        put_label(text, "source", FILE_LABEL_WIDTH);
        put_string_line(dumper, table, &file->source);
    }
}

static dwk_status print_entries(dwki_dumper *dumper, const dwk_line_table *table, dwk_error *error)
{
    dwk_line_entry entry;
    dwk_status status;
    dwk_line_entry_iter entries = dwk_line_directories_begin(table);
    while ((status = dwk_line_entry_next(&entries, &entry, error)) == DWK_OK) {
        DWKI_PUT(&dumper->text, "include_directories[");
        dwki_put_unsigned_padded(&dumper->text, entry.index, 3, ' ');
        DWKI_PUT(&dumper->text, "] = ");
        put_string_line(dumper, table, &entry.path);
    }
    if (status != DWK_END)
        return status;
    entries = dwk_line_files_begin(table);
    while ((status = dwk_line_entry_next(&entries, &entry, error)) == DWK_OK)
        print_file(dumper, table, &entry);
    return status;
}

static bool is_known_version(const dwk_line_table *table)
{
    return table->encoding.version >= 2 && table->encoding.version <= 5;
}

static void print_fixed_header(dwki_text *text, const dwk_line_table *table)
{
    size_t digits = table->encoding.offset_size * 2u;
    DWKI_PUT(text, "Line table prologue:\n");
    put_hex_line(text, "total_length", HEADER_LABEL_WIDTH, table->length, digits);
    put_label(text, "format", HEADER_LABEL_WIDTH);
    dwki_put(text, dwki_format_name(table->encoding.offset_size));
    dwki_put_char(text, '\n');
    put_number_line(text, "version", table->encoding.version);
    if (!is_known_version(table))
        return;
    if (table->encoding.version >= 5) {
        put_number_line(text, "address_size", table->encoding.address_size);
        put_number_line(text, "seg_select_size", table->segment_size);
    }
    put_hex_line(text, "prologue_length", HEADER_LABEL_WIDTH, table->header_length, digits);
    put_number_line(text, "min_inst_length", table->min_instruction_length);
    if (table->encoding.version >= 4)
        put_number_line(text, "max_ops_per_inst", table->max_ops_per_instruction);
    put_number_line(text, "default_is_stmt", table->default_is_stmt);
    put_number_line(text, "line_base", table->line_base);
    put_number_line(text, "line_range", table->line_range);
    put_number_line(text, "opcode_base", table->opcode_base);
    for (size_t i = 0; i < table->standard_opcode_lengths.size; i++) {
        DWKI_PUT(text, "standard_opcode_lengths[");
        dwki_put_constant(text, DWK_FAMILY_LNS, "DW_LNS_unknown_", i + 1);
        DWKI_PUT(text, "] = ");
        dwki_put_unsigned(text, table->standard_opcode_lengths.data[i]);
        dwki_put_char(text, '\n');
    }
}

/* Programs. */

static void print_row(dwki_text *text, const dwk_line_row *row, uint64_t address)
{
    dwki_put_wide_hex(text, address, 16);
    const uint32_t numbers[] = {row->line, row->column,        row->file,
                                row->isa,  row->discriminator, row->op_index};
    static const uint8_t widths[] = {6, 6, 6, 3, 13, 7};
    for (size_t i = 0; i < DWKI_COUNT(numbers); i++) {
        dwki_put_char(text, ' ');
        dwki_put_unsigned_padded(text, numbers[i], widths[i], ' ');
    }
    dwki_put_char(text, ' ');
    if (row->flags & DWK_LINE_IS_STMT)
        DWKI_PUT(text, " is_stmt");
    if (row->flags & DWK_LINE_BASIC_BLOCK)
        DWKI_PUT(text, " basic_block");
    if (row->flags & DWK_LINE_PROLOGUE_END)
        DWKI_PUT(text, " prologue_end");
    if (row->flags & DWK_LINE_EPILOGUE_BEGIN)
        DWKI_PUT(text, " epilogue_begin");
    if (row->flags & DWK_LINE_END_SEQUENCE)
        DWKI_PUT(text, " end_sequence");
    dwki_put_char(text, '\n');
}

static void put_decimal_operand(dwki_text *text, uint64_t value)
{
    DWKI_PUT(text, " (");
    dwki_put_unsigned(text, value);
    dwki_put_char(text, ')');
}

static void put_op_index_advance(dwki_text *text, const char *label, const dwk_line_op *op)
{
    dwki_put(text, label);
    dwki_put_signed(text, op->op_index_advance);
}

static void print_unknown_standard(dwki_text *text, const dwk_line_op *op)
{
    DWKI_PUT(text, "Unrecognized standard opcode");
    const char *separator = " (operands: ";
    for (dwk_reader reader = dwk_reader_begin(op->operands, false); dwk_reader_left(&reader) > 0;) {
        dwki_put_field(text, separator, dwk_read_uleb128(&reader), 16);
        separator = ", ";
    }
    dwki_put(text, op->operands.size > 0 ? ")" : "");
}

static void print_standard(dwki_text *text, const dwk_line_op *op)
{
    if (op->opcode > DWK_LNS_set_isa) {
        print_unknown_standard(text, op);
        return;
    }
    dwki_put(text, dwk_constant_name(DWK_FAMILY_LNS, op->opcode));
    switch (op->opcode) {
    case DWK_LNS_advance_pc:
    case DWK_LNS_const_add_pc:
        DWKI_PUT(text, " (addr += ");
        if (op->opcode == DWK_LNS_advance_pc)
            dwki_put_unsigned(text, op->address_advance);
        else
            dwki_put_hex(text, op->address_advance, 16);
        put_op_index_advance(text, ", op-index += ", op);
        dwki_put_char(text, ')');
        break;
    case DWK_LNS_fixed_advance_pc:
        dwki_put_field(text, " (addr += ", op->operand, 4);
        DWKI_PUT(text, ", op-index = 0)");
        break;
    case DWK_LNS_advance_line: put_decimal_operand(text, op->row.line); break;
    case DWK_LNS_set_file:
    case DWK_LNS_set_column:
    case DWK_LNS_set_isa: put_decimal_operand(text, op->operand); break;
    }
}

static void print_extended(dwki_dumper *dumper, const dwk_line_op *op)
{
    dwki_text *text = &dumper->text;
    if (op->length == 0) {
        DWKI_PUT(text, "Badly formed extended line op (length 0)");
        return;
    }
    if (op->opcode < DWK_LNE_end_sequence || op->opcode > DWK_LNE_set_discriminator) {
        dwki_put_field(text, "Unrecognized extended op ", op->opcode, 2);
        DWKI_PUT(text, " length ");
        dwki_put_unsigned(text, op->length);
        return;
    }
    dwki_put(text, dwk_constant_name(DWK_FAMILY_LNE, op->opcode));
    if (op->opcode == DWK_LNE_set_address) {
        dwki_put_field(text, " (", dwki_dump_address(dumper, op->operand), op->operands.size * 2);
        dwki_put_char(text, ')');
    } else if (op->opcode == DWK_LNE_set_discriminator) {
        put_decimal_operand(text, op->operand);
    } else if (op->opcode == DWK_LNE_define_file) {
        DWKI_PUT(text, " (");
        dwki_put_untrusted(text, op->file.path.text);
        DWKI_PUT(text, ", dir=");
        dwki_put_unsigned(text, op->file.directory);
        dwki_put_field(text, ", mod_time=(", op->file.time, 16);
        DWKI_PUT(text, "), length=");
        dwki_put_unsigned(text, op->file.size);
        dwki_put_char(text, ')');
    }
}

static void print_instruction(dwki_dumper *dumper, const dwk_line_op *op)
{
    dwki_text *text = &dumper->text;
    dwki_put_hex(text, op->offset, 8);
    DWKI_PUT(text, ": ");
    dwki_put_hex_digits(text, op->kind == DWK_LINE_OP_EXTENDED ? 0 : op->opcode, 2);
    dwki_put_char(text, ' ');
    if (op->kind == DWK_LINE_OP_STANDARD) {
        print_standard(text, op);
    } else if (op->kind == DWK_LINE_OP_EXTENDED) {
        print_extended(dumper, op);
    } else {
        DWKI_PUT(text, "address += ");
        dwki_put_unsigned(text, op->address_advance);
        DWKI_PUT(text, ",  line += ");
        dwki_put_signed(text, op->line_advance);
        put_op_index_advance(text, ",  op-index += ", op);
    }
    dwki_put_char(text, '\n');
}

static dwk_status print_program(dwki_dumper *dumper, const dwk_line_table *table, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    size_t column = dumper->verbose ? VERBOSE_ROW_COLUMN : 0;
    dwki_put_char(text, '\n');
    dwki_put_spaces(text, column);
    DWKI_PUT(text, "Address            Line   Column File   ISA Discriminator OpIndex Flags\n");
    dwki_put_spaces(text, column);
    DWKI_PUT(text,
             "------------------ ------ ------ ------ --- ------------- ------- -------------\n");
    uint64_t made_up_start = 0;
    bool is_dropped = false; /* the rows after a tombstone describe no address */
    dwk_line_op op;
    for (dwk_line_iter program = dwk_line_begin(table); !text->failed;) {
        DWKI_TRY(dwk_line_next_op(&program, &op, error));
        if (dumper->verbose)
            print_instruction(dumper, &op);
        if (op.kind == DWK_LINE_OP_EXTENDED && op.length > 1 && op.opcode == DWK_LNE_set_address) {
            made_up_start = op.operand - dwki_dump_address(dumper, op.operand);
            is_dropped = op.operand == dwki_address_mask((unsigned)op.operands.size);
        }
        if (op.emits_row && !is_dropped) {
            dwki_put_spaces(text, column);
            print_row(text, &op.row, op.row.address - made_up_start);
        }
        if (op.emits_row && (op.row.flags & DWK_LINE_END_SEQUENCE)) {
            made_up_start = 0;
            is_dropped = false;
        }
    }
    return DWK_OK;
}

/* Arm's compilers pad tables to a multiple of 4 or 8 bytes. */
static uint64_t skip_padding(const dwk_context *context, const dwk_section *section,
                             uint64_t offset)
{
    for (uint64_t alignment = 1; alignment <= 8; alignment *= alignment == 1 ? 4 : 2) {
        uint64_t aligned = (offset + alignment - 1) & ~(alignment - 1);
        dwk_line_table table;
        if (aligned >= section->bytes.size)
            return aligned;
        dwk_line_table_read(context, section, aligned, NULL, &table, NULL);
        if (is_known_version(&table))
            return aligned;
    }
    return offset;
}

static dwk_status print_line_tables(dwki_dumper *dumper, const dwk_section *section,
                                    const dwki_owners *owners, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_line_table table;
    for (uint64_t offset = 0; offset < section->bytes.size && !text->failed;
         offset = skip_padding(dumper->context, section, table.end_offset)) {
        dwk_status status = dwk_line_table_read(dumper->context, section, offset,
                                                dwki_owner_at(owners, offset), &table, error);
        if (dumper->has_offset && dumper->offset != offset)
            continue;
        dwki_put_field(text, "debug_line[", offset, 8);
        DWKI_PUT(text, "]\n");
        if (table.length != 0)
            print_fixed_header(text, &table);
        if (dwki_dump_check(dumper, status, error)) {
            dwki_dump_check(dumper, print_entries(dumper, &table, error), error);
            if (table.program_offset < table.end_offset)
                dwki_dump_check(dumper, print_program(dumper, &table, error), error);
        }
        dwki_put_char(text, '\n');
    }
    return DWK_OK;
}

dwk_status dwki_dump_line_tables(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    return dwki_dump_with_owners(dumper, section, print_line_tables, error);
}
