/* Prints digests of what libdwarf reads in a file: a line for each unit, and one for the frames.
 * They leave out the layout: forms of references and strings, the order of attributes, and the
 * kinds of list entries. A DIE is named by its number in its unit. usage: digest_libdwarf FILE */
#include <dwarf/lowlevel/constants.h>

#include <fcntl.h>
#include <inttypes.h>
#include <libdwarf/libdwarf.h>
#include <stdio.h>
#include <stdlib.h>

#define PEER(call) require((call) == DW_DLV_OK, #call)

static Dwarf_Debug debug;
static Dwarf_Error error;
static Dwarf_Off offsets[1 << 20], unit_offset;
static size_t die_count, row_count;
static Dwarf_Half version;
static Dwarf_Addr unit_base;
static uint64_t digest;

/* For LeakSanitizer: libdwarf does not free all that it allocates. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libdwarf";
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "digest_libdwarf: %s: %s\n", what, error ? dwarf_errmsg(error) : "failed");
        exit(1);
    }
}

static void add(uint64_t number)
{
    digest = (digest ^ number) * 0x9e3779b97f4a7c15 + 1;
    digest ^= digest >> 31;
}

static void add_bytes(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        add(((const uint8_t *)bytes)[i]);
}

static void add_text(const char *text)
{
    do
        add((uint8_t)*text);
    while (*text++);
}

static int compare_offsets(const void *left, const void *right)
{
    Dwarf_Off first = *(const Dwarf_Off *)left, second = *(const Dwarf_Off *)right;
    return (first > second) - (first < second);
}

static uint64_t die_number(Dwarf_Off offset)
{
    const Dwarf_Off *found = bsearch(&offset, offsets, die_count, sizeof offset, compare_offsets);
    require(found, "a reference leads to no DIE");
    return (uint64_t)(found - offsets);
}

static uint64_t type_number(Dwarf_Unsigned offset)
{
    return offset ? die_number(unit_offset + offset) : 0;
}

/* How many operations start before `offset`. */
static uint64_t op_number(Dwarf_Locdesc_c ops, Dwarf_Unsigned count, Dwarf_Unsigned offset)
{
    Dwarf_Small opcode;
    Dwarf_Unsigned operand, start, number = 0;
    for (; number < count; number++) {
        PEER(dwarf_get_location_op_value_c(ops, number, &opcode, &operand, &operand, &operand,
                                           &start, &error));
        if (start >= offset)
            break;
    }
    return number;
}

static void add_entries(Dwarf_Loc_Head_c head, Dwarf_Unsigned count, bool is_list);

static void add_ops(Dwarf_Locdesc_c ops, Dwarf_Unsigned count)
{
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        Dwarf_Small opcode;
        Dwarf_Unsigned first, second, third, start;
        Dwarf_Loc_Head_c held;
        PEER(dwarf_get_location_op_value_c(ops, i, &opcode, &first, &second, &third, &start,
                                           &error));
        switch (opcode) {
        case DWK_OP_skip:
        case DWK_OP_bra:
            first = op_number(ops, count, start + 3 + (Dwarf_Unsigned)(int16_t)first);
            break;
        case DWK_OP_implicit_value:
            add_bytes((const void *)(uintptr_t)second, first);
            second = 0;
            break;
        case DWK_OP_entry_value:
        case DWK_OP_GNU_entry_value:
            PEER(dwarf_loclist_from_expr_c(debug, (void *)(uintptr_t)second, first, 8, 4,
                                           (Dwarf_Small)version, &held, &third, &error));
            add_entries(held, third, false);
            first = second = 0;
            break;
        case DWK_OP_const_type:
        case DWK_OP_GNU_const_type:
            add_bytes((const void *)(uintptr_t)third, second);
            first = type_number(first);
            break;
        case DWK_OP_convert:
        case DWK_OP_GNU_convert:
        case DWK_OP_reinterpret:
        case DWK_OP_GNU_reinterpret:
        case DWK_OP_call4:
        case DWK_OP_GNU_parameter_ref: first = type_number(first); break;
        case DWK_OP_regval_type:
        case DWK_OP_GNU_regval_type:
        case DWK_OP_deref_type:
        case DWK_OP_GNU_deref_type: second = type_number(second); break;
        case DWK_OP_implicit_pointer:
        case DWK_OP_GNU_implicit_pointer:
        case DWK_OP_GNU_variable_value: first = die_number(first); break;
        default: break;
        }
        add(opcode);
        add(first);
        add(second);
    }
}

/* An empty range covers nothing, and version 4 cannot hold every one. */
static bool add_range(Dwarf_Addr begin, Dwarf_Addr end)
{
    if (begin == end && version < 5)
        return false;
    add(begin);
    add(end);
    return true;
}

static void add_entries(Dwarf_Loc_Head_c head, Dwarf_Unsigned count, bool is_list)
{
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        Dwarf_Small kind, source;
        Dwarf_Unsigned raw, op_count, unused;
        Dwarf_Bool unavailable;
        Dwarf_Addr begin, end;
        Dwarf_Locdesc_c ops;
        PEER(dwarf_get_locdesc_entry_d(head, i, &kind, &raw, &raw, &unavailable, &begin, &end,
                                       &op_count, &ops, &source, &unused, &unused, &error));
        if (!is_list ||
            (kind != DWK_LLE_end_of_list && kind != DWK_LLE_base_address && add_range(begin, end)))
            add_ops(ops, op_count);
    }
    dwarf_loc_head_c_dealloc(head);
}

static void add_ranges_before_5(Dwarf_Off offset)
{
    Dwarf_Ranges *entries;
    Dwarf_Signed count;
    Dwarf_Addr base = unit_base;
    PEER(dwarf_get_ranges(debug, offset, &entries, &count, NULL, &error));
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (entries[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = entries[i].dwr_addr2;
        else if (entries[i].dwr_type == DW_RANGES_ENTRY)
            add_range(base + entries[i].dwr_addr1, base + entries[i].dwr_addr2);
    }
    dwarf_ranges_dealloc(debug, entries, count);
}

static void add_ranges(Dwarf_Attribute attr, Dwarf_Off offset)
{
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count, raw, begin, end;
    PEER(dwarf_rnglists_get_rle_head(attr, DWK_FORM_sec_offset, offset, &head, &count, &raw,
                                     &error));
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Bool unavailable;
        PEER(dwarf_get_rnglists_entry_fields_a(head, i, &size, &kind, &raw, &raw, &unavailable,
                                               &begin, &end, &error));
        if (kind != DWK_RLE_end_of_list && kind != DWK_RLE_base_address)
            add_range(begin, end);
    }
    dwarf_dealloc_rnglists_head(head);
}

static void add_locations(Dwarf_Attribute attr, bool is_list)
{
    Dwarf_Loc_Head_c head;
    Dwarf_Unsigned count;
    int outcome = dwarf_get_loclist_c(attr, &head, &count, &error);
    require(outcome != DW_DLV_ERROR, "dwarf_get_loclist_c");
    if (outcome == DW_DLV_OK)
        add_entries(head, count, is_list);
}

static void add_list(Dwarf_Attribute attr, Dwarf_Half name)
{
    Dwarf_Off offset;
    PEER(dwarf_global_formref(attr, &offset, &error));
    if (name == DWK_AT_ranges && version < 5)
        add_ranges_before_5(offset);
    else if (name == DWK_AT_ranges)
        add_ranges(attr, offset);
    else if (name != DWK_AT_stmt_list && name != DWK_AT_GNU_locviews)
        add_locations(attr, true);
}

static void add_value(Dwarf_Attribute attr, Dwarf_Half name, Dwarf_Half form)
{
    Dwarf_Unsigned number = 0;
    Dwarf_Form_Data16 data;
    Dwarf_Block *block;
    Dwarf_Bool flag;
    char *text;
    dwk_classes classes = dwk_form_classes(form, 5);
    if (form == DWK_FORM_sec_offset) {
        add_list(attr, name);
    } else if (form == DWK_FORM_exprloc) {
        add_locations(attr, false);
    } else if (form == DWK_FORM_data16) {
        PEER(dwarf_formdata16(attr, &data, &error));
        add_bytes(&data, sizeof data);
    } else if (classes == DWK_CLASSES_BLOCK) {
        PEER(dwarf_formblock(attr, &block, &error));
        add_bytes(block->bl_data, block->bl_len);
        dwarf_dealloc(debug, block, DW_DLA_BLOCK);
    } else if (classes == DWK_CLASSES_STRING) {
        PEER(dwarf_formstring(attr, &text, &error));
        add_text(text);
    } else if (classes == DWK_CLASSES_REFERENCE) {
        PEER(dwarf_global_formref(attr, &number, &error));
        number = die_number(number);
    } else if (classes == DWK_CLASSES_ADDRESS) {
        PEER(dwarf_formaddr(attr, &number, &error));
    } else if (classes == DWK_CLASSES_FLAG) {
        PEER(dwarf_formflag(attr, &flag, &error));
        number = flag != 0;
    } else if (form == DWK_FORM_udata) {
        PEER(dwarf_formudata(attr, &number, &error));
    } else {
        PEER(dwarf_formsdata(attr, (Dwarf_Signed *)&number, &error));
    }
    add(number);
}

static void add_die(Dwarf_Die die, unsigned depth)
{
    Dwarf_Half tag, name, form;
    Dwarf_Attribute *attrs;
    Dwarf_Signed count = 0;
    PEER(dwarf_tag(die, &tag, &error));
    require(dwarf_attrlist(die, &attrs, &count, &error) != DW_DLV_ERROR, "dwarf_attrlist");
    uint64_t sum = digest;
    for (Dwarf_Signed i = 0; i < count; i++) {
        PEER(dwarf_whatattr(attrs[i], &name, &error));
        PEER(dwarf_whatform(attrs[i], &form, &error));
        digest = name;
        add_value(attrs[i], name, form);
        sum += digest;
        dwarf_dealloc(debug, attrs[i], DW_DLA_ATTR);
    }
    if (count > 0)
        dwarf_dealloc(debug, (void *)attrs, DW_DLA_LIST);
    digest = sum;
    add((uint64_t)depth << 16 | tag);
}

static void number_die(Dwarf_Die die, unsigned depth)
{
    (void)depth;
    require(die_count < sizeof offsets / sizeof *offsets, "a unit is too large");
    PEER(dwarf_dieoffset(die, &offsets[die_count++], &error));
}

static void walk(Dwarf_Die die, unsigned depth, void (*visit)(Dwarf_Die, unsigned))
{
    visit(die, depth);
    Dwarf_Die child, next;
    int outcome = dwarf_child(die, &child, &error);
    for (; outcome == DW_DLV_OK; child = next) {
        walk(child, depth + 1, visit);
        outcome = dwarf_siblingof_b(debug, child, true, &next, &error);
        dwarf_dealloc(debug, child, DW_DLA_DIE);
    }
    require(outcome == DW_DLV_NO_ENTRY, "dwarf_siblingof_b");
}

static void add_row(Dwarf_Line row)
{
    Dwarf_Unsigned numbers[6];
    Dwarf_Bool flags[5];
    PEER(dwarf_line_srcfileno(row, &numbers[0], &error));
    PEER(dwarf_lineaddr(row, &numbers[1], &error));
    PEER(dwarf_lineno(row, &numbers[2], &error));
    PEER(dwarf_lineoff_b(row, &numbers[3], &error));
    PEER(dwarf_prologue_end_etc(row, &flags[0], &flags[1], &numbers[4], &numbers[5], &error));
    PEER(dwarf_linebeginstatement(row, &flags[2], &error));
    PEER(dwarf_lineendsequence(row, &flags[3], &error));
    PEER(dwarf_lineblock(row, &flags[4], &error));
    /* In version 5, this libdwarf starts a sequence at file 0 and not 1. */
    numbers[0] += numbers[0] == 0;
    for (size_t i = 0; i < 6; i++)
        add(numbers[i]);
    add_bytes(flags, sizeof flags);
}

static void add_lines(Dwarf_Die root)
{
    Dwarf_Unsigned table_version;
    Dwarf_Small tables;
    Dwarf_Line_Context context;
    Dwarf_Line *rows;
    Dwarf_Signed count = 0;
    char **paths;
    PEER(dwarf_srclines_b(root, &table_version, &tables, &context, &error));
    PEER(dwarf_srclines_from_linecontext(context, &rows, &count, &error));
    for (Dwarf_Signed i = 0; i < count; i++, row_count++)
        add_row(rows[i]);
    dwarf_srclines_dealloc_b(context);
    PEER(dwarf_srcfiles(root, &paths, &count, &error));
    for (Dwarf_Signed i = 0; i < count; i++)
        add_text(paths[i]);
}

static void add_rule(const Dwarf_Regtable_Entry3 *rule)
{
    add((uint64_t)rule->dw_value_type << 8 | rule->dw_offset_relevant);
    if (rule->dw_value_type == DW_EXPR_EXPRESSION || rule->dw_value_type == DW_EXPR_VAL_EXPRESSION)
        add_bytes(rule->dw_block_ptr, rule->dw_offset_or_block_len);
    else
        add(rule->dw_regnum ^ (rule->dw_offset_relevant ? rule->dw_offset_or_block_len << 16 : 0));
}

static void add_fde(Dwarf_Fde fde)
{
    Dwarf_Addr begin, row_begin;
    Dwarf_Unsigned size;
    PEER(dwarf_get_fde_range(fde, &begin, &size, NULL, NULL, NULL, NULL, NULL, &error));
    for (Dwarf_Addr end = begin + size; end > begin; end = row_begin, row_count++) {
        Dwarf_Regtable_Entry3 columns[33];
        Dwarf_Regtable3 table = {.rt3_reg_table_size = 33, .rt3_rules = columns};
        PEER(dwarf_get_fde_info_for_all_regs3(fde, end - 1, &table, &row_begin, &error));
        add(end);
        add_rule(&table.rt3_cfa_rule);
        for (size_t i = 0; i < 33; i++)
            add_rule(&columns[i]);
    }
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: digest_libdwarf FILE");
    PEER(dwarf_init(open(argv[1], O_RDONLY), DW_DLC_READ, NULL, NULL, &debug, &error));
    for (Dwarf_Unsigned next;
         dwarf_next_cu_header_d(debug, true, NULL, &version, NULL, NULL, NULL, NULL, NULL, NULL,
                                &next, NULL, &error) == DW_DLV_OK;
         unit_offset = next) {
        Dwarf_Die root;
        PEER(dwarf_siblingof_b(debug, NULL, true, &root, &error));
        digest = die_count = row_count = 0;
        if (dwarf_lowpc(root, &unit_base, &error) != DW_DLV_OK)
            unit_base = 0;
        walk(root, 0, number_die);
        walk(root, 0, add_die);
        add_lines(root);
        printf("unit: %zu DIEs, %zu rows, %016" PRIx64 "\n", die_count, row_count, digest);
    }
    Dwarf_Cie *cies;
    Dwarf_Fde *fdes;
    Dwarf_Signed cie_count, fde_count;
    PEER(dwarf_get_fde_list_eh(debug, &cies, &cie_count, &fdes, &fde_count, &error));
    digest = row_count = 0;
    for (Dwarf_Signed i = 0; i < fde_count; i++)
        add_fde(fdes[i]);
    printf("frames: %zu rows, %016" PRIx64 "\n", row_count, digest);
    dwarf_fde_cie_list_dealloc(debug, cies, cie_count, fdes, fde_count);
    PEER(dwarf_finish(debug, &error));
    return 0;
}
