/* What an attribute's value means (DWARF 5, 7.5.5). */
#include "sections/context/layout.h"

#include <dwarf/highlevel/sup.h>
#include <dwarf/lowlevel/expr.h>
#include <dwki/form.h>

static dwk_status attr_fail(const dwk_attr *attr, dwk_status status, const char *what,
                            uint64_t value, dwk_error *error)
{
    return dwki_unit_fail(attr->unit, status, what, attr->offset, value, error);
}

static dwk_status wrong_form(const dwk_attr *attr, const char *what, dwk_error *error)
{
    return attr_fail(attr, DWK_E_MALFORMED, what, attr->form, error);
}

static bool may_be_location_list(uint32_t name)
{
    switch (name) {
    case DWK_AT_location:
    case DWK_AT_string_length:
    case DWK_AT_return_addr:
    case DWK_AT_data_member_location:
    case DWK_AT_frame_base:
    case DWK_AT_segment:
    case DWK_AT_static_link:
    case DWK_AT_use_location:
    case DWK_AT_vtable_elem_location: return true;
    default: return false;
    }
}

/* Before DW_FORM_exprloc, these held their expressions in blocks. */
static bool may_be_expression(uint32_t name)
{
    switch (name) {
    case DWK_AT_byte_size:
    case DWK_AT_bit_offset:
    case DWK_AT_bit_size:
    case DWK_AT_data_bit_offset:
    case DWK_AT_lower_bound:
    case DWK_AT_upper_bound:
    case DWK_AT_count:
    case DWK_AT_bit_stride:
    case DWK_AT_byte_stride:
    case DWK_AT_allocated:
    case DWK_AT_associated:
    case DWK_AT_data_location:
    case DWK_AT_rank:
    case DWK_AT_call_value:
    case DWK_AT_call_target:
    case DWK_AT_call_target_clobbered:
    case DWK_AT_call_data_location:
    case DWK_AT_call_data_value:
    case DWK_AT_GNU_call_site_value:
    case DWK_AT_GNU_call_site_data_value:
    case DWK_AT_GNU_call_site_target:
    case DWK_AT_GNU_call_site_target_clobbered: return true;
    default: return may_be_location_list(name);
    }
}

/* The section that an offset in this attribute points into. */
static dwk_section_id target_section(const dwk_attr *attr)
{
    bool has_lists = attr->unit->info.encoding.version >= 5;
    dwk_section_id locations = has_lists ? DWK_SECTION_LOCLISTS : DWK_SECTION_LOC;
    switch (attr->name) {
    case DWK_AT_ranges:
    case DWK_AT_start_scope: return has_lists ? DWK_SECTION_RNGLISTS : DWK_SECTION_RANGES;
    case DWK_AT_stmt_list:
    case DWK_AT_LLVM_stmt_sequence: return DWK_SECTION_LINE;
    case DWK_AT_macro_info: return DWK_SECTION_MACINFO;
    case DWK_AT_macros:
    case DWK_AT_GNU_macros: return DWK_SECTION_MACRO;
    case DWK_AT_addr_base:
    case DWK_AT_GNU_addr_base: return DWK_SECTION_ADDR;
    case DWK_AT_str_offsets_base: return DWK_SECTION_STR_OFFSETS;
    case DWK_AT_rnglists_base: return DWK_SECTION_RNGLISTS;
    case DWK_AT_loclists_base: return DWK_SECTION_LOCLISTS;
    case DWK_AT_GNU_ranges_base: return DWK_SECTION_RANGES;
    case DWK_AT_GNU_locviews: return locations;
    default: return may_be_location_list(attr->name) ? locations : DWK_SECTION_NONE;
    }
}

static dwk_attr_kind offset_kind(uint32_t name)
{
    if (name == DWK_AT_ranges || name == DWK_AT_start_scope)
        return DWK_ATTR_RANGE_LIST;
    return may_be_location_list(name) ? DWK_ATTR_LOCATION_LIST : DWK_ATTR_SECTION_OFFSET;
}

/* Before version 4, data4 and data8 also held offsets. Compilers wrote a large member's place
 * that way too, and never a list for it. */
static bool constant_is_offset(const dwk_attr *attr)
{
    if (target_section(attr) == DWK_SECTION_NONE || attr->name == DWK_AT_data_member_location ||
        attr->name == DWK_AT_start_scope)
        return false;
    return attr->unit->info.encoding.version < 4 || !may_be_location_list(attr->name);
}

dwk_attr_kind dwk_attr_kind_of(const dwk_attr *attr)
{
    switch (attr->form) {
    case DWK_FORM_addr:
    case DWK_FORM_addrx:
    case DWK_FORM_addrx1:
    case DWK_FORM_addrx2:
    case DWK_FORM_addrx3:
    case DWK_FORM_addrx4:
    case DWK_FORM_GNU_addr_index:
    case DWK_FORM_LLVM_addrx_offset: return DWK_ATTR_ADDRESS;
    case DWK_FORM_data4:
    case DWK_FORM_data8:
        return constant_is_offset(attr) ? offset_kind(attr->name) : DWK_ATTR_CONSTANT;
    case DWK_FORM_data1:
    case DWK_FORM_data2:
    case DWK_FORM_sdata:
    case DWK_FORM_udata:
    case DWK_FORM_implicit_const: return DWK_ATTR_CONSTANT;
    case DWK_FORM_flag:
    case DWK_FORM_flag_present: return DWK_ATTR_FLAG;
    case DWK_FORM_string:
    case DWK_FORM_strp:
    case DWK_FORM_line_strp:
    case DWK_FORM_strp_sup:
    case DWK_FORM_strx:
    case DWK_FORM_strx1:
    case DWK_FORM_strx2:
    case DWK_FORM_strx3:
    case DWK_FORM_strx4:
    case DWK_FORM_GNU_str_index:
    case DWK_FORM_GNU_strp_alt: return DWK_ATTR_STRING;
    case DWK_FORM_ref1:
    case DWK_FORM_ref2:
    case DWK_FORM_ref4:
    case DWK_FORM_ref8:
    case DWK_FORM_ref_udata:
    case DWK_FORM_ref_addr:
    case DWK_FORM_ref_sig8:
    case DWK_FORM_ref_sup4:
    case DWK_FORM_ref_sup8:
    case DWK_FORM_GNU_ref_alt: return DWK_ATTR_REFERENCE;
    case DWK_FORM_block:
    case DWK_FORM_block1:
    case DWK_FORM_block2:
    case DWK_FORM_block4:
        return may_be_expression(attr->name) ? DWK_ATTR_EXPRESSION : DWK_ATTR_BLOCK;
    case DWK_FORM_data16: return DWK_ATTR_BLOCK;
    case DWK_FORM_exprloc: return DWK_ATTR_EXPRESSION;
    case DWK_FORM_rnglistx: return DWK_ATTR_RANGE_LIST;
    case DWK_FORM_loclistx: return DWK_ATTR_LOCATION_LIST;
    case DWK_FORM_sec_offset: return offset_kind(attr->name);
    default: return DWK_ATTR_UNKNOWN;
    }
}

/* To spare entries of `.debug_addr`, LLVM can write a code address as one of them plus a number. */
static dwk_status computed_address(const dwk_attr *attr, uint64_t *address, dwk_error *error)
{
    dwk_bytes bytes;
    DWKI_TRY(dwk_attr_block(attr, &bytes, error));
    dwk_expr_iter iter = dwk_expr_begin(bytes, attr->unit->info.encoding);
    dwk_expr_op ops[4] = {0};
    size_t count = 0;
    dwk_status status = DWK_OK;
    while (count < DWKI_COUNT(ops) && (status = dwk_expr_next(&iter, &ops[count], NULL)) == DWK_OK)
        count++;
    bool is_sum = count == 3 && ops[1].opcode == DWK_OP_const4u && ops[2].opcode == DWK_OP_plus;
    if (status != DWK_END || (count != 1 && !is_sum) ||
        dwk_expr_standard_opcode(ops[0].opcode) != DWK_OP_addrx)
        return wrong_form(attr, "the expression is not an indexed address and an offset", error);
    DWKI_TRY(dwk_unit_address(attr->unit, ops[0].operands[0], address, error));
    *address += is_sum ? ops[1].operands[0] : 0;
    return DWK_OK;
}

dwk_status dwk_attr_address(const dwk_attr *attr, uint64_t *address, dwk_error *error)
{
    if (attr->form == DWK_FORM_addr) {
        *address = attr->raw;
        return DWK_OK;
    }
    if (attr->form == DWK_FORM_LLVM_addrx_offset) {
        DWKI_TRY(dwk_unit_address(attr->unit, attr->raw >> 32, address, error));
        *address += attr->raw & UINT32_MAX;
        return DWK_OK;
    }
    if (dwk_attr_kind_of(attr) == DWK_ATTR_ADDRESS)
        return dwk_unit_address(attr->unit, attr->raw, address, error);
    if (attr->form == DWK_FORM_exprloc && (dwk_attribute_classes(attr->name) & DWK_CLASSES_ADDRESS))
        return computed_address(attr, address, error);
    return wrong_form(attr, "the form holds no address", error);
}

dwk_status dwk_attr_unsigned(const dwk_attr *attr, uint64_t *value, dwk_error *error)
{
    switch (attr->form) {
    case DWK_FORM_data1:
    case DWK_FORM_data2:
    case DWK_FORM_data4:
    case DWK_FORM_data8:
    case DWK_FORM_sdata:
    case DWK_FORM_udata:
    case DWK_FORM_implicit_const:
    case DWK_FORM_flag:
    case DWK_FORM_flag_present: *value = attr->raw; return DWK_OK;
    default: return wrong_form(attr, "the form holds no constant", error);
    }
}

dwk_status dwk_attr_signed(const dwk_attr *attr, int64_t *value, dwk_error *error)
{
    uint64_t bits = 0;
    DWKI_TRY(dwk_attr_unsigned(attr, &bits, error));
    unsigned size = dwki_form_layout(attr->form, attr->unit->info.encoding).size;
    uint64_t sign = size > 0 && attr->form != DWK_FORM_flag ? (uint64_t)1 << (size * 8 - 1) : 0;
    *value = (int64_t)((bits ^ sign) - sign);
    return DWK_OK;
}

static dwk_status supplement_of(const dwk_attr *attr, const dwk_context **supplement,
                                dwk_error *error)
{
    dwk_status status = dwk_context_supplement(attr->unit->info.context, supplement, error);
    if (status != DWK_NOT_FOUND)
        return status;
    return attr_fail(attr, DWK_E_MISSING, "there is no supplementary file for the form", attr->form,
                     error);
}

static bool is_supplementary(const dwk_context *context)
{
    const dwk_section *section;
    dwk_sup sup;
    return dwk_context_section(context, DWK_SECTION_SUP, 0, &section, NULL) == DWK_OK &&
           dwk_sup_read(section, &sup, NULL) == DWK_OK && sup.is_supplementary;
}

dwk_status dwk_attr_string(const dwk_attr *attr, const char **string, dwk_error *error)
{
    const dwk_unit_info *info = &attr->unit->info;
    const dwk_context *context = info->context;
    switch (attr->form) {
    case DWK_FORM_string:
        *string = (const char *)info->section->bytes.data + attr->offset;
        return DWK_OK;
    case DWK_FORM_strp:
        return dwk_context_string(context, info->is_split ? DWK_SECTION_STR_DWO : DWK_SECTION_STR,
                                  attr->raw, string, error);
    case DWK_FORM_line_strp:
        return dwk_context_string(context, DWK_SECTION_LINE_STR, attr->raw, string, error);
    case DWK_FORM_strp_sup:
    case DWK_FORM_GNU_strp_alt:
        /* In the supplementary file itself, the form means that file's own strings. */
        if (attr->form == DWK_FORM_GNU_strp_alt || !is_supplementary(context))
            DWKI_TRY(supplement_of(attr, &context, error));
        return dwk_context_string(context, DWK_SECTION_STR, attr->raw, string, error);
    default:
        if (dwk_attr_kind_of(attr) != DWK_ATTR_STRING)
            return wrong_form(attr, "the form holds no string", error);
        return dwk_unit_string(attr->unit, attr->raw, string, error);
    }
}

dwk_status dwk_attr_block(const dwk_attr *attr, dwk_bytes *bytes, dwk_error *error)
{
    dwk_encoding encoding = attr->unit->info.encoding;
    uint8_t kind = dwki_form_layout(attr->form, encoding).kind;
    if (kind != DWKI_LAYOUT_BLOCK && kind != DWKI_LAYOUT_DATA16)
        return wrong_form(attr, "the form holds no block", error);
    dwk_reader r = dwki_unit_reader(attr->unit, attr->offset);
    dwk_read_form(&r, attr->form, encoding, bytes);
    return dwki_section_status(attr->unit->info.section, &r, error);
}

static dwk_status find_in_unit(const dwk_unit *unit, uint64_t relative, dwk_die *target,
                               dwk_error *error)
{
    const dwk_unit_info *info = &unit->info;
    if (relative >= info->end_offset - info->offset || info->offset + relative < info->root_offset)
        return DWK_NOT_FOUND;
    return dwk_unit_die_at(unit, info->offset + relative, target, error);
}

static dwk_status find_in_section(const dwk_context *context, const dwk_section *section,
                                  uint64_t offset, dwk_die *target, dwk_error *error)
{
    const dwk_unit *unit;
    DWKI_TRY(dwk_unit_at(context, section->id, section->instance, offset, &unit, error));
    return find_in_unit(unit, offset - unit->info.offset, target, error);
}

static dwk_status find_by_signature(const dwk_attr *attr, dwk_die *target, dwk_error *error)
{
    const dwk_unit *unit;
    dwk_status status = dwk_unit_by_signature(attr->unit->info.context, attr->raw, &unit, error);
    const dwk_unit *skeleton = status == DWK_NOT_FOUND ? dwk_unit_skeleton(attr->unit) : NULL;
    if (skeleton)
        status = dwk_unit_by_signature(skeleton->info.context, attr->raw, &unit, error);
    if (status == DWK_NOT_FOUND)
        return attr_fail(attr, DWK_E_MISSING, "no type unit has the signature", attr->raw, error);
    DWKI_TRY(status);
    return find_in_unit(unit, unit->info.type_offset, target, error);
}

static dwk_status find_target(const dwk_attr *attr, dwk_die *target, dwk_error *error)
{
    const dwk_unit_info *info = &attr->unit->info;
    const dwk_context *context = info->context;
    const dwk_section *section = info->section;
    switch (attr->form) {
    case DWK_FORM_ref1:
    case DWK_FORM_ref2:
    case DWK_FORM_ref4:
    case DWK_FORM_ref8:
    case DWK_FORM_ref_udata: return find_in_unit(attr->unit, attr->raw, target, error);
    case DWK_FORM_ref_addr:
        if (section->id == DWK_SECTION_TYPES || section->id == DWK_SECTION_TYPES_DWO)
            DWKI_TRY(dwki_context_require(context,
                                          info->is_split ? DWK_SECTION_INFO_DWO : DWK_SECTION_INFO,
                                          &section, error));
        DWKI_TRY(dwki_section_retarget(info->section, attr->offset, &section, error));
        return find_in_section(context, section,
                               attr->raw + (attr->unit->package ? info->offset : 0), target, error);
    case DWK_FORM_ref_sup4:
    case DWK_FORM_ref_sup8:
    case DWK_FORM_GNU_ref_alt:
        DWKI_TRY(supplement_of(attr, &context, error));
        DWKI_TRY(dwki_context_require(context, DWK_SECTION_INFO, &section, error));
        return find_in_section(context, section, attr->raw, target, error);
    case DWK_FORM_ref_sig8: return find_by_signature(attr, target, error);
    default: return wrong_form(attr, "the form holds no reference", error);
    }
}

dwk_status dwk_attr_reference(const dwk_attr *attr, dwk_die *target, dwk_error *error)
{
    dwk_status status = find_target(attr, target, error);
    if (status != DWK_NOT_FOUND)
        return status;
    return attr_fail(attr, DWK_E_MALFORMED, "the reference leads to no DIE", attr->raw, error);
}

static dwk_status indexed_list(const dwk_attr *attr, const dwki_contribution *part,
                               uint64_t *offset, dwk_error *error)
{
    if (dwki_list_offset(attr->unit, part, attr->raw, offset) == DWK_OK)
        return DWK_OK;
    return attr_fail(attr, DWK_E_MALFORMED, "list index is past the unit's table", attr->raw,
                     error);
}

dwk_status dwk_attr_section_offset(const dwk_attr *attr, const dwk_section **section,
                                   uint64_t *offset, dwk_error *error)
{
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    dwk_section_id id = attr->form == DWK_FORM_rnglistx   ? DWK_SECTION_RNGLISTS
                        : attr->form == DWK_FORM_loclistx ? DWK_SECTION_LOCLISTS
                                                          : target_section(attr);
    if (kind != DWK_ATTR_RANGE_LIST && kind != DWK_ATTR_LOCATION_LIST &&
        kind != DWK_ATTR_SECTION_OFFSET)
        return wrong_form(attr, "the form holds no section offset", error);
    if (id == DWK_SECTION_NONE)
        return attr_fail(attr, DWK_E_UNSUPPORTED, "no section is known for the attribute",
                         attr->name, error);

    bool is_indexed = attr->form == DWK_FORM_rnglistx || attr->form == DWK_FORM_loclistx;
    dwki_contribution part;
    DWKI_TRY(is_indexed || attr->unit->info.is_split
                 ? dwki_unit_contribution(attr->unit, id, &part, error)
                 : dwki_unit_part(attr->unit, id, &part, error));
    *section = part.section;
    if (is_indexed)
        return indexed_list(attr, &part, offset, error);
    DWKI_TRY(dwki_section_retarget(attr->unit->info.section, attr->offset, section, error));
    /* In a split unit, GCC counts views from the end of the table's header. */
    bool is_from_base = id == DWK_SECTION_RANGES || attr->name == DWK_AT_GNU_locviews;
    *offset = attr->raw + (is_from_base ? part.base : part.offset);
    return DWK_OK;
}
