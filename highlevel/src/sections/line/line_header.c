/* The header of a line table, with its directories and files (DWARF 5, 6.2.4). */
#include "sections/line/line_internal.h"

static dwk_status read_machine_fields(dwk_reader *header, dwk_line_table *table, dwk_error *error)
{
    table->min_instruction_length = dwk_read_u8(header);
    table->max_ops_per_instruction = table->encoding.version >= 4 ? dwk_read_u8(header) : 1;
    table->default_is_stmt = dwk_read_u8(header);
    table->line_base = (int8_t)dwk_read_u8(header);
    table->line_range = dwk_read_u8(header);
    table->opcode_base = dwk_read_u8(header);
    table->standard_opcode_lengths =
        dwk_read_bytes(header, table->opcode_base > 0 ? table->opcode_base - 1U : 0);
    table->entries_offset = dwk_reader_offset(header);
    return dwki_section_status(table->section, header, error);
}

static dwk_status read_header(dwk_reader *body, dwk_line_table *table, dwk_error *error)
{
    const dwk_section *section = table->section;
    dwk_encoding *encoding = &table->encoding;
    uint64_t version_offset = dwk_reader_offset(body);
    encoding->version = dwk_read_u16(body);
    DWKI_TRY(dwki_section_status(section, body, error));
    if (encoding->version < 2 || encoding->version > 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unsupported line table version",
                                 version_offset, encoding->version, error);
    if (encoding->version >= 5) {
        encoding->address_size = dwk_read_u8(body);
        table->segment_size = dwk_read_u8(body);
    }
    uint64_t length_offset = dwk_reader_offset(body);
    table->header_length = dwk_read_offset(body, encoding->offset_size);
    DWKI_TRY(dwki_section_status(section, body, error));
    if (encoding->version >= 5 && (encoding->address_size == 0 || encoding->address_size > 8))
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unsupported address size",
                                 version_offset + 2, encoding->address_size, error);
    if (table->header_length > dwk_reader_left(body))
        return dwki_section_fail(section, DWK_E_TRUNCATED, "header runs past its line table",
                                 length_offset, table->header_length, error);
    dwk_reader header = dwk_reader_split(body, table->header_length);
    table->program_offset = dwk_reader_offset(body);
    return read_machine_fields(&header, table, error);
}

dwk_status dwk_line_table_read(const dwk_context *context, const dwk_section *section,
                               uint64_t offset, const dwk_unit *unit, dwk_line_table *table,
                               dwk_error *error)
{
    *table = (dwk_line_table){.context = context,
                              .unit = unit,
                              .section = section,
                              .offset = offset,
                              .end_offset = section->bytes.size};
    table->encoding.big_endian = section->big_endian;
    table->encoding.address_size = unit ? dwk_unit_get_info(unit)->encoding.address_size
                                        : dwk_context_target(context)->address_size;
    if (offset == section->bytes.size)
        return DWK_END;

    dwk_reader reader = dwki_section_reader(section, offset);
    table->length = dwk_read_initial_length(&reader, &table->encoding.offset_size);
    if (!dwk_reader_ok(&reader) || table->length > dwk_reader_left(&reader))
        return dwki_section_fail(
            section, dwk_reader_ok(&reader) ? DWK_E_TRUNCATED : dwk_reader_status(&reader, NULL),
            "line table does not fit its section", offset, table->length, error);
    dwk_reader body = dwk_reader_split(&reader, table->length);
    table->end_offset = dwk_reader_offset(&reader);
    return read_header(&body, table, error);
}

const dwk_unit *dwki_line_owner(const dwk_unit *unit)
{
    uint8_t type = dwk_unit_get_info(unit)->type;
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    return skeleton && type != DWK_UT_type && type != DWK_UT_split_type ? skeleton : unit;
}

dwk_status dwk_unit_line_table(const dwk_unit *unit, dwk_line_table *table, dwk_error *error)
{
    unit = dwki_line_owner(unit);
    dwk_die root;
    dwk_attr attr;
    const dwk_section *section;
    uint64_t offset;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    DWKI_TRY(dwk_die_attr(&root, DWK_AT_stmt_list, &attr, error));
    DWKI_TRY(dwk_attr_section_offset(&attr, &section, &offset, error));
    if (offset >= section->bytes.size)
        return dwki_section_fail(dwk_unit_get_info(unit)->section, DWK_E_MALFORMED,
                                 "DW_AT_stmt_list points past the line tables", attr.offset, offset,
                                 error);
    return dwk_line_table_read(dwk_unit_get_info(unit)->context, section, offset, unit, table,
                               error);
}

dwk_line_entry_iter dwk_line_directories_begin(const dwk_line_table *table)
{
    return (dwk_line_entry_iter){.table_ = table, .offset_ = table->entries_offset};
}

dwk_line_entry_iter dwk_line_files_begin(const dwk_line_table *table)
{
    dwk_line_entry_iter iter = dwk_line_directories_begin(table);
    iter.wants_files_ = true;
    return iter;
}

static dwk_reader header_reader(const dwk_line_table *table, uint64_t offset)
{
    return dwki_line_reader(table, offset, table->program_offset);
}

static dwk_status resolve_string(const dwk_line_table *table, uint64_t offset,
                                 dwk_line_string *string, dwk_error *error)
{
    const dwk_context *context = table->context;
    dwk_section_id id =
        table->section->id == DWK_SECTION_LINE_DWO ? DWK_SECTION_STR_DWO : DWK_SECTION_STR;
    switch (string->form) {
    case 0:
    case DWK_FORM_string: return DWK_OK;
    case DWK_FORM_line_strp: id = DWK_SECTION_LINE_STR; break;
    case DWK_FORM_strp: break;
    case DWK_FORM_strp_sup:
    case DWK_FORM_GNU_strp_alt: {
        dwk_status status = dwk_context_supplement(table->context, &context, error);
        if (status == DWK_NOT_FOUND)
            return dwki_section_fail(table->section, DWK_E_MISSING,
                                     "no supplementary file is named for this string", offset,
                                     string->raw, error);
        DWKI_TRY(status);
        break;
    }
    case DWK_FORM_strx:
    case DWK_FORM_strx1:
    case DWK_FORM_strx2:
    case DWK_FORM_strx3:
    case DWK_FORM_strx4:
    case DWK_FORM_GNU_str_index:
        if (!table->unit)
            return dwki_section_fail(table->section, DWK_E_MISSING,
                                     "an indexed string needs the table's unit", offset,
                                     string->raw, error);
        return dwk_unit_string(table->unit, string->raw, &string->text, error);
    default:
        return dwki_section_fail(table->section, DWK_E_MALFORMED, "form cannot hold a string",
                                 offset, string->form, error);
    }
    return dwk_context_string(context, id, string->raw, &string->text, error);
}

void dwki_line_read_file_numbers(dwk_reader *reader, dwk_line_entry *file)
{
    file->directory = dwk_read_uleb128(reader);
    file->time = dwk_read_uleb128(reader);
    file->size = dwk_read_uleb128(reader);
    file->flags = DWK_LINE_ENTRY_HAS_DIRECTORY | DWK_LINE_ENTRY_HAS_TIME | DWK_LINE_ENTRY_HAS_SIZE;
}

/* Before version 5, an empty name ends each list. */
static dwk_status read_plain_entry(dwk_reader *reader, bool is_file, dwk_line_entry *entry)
{
    const char *path = dwk_read_string(reader);
    if (*path == '\0')
        return DWK_END;
    entry->path = (dwk_line_string){.text = path, .form = DWK_FORM_string};
    if (is_file)
        dwki_line_read_file_numbers(reader, entry);
    return DWK_OK;
}

static void read_field(const dwk_line_table *table, dwk_reader *reader, uint64_t content,
                       uint32_t form, dwk_line_entry *entry)
{
    dwk_bytes bytes = {NULL, 0};
    uint64_t raw = dwk_read_form(reader, form, table->encoding, &bytes);
    dwk_line_string string = {.raw = raw, .form = form};
    if (form == DWK_FORM_string)
        string.text = (const char *)bytes.data;
    uint64_t number = bytes.data ? 0 : raw;
    switch (content) {
    case DWK_LNCT_path: entry->path = string; break;
    case DWK_LNCT_LLVM_source: entry->source = string; break;
    case DWK_LNCT_directory_index:
        entry->directory = number;
        entry->flags |= DWK_LINE_ENTRY_HAS_DIRECTORY;
        break;
    case DWK_LNCT_timestamp:
        entry->time = number;
        entry->flags |= DWK_LINE_ENTRY_HAS_TIME;
        break;
    case DWK_LNCT_size:
        entry->size = number;
        entry->flags |= DWK_LINE_ENTRY_HAS_SIZE;
        break;
    case DWK_LNCT_MD5: entry->md5 = bytes.size == 16 ? bytes.data : NULL; break;
    }
}

static dwk_status read_described_entry(dwk_line_entry_iter *iter, dwk_reader *reader,
                                       dwk_line_entry *entry)
{
    if (iter->left_ == 0)
        return DWK_END;
    iter->left_--;
    dwk_reader formats = header_reader(iter->table_, iter->formats_);
    for (unsigned i = 0; i < iter->format_count_; i++) {
        uint64_t content = dwk_read_uleb128(&formats);
        uint64_t form = dwk_read_uleb128(&formats);
        read_field(iter->table_, reader, content, form > UINT16_MAX ? 0 : (uint32_t)form, entry);
    }
    return DWK_OK;
}

/* Leaves strings in other sections unresolved. */
static dwk_status read_entry(dwk_line_entry_iter *iter, bool is_file, dwk_line_entry *entry,
                             dwk_error *error)
{
    const dwk_line_table *table = iter->table_;
    dwk_reader reader = header_reader(table, iter->offset_);
    *entry = (dwk_line_entry){.offset = iter->offset_, .index = iter->index_};
    dwk_status status = table->encoding.version >= 5 ? read_described_entry(iter, &reader, entry)
                                                     : read_plain_entry(&reader, is_file, entry);
    DWKI_TRY(dwki_section_status(table->section, &reader, error));
    if (status == DWK_END) {
        entry->offset = dwk_reader_offset(&reader);
        return DWK_END;
    }
    /* An entry of no bytes could be repeated without bound. */
    if (entry->path.form == 0 || dwk_reader_offset(&reader) == iter->offset_)
        return dwki_in_section(
            table->section,
            dwki_fail_at(error, DWK_E_MALFORMED, "line table entry has no path", entry->offset),
            error);
    iter->offset_ = dwk_reader_offset(&reader);
    iter->index_++;
    return DWK_OK;
}

static dwk_status start_list(dwk_line_entry_iter *iter, uint64_t offset, dwk_error *error)
{
    const dwk_line_table *table = iter->table_;
    dwk_reader reader = header_reader(table, offset);
    iter->index_ = table->encoding.version >= 5 ? 0 : 1;
    if (table->encoding.version >= 5) {
        iter->format_count_ = dwk_read_u8(&reader);
        iter->formats_ = dwk_reader_offset(&reader);
        for (unsigned i = 0; i < 2U * iter->format_count_; i++)
            dwk_read_uleb128(&reader);
        iter->left_ = dwk_read_uleb128(&reader);
    }
    iter->offset_ = dwk_reader_offset(&reader);
    return dwki_section_status(table->section, &reader, error);
}

static dwk_status start(dwk_line_entry_iter *iter, dwk_line_entry *scratch, dwk_error *error)
{
    DWKI_TRY(start_list(iter, iter->offset_, error));
    iter->started_ = true;
    if (!iter->wants_files_)
        return DWK_OK;
    dwk_status status;
    do
        status = read_entry(iter, false, scratch, error);
    while (status == DWK_OK);
    return status == DWK_END ? start_list(iter, scratch->offset, error) : status;
}

dwk_status dwk_line_entry_next(dwk_line_entry_iter *iter, dwk_line_entry *entry, dwk_error *error)
{
    /* Only success moves the iterator, so a failure repeats. */
    dwk_line_entry_iter next = *iter;
    if (!next.started_)
        DWKI_TRY(start(&next, entry, error));
    DWKI_TRY(read_entry(&next, next.wants_files_, entry, error));
    DWKI_TRY(resolve_string(next.table_, entry->offset, &entry->path, error));
    DWKI_TRY(resolve_string(next.table_, entry->offset, &entry->source, error));
    *iter = next;
    return DWK_OK;
}
