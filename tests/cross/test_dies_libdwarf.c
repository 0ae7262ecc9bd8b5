/* Units, DIEs, attributes, line rows, ranges and locations against libdwarf's.
 *
 * What libdwarf 20210528 cannot read of split DWARF, even when tied to the program:
 * - A file with several `.debug_info.dwo` sections, as GCC writes for split type units. It does not
 *   open, so gcc-cxx-v5-split-types is compared only in its skeletons.
 * - The addresses of a program's second split unit. It is asked for each index in the `.dwo` file,
 *   and then for that entry of the skeleton's table.
 * - DW_FORM_rnglistx in a `.dwo` file. Its calls for a bare table give the offset and the entries.
 * - Version 4's range lists past the first unit. They are read from the program, at the skeleton's
 *   DW_AT_GNU_ranges_base.
 * - The strings of a split compile unit that follows type units: it gives those two entries on.
 *   Its calls for a bare table give the right ones. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>

#include <fcntl.h>
#include <inttypes.h>
#include <libdwarf/libdwarf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Check's own assertions write to a pipe on success too, which is slow for millions. */
#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s, DIE 0x%" PRIx64 ": %s", current_path, current_offset, #condition);   \
    } while (0)
#define OURS(call) EXPECT((call) == DWK_OK)
#define THEIRS(call) EXPECT(peer_succeeds(call))

static const char *current_path;
static uint64_t current_offset;
static Dwarf_Debug debug;
static Dwarf_Error peer_error;
static struct {
    uint64_t units, dies, attributes, rows, ranges, locations;
} compared;

/* While a `.dwo` file is compared, what libdwarf has of its program. */
static struct {
    Dwarf_Debug program; /* NULL at other times */
    Dwarf_Die skeleton;
    Dwarf_Off ranges_base;
    bool is_tied; /* whether libdwarf finds the skeleton itself */
} split;

/* For LeakSanitizer: libdwarf does not free all that this call of its own allocates. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:dwarf_load_rnglists";
}

static bool peer_succeeds(int outcome)
{
    if (outcome == DW_DLV_ERROR)
        fprintf(stderr, "libdwarf: %s\n", dwarf_errmsg(peer_error));
    return outcome == DW_DLV_OK;
}

static Dwarf_Addr skeleton_address(Dwarf_Unsigned index)
{
    Dwarf_Addr address;
    THEIRS(dwarf_debug_addr_index_to_addr(split.skeleton, index, &address, &peer_error));
    return address;
}

static Dwarf_Addr peer_address(Dwarf_Attribute peer)
{
    Dwarf_Unsigned number;
    if (split.program && !split.is_tied) {
        THEIRS(dwarf_get_debug_addr_index(peer, &number, &peer_error));
        return skeleton_address(number);
    }
    THEIRS(dwarf_formaddr(peer, &number, &peer_error));
    return number;
}

/* The range of an entry in a split unit's list, from libdwarf's operands; false if the entry has
 * none. The kinds that compilers write there have the same codes in both kinds of list. */
static bool resolve_entry(unsigned kind, const Dwarf_Unsigned *raw, Dwarf_Addr *base,
                          Dwarf_Addr *begin, Dwarf_Addr *end)
{
    switch (kind) {
    case DWK_RLE_end_of_list: return false;
    case DWK_RLE_base_addressx: *base = skeleton_address(raw[0]); return false;
    case DWK_RLE_startx_endx:
        *begin = skeleton_address(raw[0]);
        *end = skeleton_address(raw[1]);
        return true;
    case DWK_RLE_startx_length:
        *begin = skeleton_address(raw[0]);
        *end = *begin + raw[1];
        return true;
    default:
        EXPECT(kind == DWK_RLE_offset_pair);
        *begin = *base + raw[0];
        *end = *base + raw[1];
        return true;
    }
}

static void compare_block(const dwk_attr *attr, Dwarf_Attribute peer)
{
    dwk_bytes bytes;
    OURS(dwk_attr_block(attr, &bytes, NULL));
    if (attr->form == DWK_FORM_data16) {
        Dwarf_Form_Data16 data;
        THEIRS(dwarf_formdata16(peer, &data, &peer_error));
        EXPECT(bytes.size == 16 && memcmp(bytes.data, &data, 16) == 0);
    } else if (attr->form == DWK_FORM_exprloc) {
        Dwarf_Unsigned size;
        Dwarf_Ptr data;
        THEIRS(dwarf_formexprloc(peer, &size, &data, &peer_error));
        EXPECT(bytes.size == size && memcmp(bytes.data, data, bytes.size) == 0);
    } else {
        Dwarf_Block *block;
        THEIRS(dwarf_formblock(peer, &block, &peer_error));
        EXPECT(bytes.size == block->bl_len && memcmp(bytes.data, block->bl_data, bytes.size) == 0);
        dwarf_dealloc(debug, block, DW_DLA_BLOCK);
    }
}

static void compare_reference(const dwk_attr *attr, Dwarf_Attribute peer)
{
    dwk_die target;
    OURS(dwk_attr_reference(attr, &target, NULL));
    if (attr->form == DWK_FORM_ref_sig8) {
        Dwarf_Sig8 signature;
        THEIRS(dwarf_formsig8(peer, &signature, &peer_error));
        EXPECT(memcmp(&signature, &dwk_unit_get_info(target.unit)->id, sizeof signature) == 0);
    } else if (attr->form != DWK_FORM_ref_sup4) { /* which this libdwarf rejects */
        Dwarf_Off offset;
        THEIRS(dwarf_global_formref(peer, &offset, &peer_error));
        EXPECT(target.offset == offset);
    }
}

/* By its index in the one table of a `.dwo` file. */
static char *string_in_table(Dwarf_Attribute peer)
{
    Dwarf_Str_Offsets_Table table;
    Dwarf_Unsigned index, length, length_offset, start, count, offset;
    Dwarf_Half entry_size, version, padding;
    Dwarf_Signed size;
    char *string;
    THEIRS(dwarf_get_debug_str_index(peer, &index, &peer_error));
    THEIRS(dwarf_open_str_offsets_table_access(debug, &table, &peer_error));
    THEIRS(dwarf_next_str_offsets_table(table, &length, &length_offset, &start, &entry_size,
                                        &version, &padding, &count, &peer_error));
    THEIRS(dwarf_str_offsets_value_by_index(table, index, &offset, &peer_error));
    THEIRS(dwarf_close_str_offsets_table_access(table, &peer_error));
    THEIRS(dwarf_get_str(debug, offset, &string, &size, &peer_error));
    return string;
}

static void compare_string(const dwk_attr *attr, Dwarf_Attribute peer)
{
    const char *ours;
    char *theirs;
    OURS(dwk_attr_string(attr, &ours, NULL));
    if (attr->form == DWK_FORM_GNU_strp_alt || attr->form == DWK_FORM_strp_sup) {
        Dwarf_Off offset;
        THEIRS(dwarf_global_formref(peer, &offset, &peer_error));
        EXPECT(attr->raw == offset);
    } else {
        const dwk_unit_info *info = dwk_unit_get_info(attr->unit);
        if (info->type == DWK_UT_split_compile && info->index > 0)
            theirs = string_in_table(peer);
        else
            THEIRS(dwarf_formstring(peer, &theirs, &peer_error));
        EXPECT(strcmp(ours, theirs) == 0);
    }
}

static void expect_range(dwk_list_iter *ours, uint64_t begin, uint64_t end)
{
    dwk_range range;
    if (begin >= end)
        return;
    OURS(dwk_range_next(ours, &range, NULL));
    EXPECT(range.begin == begin && range.end == end);
    compared.ranges++;
}

static void compare_rnglist(const dwk_attr *attr, Dwarf_Attribute peer, dwk_list_iter *ours)
{
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count, offset, raw[2], begin, end;
    THEIRS(dwarf_rnglists_get_rle_head(peer, (Dwarf_Half)attr->form, attr->raw, &head, &count,
                                       &offset, &peer_error));
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Bool unavailable;
        THEIRS(dwarf_get_rnglists_entry_fields_a(head, i, &size, &kind, &raw[0], &raw[1],
                                                 &unavailable, &begin, &end, &peer_error));
        if (kind != DWK_RLE_end_of_list && kind != DWK_RLE_base_address &&
            kind != DWK_RLE_base_addressx)
            expect_range(ours, begin, end);
    }
    dwarf_dealloc_rnglists_head(head);
}

/* A `.dwo` file has one table of range lists. */
static void compare_split_rnglist(const dwk_attr *attr, Dwarf_Addr base, dwk_list_iter *ours)
{
    Dwarf_Unsigned tables, relative, offset, raw[2];
    const dwk_section *section;
    uint64_t our_offset;
    THEIRS(dwarf_load_rnglists(debug, &tables, &peer_error));
    EXPECT(tables == 1 && attr->form == DWK_FORM_rnglistx);
    THEIRS(
        dwarf_get_rnglist_offset_index_value(debug, 0, attr->raw, &relative, &offset, &peer_error));
    OURS(dwk_attr_section_offset(attr, &section, &our_offset, NULL));
    EXPECT(our_offset == offset);
    unsigned size, kind;
    do {
        Dwarf_Addr begin, end;
        THEIRS(dwarf_get_rnglist_rle(debug, 0, offset, section->bytes.size, &size, &kind, &raw[0],
                                     &raw[1], &peer_error));
        if (resolve_entry(kind, raw, &base, &begin, &end))
            expect_range(ours, begin, end);
        offset += size;
    } while (kind != DWK_RLE_end_of_list);
}

static void compare_old_ranges(const dwk_attr *attr, Dwarf_Die die, Dwarf_Addr base,
                               dwk_list_iter *ours)
{
    Dwarf_Ranges *list;
    Dwarf_Signed count;
    Dwarf_Unsigned size;
    Dwarf_Debug holder = split.program ? split.program : debug;
    THEIRS(split.program
               ? dwarf_get_ranges(holder, split.ranges_base + attr->raw, &list, &count, &size,
                                  &peer_error)
               : dwarf_get_ranges_a(holder, attr->raw, die, &list, &count, &size, &peer_error));
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (list[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = list[i].dwr_addr2;
        else if (list[i].dwr_type == DW_RANGES_ENTRY)
            expect_range(ours, base + list[i].dwr_addr1, base + list[i].dwr_addr2);
    }
    dwarf_ranges_dealloc(holder, list, count);
}

static void compare_locations(const dwk_attr *attr, Dwarf_Attribute peer, Dwarf_Addr base)
{
    Dwarf_Loc_Head_c head;
    Dwarf_Unsigned count;
    dwk_list_iter ours;
    dwk_location_entry entry;
    OURS(dwk_attr_locations(attr, &ours, NULL));
    THEIRS(dwarf_get_loclist_c(peer, &head, &count, &peer_error));
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        Dwarf_Small kind, source;
        Dwarf_Unsigned raw[2], operations, expression, offset;
        Dwarf_Bool unavailable;
        Dwarf_Addr begin, end;
        Dwarf_Locdesc_c description;
        THEIRS(dwarf_get_locdesc_entry_d(head, i, &kind, &raw[0], &raw[1], &unavailable, &begin,
                                         &end, &operations, &description, &source, &expression,
                                         &offset, &peer_error));
        if (split.program && !split.is_tied && !resolve_entry(kind, raw, &base, &begin, &end))
            continue;
        if (kind == DWK_LLE_end_of_list || kind == DWK_LLE_base_address ||
            kind == DWK_LLE_base_addressx)
            continue;
        OURS(dwk_location_next(&ours, &entry, NULL));
        EXPECT(entry.range.begin == begin && entry.range.end == end);
        EXPECT((entry.expression.size == 0) == (operations == 0));
        if (operations > 0) {
            Dwarf_Small opcode;
            Dwarf_Unsigned operands[3], branch;
            THEIRS(dwarf_get_location_op_value_c(description, 0, &opcode, &operands[0],
                                                 &operands[1], &operands[2], &branch, &peer_error));
            EXPECT(entry.expression.data[0] == opcode);
        }
        compared.locations++;
    }
    EXPECT(dwk_location_next(&ours, &entry, NULL) == DWK_END);
    dwarf_loc_head_c_dealloc(head);
}

static void compare_value(const dwk_attr *attr, Dwarf_Attribute peer, Dwarf_Addr base)
{
    Dwarf_Unsigned number;
    Dwarf_Signed signed_number;
    Dwarf_Bool flag;
    uint64_t address;
    switch (dwk_attr_kind_of(attr)) {
    case DWK_ATTR_ADDRESS:
        OURS(dwk_attr_address(attr, &address, NULL));
        EXPECT(address == peer_address(peer));
        break;
    case DWK_ATTR_CONSTANT:
        if (attr->form != DWK_FORM_udata) {
            int64_t value;
            OURS(dwk_attr_signed(attr, &value, NULL));
            THEIRS(dwarf_formsdata(peer, &signed_number, &peer_error));
            EXPECT(value == signed_number);
        }
        if (attr->form != DWK_FORM_sdata && attr->form != DWK_FORM_implicit_const) {
            THEIRS(dwarf_formudata(peer, &number, &peer_error));
            EXPECT(attr->raw == number);
        }
        break;
    case DWK_ATTR_FLAG:
        THEIRS(dwarf_formflag(peer, &flag, &peer_error));
        EXPECT(attr->raw == (uint64_t)flag);
        break;
    case DWK_ATTR_STRING: compare_string(attr, peer); break;
    case DWK_ATTR_REFERENCE: compare_reference(attr, peer); break;
    case DWK_ATTR_BLOCK:
    case DWK_ATTR_EXPRESSION: compare_block(attr, peer); break;
    case DWK_ATTR_LOCATION_LIST: compare_locations(attr, peer, base); break;
    case DWK_ATTR_RANGE_LIST:
    case DWK_ATTR_SECTION_OFFSET:
        THEIRS(attr->form == DWK_FORM_sec_offset ? dwarf_global_formref(peer, &number, &peer_error)
                                                 : dwarf_formudata(peer, &number, &peer_error));
        EXPECT(attr->raw == number);
        break;
    default: ck_abort_msg("%s: a value of no known kind", current_path);
    }
}

static void compare_attributes(const dwk_die *die, Dwarf_Die peer, Dwarf_Addr base)
{
    Dwarf_Attribute *list = NULL;
    Dwarf_Signed count = 0;
    EXPECT(dwarf_attrlist(peer, &list, &count, &peer_error) != DW_DLV_ERROR);
    EXPECT(dwk_die_attr_count(die) == (size_t)count);
    dwk_attr_iter attrs = dwk_attr_begin(die);
    for (Dwarf_Signed i = 0; i < count; i++, compared.attributes++) {
        dwk_attr attr, by_name;
        Dwarf_Half name, form;
        OURS(dwk_attr_next(&attrs, &attr, NULL));
        THEIRS(dwarf_whatattr(list[i], &name, &peer_error));
        THEIRS(dwarf_whatform(list[i], &form, &peer_error));
        EXPECT(attr.name == name && attr.form == form);
        OURS(dwk_die_attr(die, name, &by_name, NULL));
        EXPECT(by_name.offset == attr.offset && by_name.raw == attr.raw);
        compare_value(&attr, list[i], base);
        if (name == DWK_AT_ranges) {
            dwk_list_iter ranges;
            dwk_range extra;
            OURS(dwk_die_ranges(die, &ranges, NULL));
            if (dwk_unit_get_info(die->unit)->encoding.version < 5)
                compare_old_ranges(&attr, peer, base, &ranges);
            else if (split.program)
                compare_split_rnglist(&attr, base, &ranges);
            else
                compare_rnglist(&attr, list[i], &ranges);
            EXPECT(dwk_range_next(&ranges, &extra, NULL) == DWK_END);
        }
        dwarf_dealloc_attribute(list[i]);
    }
    dwarf_dealloc(debug, (void *)list, DW_DLA_LIST);
}

static void compare_extent(const dwk_die *die, Dwarf_Die peer)
{
    Dwarf_Addr high;
    Dwarf_Half form;
    enum Dwarf_Form_Class class;
    Dwarf_Attribute low_pc;
    if (dwarf_highpc_b(peer, &high, &form, &class, &peer_error) != DW_DLV_OK ||
        dwarf_attr(peer, DWK_AT_low_pc, &low_pc, &peer_error) != DW_DLV_OK)
        return;
    Dwarf_Addr low = peer_address(low_pc);
    dwarf_dealloc_attribute(low_pc);
    dwk_list_iter ranges;
    OURS(dwk_die_ranges(die, &ranges, NULL));
    expect_range(&ranges, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

/* Compares `peer` and its later siblings with what the walk gives, and frees them. */
static void compare_dies(dwk_die_iter *walk, Dwarf_Die peer, Dwarf_Bool is_info, Dwarf_Addr base,
                         const dwk_die *parent)
{
    for (bool more = true; more; compared.dies++) {
        dwk_die die, found;
        Dwarf_Off offset;
        Dwarf_Half tag;
        Dwarf_Die next = NULL;
        OURS(dwk_die_next(walk, &die, NULL));
        current_offset = die.offset;
        THEIRS(dwarf_dieoffset(peer, &offset, &peer_error));
        THEIRS(dwarf_tag(peer, &tag, &peer_error));
        EXPECT(die.offset == offset && die.tag == tag);
        EXPECT(die.depth == (parent ? parent->depth + 1 : 0));
        EXPECT(dwk_die_parent(&die, &found, NULL) == (parent ? DWK_OK : DWK_NOT_FOUND));
        EXPECT(!parent || found.offset == parent->offset);
        compare_attributes(&die, peer, base);
        compare_extent(&die, peer);

        if (dwarf_child(peer, &next, &peer_error) == DW_DLV_OK)
            compare_dies(walk, next, is_info, base, &die);
        more = dwarf_siblingof_b(debug, peer, is_info, &next, &peer_error) == DW_DLV_OK;
        EXPECT(dwk_die_sibling(&die, &found, NULL) == (more ? DWK_OK : DWK_NOT_FOUND));
        dwarf_dealloc_die(peer);
        peer = next;
    }
}

/* In version 5, this libdwarf starts the file register at 0, where DWARF 5, 6.2.2 says 1. */
static void compare_row(const dwk_line_row *row, Dwarf_Line peer, bool has_initial_file)
{
    Dwarf_Addr address;
    Dwarf_Unsigned line, column, file, isa, discriminator;
    Dwarf_Bool is_stmt, ends, prologue_end, epilogue_begin;
    THEIRS(dwarf_lineaddr(peer, &address, &peer_error));
    THEIRS(dwarf_lineno(peer, &line, &peer_error));
    THEIRS(dwarf_lineoff_b(peer, &column, &peer_error));
    THEIRS(dwarf_line_srcfileno(peer, &file, &peer_error));
    THEIRS(dwarf_linebeginstatement(peer, &is_stmt, &peer_error));
    THEIRS(dwarf_lineendsequence(peer, &ends, &peer_error));
    THEIRS(dwarf_prologue_end_etc(peer, &prologue_end, &epilogue_begin, &isa, &discriminator,
                                  &peer_error));
    EXPECT(row->address == address && row->line == line && row->column == column);
    EXPECT(has_initial_file ? row->file == 1 && file == 0 : row->file == file);
    EXPECT(row->discriminator == discriminator);
    /* It also calls a row that begins an epilogue the end of a sequence. */
    ends = ends && !epilogue_begin;
    EXPECT(row->flags == ((is_stmt ? DWK_LINE_IS_STMT : 0) | (ends ? DWK_LINE_END_SEQUENCE : 0) |
                          (prologue_end ? DWK_LINE_PROLOGUE_END : 0) |
                          (epilogue_begin ? DWK_LINE_EPILOGUE_BEGIN : 0)));
}

static void compare_lines(const dwk_unit *unit, Dwarf_Die root)
{
    dwk_line_table table;
    Dwarf_Unsigned version;
    Dwarf_Small tables;
    Dwarf_Line_Context context;
    Dwarf_Line *rows;
    Dwarf_Signed count;
    if (dwk_unit_get_info(unit)->is_split ||
        dwk_unit_line_table(unit, &table, NULL) == DWK_NOT_FOUND)
        return;
    THEIRS(dwarf_srclines_b(root, &version, &tables, &context, &peer_error));
    THEIRS(dwarf_srclines_from_linecontext(context, &rows, &count, &peer_error));
    dwk_line_iter iter = dwk_line_begin(&table);
    dwk_line_iter ops = iter;
    dwk_line_row row;
    bool file_is_set = false;
    for (Dwarf_Signed i = 0; i < count; i++, compared.rows++) {
        for (dwk_line_op op = {0}; !op.emits_row;) {
            OURS(dwk_line_next_op(&ops, &op, NULL));
            file_is_set |= op.kind == DWK_LINE_OP_STANDARD && op.opcode == DWK_LNS_set_file;
        }
        OURS(dwk_line_next(&iter, &row, NULL));
        compare_row(&row, rows[i], version == 5 && !file_is_set);
        file_is_set &= !(row.flags & DWK_LINE_END_SEQUENCE);
    }
    EXPECT(dwk_line_next(&iter, &row, NULL) == DWK_END);
    dwarf_srclines_dealloc_b(context);
}

static void compare_units(dwk_unit_iter *units, Dwarf_Bool is_info, Dwarf_Addr skeleton_base)
{
    Dwarf_Unsigned length, abbrev_offset, type_offset, next;
    Dwarf_Half version, address_size, offset_size, extension, type;
    Dwarf_Sig8 signature;
    for (; dwarf_next_cu_header_d(debug, is_info, &length, &version, &abbrev_offset, &address_size,
                                  &offset_size, &extension, &signature, &type_offset, &next, &type,
                                  &peer_error) == DW_DLV_OK;
         compared.units++) {
        const dwk_unit *unit;
        OURS(dwk_unit_next(units, &unit, NULL));
        const dwk_unit_info *info = dwk_unit_get_info(unit);
        current_offset = info->root_offset;
        EXPECT(info->length == length && info->end_offset == next);
        EXPECT(info->abbrev_offset == abbrev_offset && info->type_offset == type_offset);
        EXPECT(info->encoding.version == version && info->encoding.address_size == address_size &&
               info->encoding.offset_size == offset_size);

        Dwarf_Die root;
        Dwarf_Addr base = skeleton_base;
        THEIRS(dwarf_siblingof_b(debug, NULL, is_info, &root, &peer_error));
        dwarf_lowpc(root, &base, &peer_error);
        compare_lines(unit, root);
        dwk_die_iter walk = dwk_die_begin(unit, 0);
        dwk_die extra;
        compare_dies(&walk, root, is_info, base, NULL);
        EXPECT(dwk_die_next(&walk, &extra, NULL) == DWK_END);
    }
}

/* Compares every unit of a file. `base` is the base address of those that give none. */
static void compare_context(const dwk_context *context, Dwarf_Addr base)
{
    current_path = dwk_context_name(context);
    int descriptor = open(current_path, O_RDONLY);
    THEIRS(dwarf_init(descriptor, DW_DLC_READ, NULL, NULL, &debug, &peer_error));
    if (split.program)
        THEIRS(dwarf_set_tied_dbg(debug, split.program, &peer_error));
    uint64_t dies_before = compared.dies;
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *extra;
    compare_units(&units, true, base);
    compare_units(&units, false, base);
    EXPECT(dwk_unit_next(&units, &extra, NULL) == DWK_END);
    EXPECT(compared.dies > dies_before);
    dwarf_finish(debug, &peer_error);
    close(descriptor);
}

static void compare_file(const char *path)
{
    current_path = path;
    dwk_context *context;
    OURS(dwk_context_open(path, NULL, &context, NULL));
    compare_context(context, 0);
    dwk_context_close(context);
}

static Dwarf_Off ranges_base_of(Dwarf_Die skeleton)
{
    Dwarf_Attribute attr;
    Dwarf_Off base = 0;
    if (dwarf_attr(skeleton, DWK_AT_GNU_ranges_base, &attr, &peer_error) == DW_DLV_OK) {
        THEIRS(dwarf_global_formref(attr, &base, &peer_error));
        dwarf_dealloc_attribute(attr);
    }
    return base;
}

/* Compares the `.dwo` file of each of a program's skeletons. */
static void compare_split_files(const char *path)
{
    current_path = path;
    dwk_context *context;
    OURS(dwk_context_open(path, NULL, &context, NULL));
    int descriptor = open(path, O_RDONLY);
    dwk_unit_iter units = dwk_unit_begin(context);
    for (const dwk_unit *skeleton, *full; dwk_unit_next(&units, &skeleton, NULL) == DWK_OK;) {
        OURS(dwk_unit_split(skeleton, &full, NULL));
        EXPECT(full != skeleton);
        const dwk_unit_info *info = dwk_unit_get_info(skeleton);
        Dwarf_Addr base = 0;
        THEIRS(dwarf_init(descriptor, DW_DLC_READ, NULL, NULL, &split.program, &peer_error));
        THEIRS(
            dwarf_offdie_b(split.program, info->root_offset, true, &split.skeleton, &peer_error));
        dwarf_lowpc(split.skeleton, &base, &peer_error);
        split.is_tied = info->index == 0;
        split.ranges_base = ranges_base_of(split.skeleton);
        compare_context(dwk_unit_get_info(full)->context, base);
        dwarf_dealloc_die(split.skeleton);
        dwarf_finish(split.program, &peer_error);
        split.program = NULL;
    }
    close(descriptor);
    dwk_context_close(context);
}

static void report(const char *what)
{
    printf("%s: %" PRIu64 " units, %" PRIu64 " DIEs, %" PRIu64 " attributes, %" PRIu64
           " rows, %" PRIu64 " ranges, %" PRIu64 " locations\n",
           what, compared.units, compared.dies, compared.attributes, compared.rows, compared.ranges,
           compared.locations);
    fflush(stdout);
    ck_assert(compared.ranges > 0 && compared.locations > 0);
}

START_TEST(python_equals_libdwarf)
{
    compare_file("/usr/bin/python3.11d");
    report("python3.11d");
    ck_assert_uint_gt(compared.rows, 0);
}
END_TEST

START_TEST(the_matrix_equals_libdwarf)
{
    FILE *programs = fopen(fixture("inputs/matrix", "programs"), "r");
    ck_assert_ptr_nonnull(programs);
    for (char name[100]; fscanf(programs, "%99s", name) == 1;) {
        /* This libdwarf has no zstd. */
        if (!strstr(name, "zstd"))
            compare_file(fixture("inputs/matrix", name));
    }
    fclose(programs);
    report("the matrix");
    ck_assert_uint_gt(compared.rows, 0);
}
END_TEST

static const char *const split_programs[] = {"gcc-c-v4-split", "gcc-c-v5-split", "clang-c-v4-split",
                                             "clang-c-v5-split", "clang-cxx-v5-split-types"};

START_TEST(split_units_equal_libdwarf)
{
    compare_split_files(fixture("inputs/matrix", split_programs[_i]));
    report(split_programs[_i]);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("libdwarf");
    tcase_add_test(tests, python_equals_libdwarf);
    tcase_add_test(tests, the_matrix_equals_libdwarf);
    tcase_add_loop_test(tests, split_units_equal_libdwarf, 0, COUNT(split_programs));
    return run_tests(tests);
}
