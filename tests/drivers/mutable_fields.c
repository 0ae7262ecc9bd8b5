/* Lists the fields of a linked file of DWARF 4 that tests/cross/debug_info_mutants.py may change:
 * KIND SECTION OFFSET SIZE VALUE, where an address's value is absolute. usage: mutable_fields FILE
 */
#include <dwarf/highlevel/exceptions.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/expr.h>

#include <inttypes.h>
#include <stdio.h>

static void print(const char *kind, const dwk_section *section, uint64_t offset, uint64_t size,
                  uint64_t value)
{
    printf("%s %s %" PRIu64 " %" PRIu64 " %" PRId64 "\n", kind, section->name, offset, size,
           (int64_t)value);
}

static void list_place(const dwk_location_entry *entry, dwk_encoding encoding)
{
    dwk_expr_iter ops = dwk_expr_begin(entry->expression, encoding);
    dwk_expr_op op;
    if (entry->range.begin == entry->range.end || dwk_expr_next(&ops, &op, NULL) != DWK_OK ||
        op.end != entry->expression.size)
        return;
    if (op.opcode >= DWK_OP_reg0 && op.opcode <= DWK_OP_reg31)
        print("register", entry->section, entry->expression_offset, 1, op.opcode - DWK_OP_reg0);
    else if (op.opcode == DWK_OP_fbreg)
        print("slot", entry->section, entry->expression_offset + 1, op.end - 1, op.operands[0]);
}

static void list_bounds(const char *kind, const dwk_attr *attr, unsigned size)
{
    dwk_list_iter list;
    dwk_list_entry entry;
    if (dwk_attr_list(attr, &list, NULL) != DWK_OK)
        return;
    while (dwk_list_next(&list, &entry, NULL) == DWK_OK) {
        if (entry.role == DWK_LIST_BOUNDED && entry.range.begin < entry.range.end) {
            print(kind, dwk_list_iter_section(&list), entry.offset, size, entry.range.begin);
            print(kind, dwk_list_iter_section(&list), entry.offset + size, size, entry.range.end);
        }
    }
}

static void list_die(const dwk_die *die)
{
    const dwk_unit_info *unit = dwk_unit_get_info(die->unit);
    unsigned size = unit->encoding.address_size;
    bool is_site = die->tag == DWK_TAG_GNU_call_site;
    dwk_attr_iter attrs = dwk_attr_begin(die);
    for (dwk_attr attr; die->depth > 1 && dwk_attr_next(&attrs, &attr, NULL) == DWK_OK;) {
        dwk_list_iter locations;
        dwk_location_entry entry;
        if (attr.name == DWK_AT_low_pc)
            print(is_site ? "site" : "range", unit->section, attr.offset, size, attr.raw);
        else if (attr.name == DWK_AT_ranges)
            list_bounds("range", &attr, size);
        else if (is_site && attr.name == DWK_AT_abstract_origin && attr.form == DWK_FORM_ref4)
            print("callee", unit->section, attr.offset, 4, unit->offset << 32 | attr.raw);
        if (attr.name != DWK_AT_location ||
            (die->tag != DWK_TAG_variable && die->tag != DWK_TAG_formal_parameter) ||
            dwk_attr_locations(&attr, &locations, NULL) != DWK_OK)
            continue;
        list_bounds("location", &attr, size);
        while (dwk_location_next(&locations, &entry, NULL) == DWK_OK)
            list_place(&entry, unit->encoding);
    }
}

/* The size of a special opcode is given as what it changes by for each byte of code. */
static void list_lines(const dwk_unit *unit)
{
    dwk_line_table table;
    if (dwk_unit_line_table(unit, &table, NULL) != DWK_OK)
        return;
    dwk_line_iter program = dwk_line_begin(&table);
    for (dwk_line_op op; dwk_line_next_op(&program, &op, NULL) == DWK_OK;) {
        bool is_fixed = op.kind == DWK_LINE_OP_STANDARD && op.opcode == DWK_LNS_fixed_advance_pc;
        if (is_fixed && op.address_advance > 0)
            print("line", table.section, op.offset + 1, 1, op.row.address);
        else if (op.kind == DWK_LINE_OP_SPECIAL && op.address_advance > 0 &&
                 table.min_instruction_length == 1)
            print("line", table.section, op.offset, table.line_range, op.row.address);
    }
}

static void list_frame(const dwk_context *context, const dwk_frame_record *record)
{
    uint64_t address = record->fde.range.begin;
    dwk_cfi_iter insns = dwk_frame_instructions(record->cie, &record->fde);
    for (dwk_cfi_insn insn; dwk_cfi_next(&insns, &insn, NULL) == DWK_OK;) {
        if (dwk_cfi_opcode_operand(insn.opcode, 0) != DWK_CFI_OPERAND_DELTA)
            continue;
        address += insn.value;
        if (record->cie->params.code_alignment == 1 && insn.value < 60)
            print("unwind", record->section, insn.offset + (insn.size > 1), 1, address);
    }
    dwk_exception_table table;
    if (dwk_exception_table_read(context, record, &table, NULL) != DWK_OK)
        return;
    dwk_lsda_iter sites = dwk_lsda_sites_begin(&table.lsda);
    dwk_pointer_bases bases = {.address_size = 8};
    for (dwk_lsda_site site; dwk_lsda_site_next(&sites, &site, NULL) == DWK_OK;) {
        dwk_reader reader = dwk_reader_begin(table.section.bytes, false);
        dwk_reader_seek(&reader, site.offset);
        const uint64_t values[] = {site.range.begin, site.range.end, site.landing_pad};
        for (int i = 0; i < (site.has_landing_pad ? 3 : 2); i++) {
            print("lsda", &table.section, dwk_reader_offset(&reader), 1, values[i]);
            dwk_read_pointer(&reader, table.lsda.site_encoding, &bases);
        }
    }
}

int main(int argc, char **argv)
{
    dwk_context *context;
    if (argc != 2 || dwk_context_open(argv[1], NULL, &context, NULL) != DWK_OK)
        return 2;
    dwk_unit_iter units = dwk_unit_begin(context);
    for (const dwk_unit *unit; dwk_unit_next(&units, &unit, NULL) == DWK_OK;) {
        dwk_die_iter dies = dwk_die_begin(unit, 0);
        for (dwk_die die; dwk_die_next(&dies, &die, NULL) == DWK_OK;)
            list_die(&die);
        list_lines(unit);
    }
    dwk_frames_iter frames = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    for (dwk_frame_record record; dwk_frames_next(&frames, &record, NULL) == DWK_OK;)
        if (record.entry.kind == DWK_FRAME_FDE)
            list_frame(context, &record);
    dwk_context_close(context);
    return 0;
}
