/* Reads a linked file's frames, line tables and DIEs, and writes them again: one file in FOLDER for
 * each section. usage: rewrite_dwarf FILE FOLDER */
#include <dwarf/highlevel/builder.h>
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/expr.h>
#include <dwarf/lowlevel/frame_writer.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST = 1 << 14 /* files of a table, entries of a list, and operations of an expression */
};

static dwk_context *context;
static dwk_builder *builder;
static dwk_error error;
static const dwk_unit_info *unit_info;
static dwk_label *labels; /* by offset in the unit */
static dwk_builder_op ops[MOST * 8];
static size_t op_count;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "rewrite_dwarf: %s\n", what);
        exit(1);
    }
}

static bool more(dwk_status status)
{
    require(status >= 0, error.what);
    return status == DWK_OK;
}

static void save(const char *folder, dwk_section_id id, dwk_bytes bytes)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, dwk_section_name(id));
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0,
            path);
}

static dwk_label label_at(uint64_t offset)
{
    require(offset >= unit_info->offset && offset < unit_info->end_offset, "a reference is far");
    dwk_label *label = &labels[offset - unit_info->offset];
    return *label = *label ? *label : dwk_builder_label(builder, 0);
}

static void name_die(const dwk_expr_op *op, dwk_builder_op *built)
{
    if (op->opcode == DWK_OP_call2 || op->opcode == DWK_OP_call4 ||
        op->opcode == DWK_OP_GNU_parameter_ref)
        built->die = label_at(unit_info->offset + op->operands[0]);
    for (size_t i = 0; i < 2; i++) {
        if (op->kinds[i] == DWK_OPERAND_REFERENCE)
            built->die = label_at(op->operands[i]);
        else if (op->kinds[i] == DWK_OPERAND_TYPE && op->operands[i] != 0)
            built->die = label_at(unit_info->offset + op->operands[i]);
    }
}

/* Appends to `ops`. The whole expression starts at `first`, and its bytes at `whole`. */
static void append_ops(dwk_bytes bytes, const uint8_t *whole, size_t first)
{
    static uint64_t offsets[MOST];
    size_t own_first = op_count;
    uint64_t start = (uint64_t)(bytes.data - whole);
    dwk_expr_iter iter = dwk_expr_begin(bytes, unit_info->encoding);
    for (dwk_expr_op op; more(dwk_expr_next(&iter, &op, &error));) {
        require(op_count < sizeof ops / sizeof *ops && op_count - first < MOST,
                "too many operations");
        offsets[op_count - first] = start + op.offset;
        dwk_builder_op *built = &ops[op_count++];
        *built =
            (dwk_builder_op){op.opcode, 0, {op.operands[0], op.operands[1]}, .block = op.block};
        name_die(&op, built);
        if (op.opcode == DWK_OP_skip || op.opcode == DWK_OP_bra)
            built->operands[0] += start + op.end;
        if (op.kinds[0] == DWK_OPERAND_EXPRESSION) {
            append_ops(op.block, whole, first);
            built->operands[0] = (uint64_t)(&ops[op_count] - built - 1);
        }
    }
    for (size_t i = first; own_first == first && i < op_count; i++) {
        if (ops[i].opcode != DWK_OP_skip && ops[i].opcode != DWK_OP_bra)
            continue;
        size_t target = 0;
        while (first + target < op_count && offsets[target] != ops[i].operands[0])
            target++;
        ops[i].operands[0] = target;
    }
}

static void copy_list(const dwk_die *die, const dwk_attr *attr, bool is_location)
{
    static dwk_builder_entry entries[MOST];
    size_t count = 0;
    dwk_list_iter list;
    dwk_list_entry entry;
    more(dwk_attr_list(attr, &list, &error));
    while (more(dwk_list_next(&list, &entry, &error))) {
        if (entry.role != DWK_LIST_BOUNDED)
            continue;
        require(count < MOST, "too many entries");
        size_t first = op_count;
        append_ops(entry.expression, entry.expression.data, first);
        entries[count++] =
            (dwk_builder_entry){entry.range, .ops = &ops[first], .op_count = op_count - first};
    }
    if (!is_location) {
        dwk_builder_ranges(builder, attr->name, entries, count);
        return;
    }
    if (attr->name == DWK_AT_location && more(dwk_die_view_list(die, &list, &error))) {
        for (size_t i = 0; i < count && more(dwk_list_next(&list, &entry, &error)); i++) {
            entries[i].views[0] = (uint32_t)entry.operands[0];
            entries[i].views[1] = (uint32_t)entry.operands[1];
        }
        dwk_builder_locations(builder, DWK_AT_GNU_locviews, entries, count);
    }
    dwk_builder_locations(builder, attr->name, entries, count);
}

static void copy_lines(const dwk_unit *unit)
{
    static const char *directories[MOST];
    static dwk_line_file files[MOST];
    dwk_line_table table;
    dwk_line_entry entry;
    more(dwk_unit_line_table(unit, &table, &error));
    dwk_line_options options = {sizeof options, .directories = directories + 1, .files = files + 1,
                                .min_instruction_length = table.min_instruction_length};
    dwk_line_entry_iter entries = dwk_line_directories_begin(&table);
    while (more(dwk_line_entry_next(&entries, &entry, &error)) && entry.index < MOST)
        directories[options.directory_count = (size_t)entry.index] = entry.path.text;
    entries = dwk_line_files_begin(&table);
    while (more(dwk_line_entry_next(&entries, &entry, &error)) && entry.index < MOST)
        files[options.file_count = (size_t)entry.index] =
            (dwk_line_file){entry.path.text, entry.directory, .md5 = entry.md5};
    if (table.encoding.version >= 5) {
        options.compilation_directory = directories[0];
        options.primary_file = files;
    }
    dwk_builder_line_table(builder, &options);
    dwk_line_iter program = dwk_line_begin(&table);
    dwk_line_row rows[256];
    for (size_t count; more(dwk_line_next_batch(&program, rows, 256, &count, &error));)
        dwk_builder_rows(builder, NULL, rows, count);
}

static void copy_attr(const dwk_die *die, const dwk_attr *attr)
{
    dwk_address address = {0, NULL};
    dwk_bytes bytes = {NULL, 0};
    const char *text;
    dwk_die target;
    op_count = 0;
    if (attr->name == DWK_AT_GNU_locviews)
        return;
    switch (dwk_attr_kind_of(attr)) {
    case DWK_ATTR_ADDRESS:
        more(dwk_attr_address(attr, &address.value, &error));
        dwk_builder_address(builder, attr->name, address);
        break;
    case DWK_ATTR_STRING:
        more(dwk_attr_string(attr, &text, &error));
        dwk_builder_string(builder, attr->name, text);
        break;
    case DWK_ATTR_REFERENCE:
        more(dwk_attr_reference(attr, &target, &error));
        dwk_builder_reference(builder, attr->name, label_at(target.offset));
        break;
    case DWK_ATTR_EXPRESSION:
        more(dwk_attr_block(attr, &bytes, &error));
        append_ops(bytes, bytes.data, 0);
        dwk_builder_expression(builder, attr->name, ops, op_count);
        break;
    case DWK_ATTR_RANGE_LIST: copy_list(die, attr, false); break;
    case DWK_ATTR_LOCATION_LIST: copy_list(die, attr, true); break;
    case DWK_ATTR_SECTION_OFFSET:
        require(attr->name == DWK_AT_stmt_list, "an attribute points to another section");
        copy_lines(die->unit);
        break;
    default:
        (void)dwk_attr_block(attr, &bytes, NULL);
        dwk_builder_form(builder, attr->name, attr->form, attr->raw, bytes);
    }
}

static void copy_unit(const dwk_unit *unit)
{
    unit_info = dwk_unit_get_info(unit);
    labels = calloc((size_t)(unit_info->end_offset - unit_info->offset), sizeof *labels);
    require(labels, "out of memory");
    dwk_die_iter dies = dwk_die_begin(unit, DWK_WALK_NULLS);
    for (dwk_die die; more(dwk_die_next(&dies, &die, &error));) {
        if (die.tag != 0)
            dwk_builder_die(builder, die.tag, label_at(die.offset));
        dwk_attr_iter attrs = dwk_attr_begin(&die);
        for (dwk_attr attr; more(dwk_attr_next(&attrs, &attr, &error));)
            copy_attr(&die, &attr);
        if (!dwk_die_has_children(&die))
            dwk_builder_end(builder);
    }
    free(labels);
}

static void copy_cie(dwk_writer *out, const dwk_cie *cie, dwk_written_cie *written)
{
    dwk_cfi_insn initial[64];
    dwk_cie_options options = {.struct_size = sizeof options,
                               .arch = cie->params.arch,
                               .flags = cie->flags & ~(uint32_t)DWK_CIE_AUGMENTATION_DATA,
                               .simple = true,
                               .has_lsda = cie->lsda_encoding != DWK_EH_PE_omit,
                               .has_return_column = true,
                               .return_column = cie->return_column,
                               .code_alignment = cie->params.code_alignment,
                               .data_alignment = cie->params.data_alignment,
                               .initial = initial,
                               .personality = {cie->personality.value, NULL},
                               .personality_encoding = cie->personality_encoding,
                               .address_encoding = cie->params.address_encoding};
    options.lsda_encoding = options.has_lsda ? cie->lsda_encoding : 0;
    dwk_cfi_iter insns = dwk_frame_instructions(cie, NULL);
    while (more(dwk_cfi_next(&insns, &initial[options.initial_count], &error)))
        require(++options.initial_count < 64, "a CIE is long");
    more(dwk_cie_write(out, &options, written, &error));
}

static void copy_fde(dwk_writer *out, const dwk_frame_record *record, const dwk_written_cie *cie)
{
    const dwk_fde *fde = &record->fde;
    uint64_t address = fde->range.begin;
    dwk_address lsda = {fde->lsda.value, NULL};
    dwk_fde_writer writer = dwk_fde_begin(out, cie, (dwk_address){address, NULL},
                                          fde->range.end - address, fde->lsda.null ? NULL : &lsda);
    dwk_cfi_iter insns = dwk_frame_instructions(record->cie, fde);
    for (dwk_cfi_insn insn; more(dwk_cfi_next(&insns, &insn, &error));) {
        if (dwk_cfi_opcode_operand(insn.opcode, 0) == DWK_CFI_OPERAND_DELTA)
            address += insn.value;
        else
            dwk_fde_insn(&writer, address, &insn);
    }
    more(dwk_fde_end(&writer, &error));
}

/* A writer for a section's present address, with room for twice its present size. */
static dwk_writer writer_for(dwk_section_id id, dwk_encoding encoding)
{
    const dwk_section *section;
    require(more(dwk_context_section(context, id, 0, &section, &error)), "a section is missing");
    dwk_writer out =
        dwk_writer_begin(malloc(2 * section->bytes.size), 2 * section->bytes.size, encoding);
    out.address = section->address;
    return out;
}

static void copy_frames(const char *folder, dwk_encoding encoding)
{
    static dwk_written_cie cies[MOST];
    static const dwk_cie *originals[MOST];
    size_t cie_count = 0;
    dwk_writer out = writer_for(DWK_SECTION_EH_FRAME, encoding);
    dwk_frames_iter frames = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    for (dwk_frame_record record; more(dwk_frames_next(&frames, &record, &error));) {
        if (record.entry.kind != DWK_FRAME_FDE)
            continue;
        size_t index = 0;
        while (index < cie_count && originals[index] != record.cie)
            index++;
        require(index < MOST, "too many CIEs");
        if (index == cie_count)
            copy_cie(&out, originals[cie_count++] = record.cie, &cies[index]);
        copy_fde(&out, &record, &cies[index]);
    }
    dwk_write_unsigned(&out, 0, 4);
    dwk_frame_section written = {.bytes = {out.data, out.size},
                                 .bases = {out.address, .address_size = encoding.address_size},
                                 .eh = true,
                                 .big_endian = encoding.big_endian};
    dwk_writer table = writer_for(DWK_SECTION_EH_FRAME_HDR, encoding);
    more(dwk_eh_frame_hdr_write(&table, &written, &error));
    save(folder, DWK_SECTION_EH_FRAME, written.bytes);
    save(folder, DWK_SECTION_EH_FRAME_HDR, (dwk_bytes){table.data, table.size});
    free(out.data);
    free(table.data);
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: rewrite_dwarf FILE FOLDER");
    const dwk_unit *unit;
    more(dwk_context_open(argv[1], NULL, &context, &error));
    require(more(dwk_unit_by_index(context, 0, &unit, &error)), "there are no units");
    dwk_builder_options options = {sizeof options, .encoding = dwk_unit_get_info(unit)->encoding};
    more(dwk_builder_open(&options, &builder, &error));
    dwk_unit_iter units = dwk_unit_begin(context);
    while (more(dwk_unit_next(&units, &unit, &error)))
        copy_unit(unit);
    const dwk_section_bytes *sections;
    size_t count;
    more(dwk_builder_finish(builder, &sections, &count, &error));
    for (size_t i = 0; i < count; i++)
        save(argv[2], sections[i].id, sections[i].bytes);
    copy_frames(argv[2], options.encoding);
    dwk_builder_close(builder);
    dwk_context_close(context);
    return 0;
}
