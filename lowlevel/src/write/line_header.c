/* Writes the header of a line table (DWARF 5, 6.2.4). */
#include "line_state.h"

enum {
    MD5_SIZE = 16
};

static bool check_file(dwk_writer *out, const dwk_line_options *options, const dwk_line_file *file)
{
    if (!file->path || !file->path[0])
        return dwki_misuse(out, "a file has no path", 0);
    if (file->directory > options->directory_count)
        return dwki_misuse(out, "a file names no directory", file->directory);
    if (!file->md5 != !options->primary_file->md5)
        return dwki_misuse(out, "some files have a checksum and others none", 0);
    return true;
}

/* Fills in the defaults too. */
static bool check_line_options(dwk_writer *out, dwk_line_options *options)
{
    if (!options->primary_file && options->file_count == 0)
        return dwki_misuse(out, "a line table needs a file", 0);
    if (!options->primary_file)
        options->primary_file = options->files;
    if (!options->compilation_directory)
        options->compilation_directory = ".";
    if (options->min_instruction_length == 0)
        options->min_instruction_length = 1;
    if (options->line_range == 0) {
        options->line_base = -5;
        options->line_range = 14;
    }
    if (options->line_range > 256 - DWKI_FIRST_SPECIAL_OPCODE)
        return dwki_misuse(out, "the range of lines leaves no opcodes", options->line_range);
    for (size_t i = 0; i < options->directory_count; i++)
        if (!options->directories[i] || !options->directories[i][0])
            return dwki_misuse(out, "a directory has no path", i + 1);
    for (size_t i = 0; i < options->file_count; i++)
        check_file(out, options, &options->files[i]);
    return check_file(out, options, options->primary_file) && dwki_writer_ok(out);
}

static void write_entries_before_5(dwk_writer *out, const dwk_line_options *options)
{
    for (size_t i = 0; i < options->directory_count; i++)
        dwki_write_string(out, options->directories[i]);
    dwki_write_byte(out, 0);
    for (size_t i = 0; i < options->file_count; i++) {
        dwki_write_string(out, options->files[i].path);
        dwki_write_uleb128(out, options->files[i].directory);
        dwki_write_unsigned(out, 0, 2); /* no time, and no size */
    }
    dwki_write_byte(out, 0);
}

static void write_entry_format(dwk_writer *out, uint32_t content, uint32_t form)
{
    dwki_write_uleb128(out, content);
    dwki_write_uleb128(out, form);
}

static void write_entry_string(dwk_writer *out, const dwk_line_options *options, const char *text)
{
    if (options->string_offset)
        dwk_write_offset(out, ".debug_line_str", options->string_offset(options->user, text));
    else
        dwki_write_string(out, text);
}

static void write_entries(dwk_writer *out, const dwk_line_options *options)
{
    uint32_t string_form = options->string_offset ? DWK_FORM_line_strp : DWK_FORM_string;
    dwki_write_byte(out, 1);
    write_entry_format(out, DWK_LNCT_path, string_form);
    dwki_write_uleb128(out, options->directory_count + 1);
    write_entry_string(out, options, options->compilation_directory);
    for (size_t i = 0; i < options->directory_count; i++)
        write_entry_string(out, options, options->directories[i]);

    bool has_md5 = options->primary_file->md5, has_source = options->primary_file->source;
    for (size_t i = 0; i < options->file_count; i++)
        has_source = has_source || options->files[i].source;
    dwki_write_byte(out, 2u + has_md5 + has_source);
    write_entry_format(out, DWK_LNCT_path, string_form);
    write_entry_format(out, DWK_LNCT_directory_index, DWK_FORM_udata);
    if (has_md5)
        write_entry_format(out, DWK_LNCT_MD5, DWK_FORM_data16);
    if (has_source)
        write_entry_format(out, DWK_LNCT_LLVM_source, string_form);
    dwki_write_uleb128(out, options->file_count + 1);
    for (size_t i = 0; i <= options->file_count; i++) {
        const dwk_line_file *file = i == 0 ? options->primary_file : &options->files[i - 1];
        write_entry_string(out, options, file->path);
        dwki_write_uleb128(out, file->directory);
        if (has_md5)
            dwki_write_bytes(out, file->md5, MD5_SIZE);
        if (has_source)
            write_entry_string(out, options, file->source ? file->source : "");
    }
}

dwk_line_writer dwk_line_writer_begin(dwk_writer *out, const dwk_line_options *options)
{
    dwk_line_options known;
    if (!dwki_writer_options(out, &known, sizeof known, options) ||
        !check_line_options(out, &known))
        return (dwk_line_writer){.out_ = out};
    dwk_encoding encoding = out->encoding;
    size_t start = dwki_length_begin(out, encoding.offset_size);
    dwki_write_unsigned(out, encoding.version, 2);
    if (encoding.version >= 5) {
        dwki_write_byte(out, encoding.address_size);
        dwki_write_byte(out, 0); /* no segments */
    }
    dwki_write_unsigned(out, 0, encoding.offset_size);
    size_t header_start = out->size;
    dwki_write_byte(out, known.min_instruction_length);
    if (encoding.version >= 4)
        dwki_write_byte(out, 1); /* one operation in an instruction */
    dwki_write_byte(out, 1);     /* rows are statements by default */
    dwki_write_byte(out, (uint8_t)known.line_base);
    dwki_write_byte(out, known.line_range);
    dwki_write_byte(out, DWKI_FIRST_SPECIAL_OPCODE);
    static const uint8_t operand_counts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    dwki_write_bytes(out, operand_counts, sizeof operand_counts);
    if (encoding.version >= 5)
        write_entries(out, &known);
    else
        write_entries_before_5(out, &known);
    dwki_length_end(out, header_start, encoding.offset_size);
    return (dwk_line_writer){.out_ = out,
                             .row_ = dwki_sequence_start(),
                             .start_ = start,
                             .written_ = out->size,
                             .file_count_ = known.file_count,
                             .min_instruction_length_ = known.min_instruction_length,
                             .line_base_ = known.line_base,
                             .line_range_ = known.line_range,
                             .open_ = true};
}
