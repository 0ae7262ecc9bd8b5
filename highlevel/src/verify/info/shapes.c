/* What a DIE's tag, attribute names and forms must be, whatever their values. As these follow
 * from the abbreviation, they are checked on the first DIE of a unit that uses it. */
#include "verify/info/shapes.h"

#define LOCATED (DWKI_UNIT | DWKI_NAMESPACE | DWKI_CODE)

/* The kinds of DIE on which an attribute has a meaning. */
static uint32_t kinds_for_attribute(uint32_t name)
{
    switch (name) {
    case DWK_AT_stmt_list:
    case DWK_AT_comp_dir:
    case DWK_AT_producer:
    case DWK_AT_macro_info:
    case DWK_AT_macros:
    case DWK_AT_base_types:
    case DWK_AT_identifier_case:
    case DWK_AT_use_UTF8:
    case DWK_AT_str_offsets_base:
    case DWK_AT_addr_base:
    case DWK_AT_rnglists_base:
    case DWK_AT_loclists_base:
    case DWK_AT_dwo_name: return DWKI_UNIT;
    case DWK_AT_low_pc: return LOCATED | DWKI_LABEL | DWKI_CALL;
    case DWK_AT_high_pc: return LOCATED | DWKI_LABEL;
    case DWK_AT_ranges:
    case DWK_AT_entry_pc: return LOCATED;
    case DWK_AT_frame_base:
    case DWK_AT_static_link:
    case DWK_AT_return_addr:
    case DWK_AT_call_all_calls:
    case DWK_AT_call_all_source_calls:
    case DWK_AT_call_all_tail_calls:
    case DWK_AT_vtable_elem_location: return DWKI_FUNCTION | DWKI_INLINED;
    case DWK_AT_inline: return DWKI_FUNCTION | DWKI_INLINED | DWKI_DATA;
    case DWK_AT_prototyped: return DWKI_FUNCTION | DWKI_INLINED | DWKI_FUNCTION_TYPE;
    case DWK_AT_call_file:
    case DWK_AT_call_line:
    case DWK_AT_call_column: return DWKI_INLINED | DWKI_BLOCK | DWKI_CALL;
    case DWK_AT_call_return_pc:
    case DWK_AT_call_pc:
    case DWK_AT_call_origin:
    case DWK_AT_call_tail_call:
    case DWK_AT_call_target:
    case DWK_AT_call_target_clobbered: return DWKI_CALL;
    case DWK_AT_call_value:
    case DWK_AT_call_parameter:
    case DWK_AT_call_data_location:
    case DWK_AT_call_data_value: return DWKI_ARGUMENT;
    case DWK_AT_location:
        return DWKI_DATA | DWKI_ARGUMENT | DWKI_NAMESPACE | DWKI_BLOCK | DWKI_OTHER;
    case DWK_AT_const_value: return DWKI_DATA | DWKI_ENUMERATOR | DWKI_OTHER;
    case DWK_AT_data_member_location: return DWKI_MEMBER | DWKI_VARIANT;
    case DWK_AT_data_bit_offset:
    case DWK_AT_bit_offset: return DWKI_MEMBER | DWKI_BASE_TYPE;
    case DWK_AT_byte_size:
    case DWK_AT_bit_size: return DWKI_TYPE | DWKI_DATA | DWKI_VARIANT;
    case DWK_AT_encoding: return DWKI_TYPE;
    case DWK_AT_lower_bound:
    case DWK_AT_upper_bound:
    case DWK_AT_count: return DWKI_SUBRANGE | DWKI_ALIAS;
    case DWK_AT_ordering:
    case DWK_AT_rank: return DWKI_ARRAY_TYPE;
    case DWK_AT_enum_class: return DWKI_ENUMERATION;
    case DWK_AT_import: return DWKI_IMPORT;
    case DWK_AT_discr:
    case DWK_AT_discr_value:
    case DWK_AT_discr_list: return DWKI_VARIANT;
    case DWK_AT_external: return DWKI_FUNCTION | DWKI_INLINED | DWKI_DATA | DWKI_LABEL | DWKI_TYPE;
    case DWK_AT_type: return DWKI_ANY_KIND & ~(uint32_t)(DWKI_UNIT | DWKI_LABEL);
    default: return DWKI_ANY_KIND;
    }
}

/* Vendors' numbers collide, but no other vendor uses those of GCC and LLVM that readers follow. */
static bool has_one_meaning(uint32_t name)
{
    return name < DWK_AT_lo_user || name == DWK_AT_LLVM_stmt_sequence ||
           (name >= DWK_AT_GNU_call_site_value && name <= DWK_AT_GNU_addr_base);
}

/* Such as the DW_FORM_data4 that dwz gave DW_AT_stmt_list in version 4. */
static bool is_read_anyway(const dwk_attr *attr, dwk_classes allowed)
{
    switch (dwk_attr_kind_of(attr)) {
    case DWK_ATTR_CONSTANT: return allowed == DWK_CLASSES_FLAG;
    case DWK_ATTR_FLAG: return allowed == DWK_CLASSES_CONSTANT;
    case DWK_ATTR_SECTION_OFFSET:
    case DWK_ATTR_RANGE_LIST: return attr->form == DWK_FORM_data4 || attr->form == DWK_FORM_data8;
    default: return false;
    }
}

static void check_form(dwki_unit_state *s, const dwk_attr *attr)
{
    unsigned version = s->info->encoding.version;
    const char *form = dwki_name_or(DWK_FAMILY_FORM, attr->form, "an unknown form");
    if (dwk_constant_version(DWK_FAMILY_FORM, attr->form) > version)
        DWKI_UNIT_REPORT(s, FORM_VERSION, attr->offset, "%s has %s in a unit of version %u",
                         dwki_attribute_name(attr->name), form, version);

    /* Readers take blocks for expressions in every version. */
    dwk_classes held = dwk_form_classes(attr->form, version);
    if (held & DWK_CLASSES_BLOCK)
        held |= DWK_CLASSES_EXPRLOC;
    dwk_classes allowed = has_one_meaning(attr->name) ? dwk_attribute_classes(attr->name) : 0;
    if (allowed != 0 && held != 0 && !(allowed & held))
        dwki_report(
            s->v,
            is_read_anyway(attr, allowed) ? DWKI_CHECK_ATTRIBUTE_FORM : DWKI_CHECK_ATTRIBUTE_CLASS,
            s->section, attr->offset, "%s cannot have %s", dwki_attribute_name(attr->name), form);
}

/* An attribute that every DIE with the tag has, itself or through another DIE; or 0. */
static uint32_t required_attribute(uint32_t tag)
{
    switch (tag) {
    case DWK_TAG_base_type: return DWK_AT_encoding;
    case DWK_TAG_enumerator: return DWK_AT_const_value;
    case DWK_TAG_typedef: return DWK_AT_name;
    case DWK_TAG_member:
    case DWK_TAG_inheritance:
    case DWK_TAG_array_type:
    case DWK_TAG_reference_type:
    case DWK_TAG_rvalue_reference_type: return DWK_AT_type;
    case DWK_TAG_ptr_to_member_type: return DWK_AT_containing_type;
    case DWK_TAG_inlined_subroutine: return DWK_AT_abstract_origin;
    case DWK_TAG_imported_declaration:
    case DWK_TAG_imported_module:
    case DWK_TAG_imported_unit: return DWK_AT_import;
    default: return 0;
    }
}

static void check_required(dwki_unit_state *s, const dwk_die *die)
{
    uint32_t required = required_attribute(die->tag);
    if (required != 0 && !dwk_die_has_attr(die, required) &&
        !dwk_die_has_attr(die, DWK_AT_abstract_origin) &&
        !dwk_die_has_attr(die, DWK_AT_specification) && !dwk_die_has_attr(die, DWK_AT_signature) &&
        !dwk_die_has_attr(die, DWK_AT_declaration))
        DWKI_UNIT_REPORT(s, ATTRIBUTE_MISSING, die->offset, "%s has no %s", dwki_tag_name(die->tag),
                         dwki_attribute_name(required));
    if (dwk_die_has_attr(die, DWK_AT_high_pc) && !dwk_die_has_attr(die, DWK_AT_low_pc))
        DWKI_UNIT_REPORT(s, ATTRIBUTE_MISSING, die->offset,
                         "%s has DW_AT_high_pc and no DW_AT_low_pc", dwki_tag_name(die->tag));
}

void dwki_check_shape(dwki_unit_state *s, const dwki_entry *entry)
{
    for (size_t i = 0; i < entry->attr_count; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        check_form(s, attr);
        if (!(kinds_for_attribute(attr->name) & entry->kind))
            DWKI_UNIT_REPORT(s, ATTRIBUTE_MISPLACED, attr->offset, "%s has %s",
                             dwki_tag_name(entry->die->tag), dwki_attribute_name(attr->name));
    }
    check_required(s, entry->die);
}

/* The kinds of DIE that may own one of this kind. */
uint32_t dwki_parent_kinds(uint32_t kind)
{
    const uint32_t scopes =
        LOCATED | DWKI_RECORD | DWKI_VARIANT | DWKI_ENUMERATION | DWKI_FUNCTION_TYPE | DWKI_OTHER;
    switch (kind) {
    case DWKI_INLINED:
    case DWKI_BLOCK: return DWKI_CODE;
    case DWKI_LABEL: return LOCATED;
    case DWKI_ARGUMENT: return DWKI_CALL;
    case DWKI_PARAMETER: return DWKI_CODE | DWKI_FUNCTION_TYPE;
    case DWKI_MEMBER: return DWKI_RECORD | DWKI_VARIANT | DWKI_NAMESPACE | DWKI_ENUMERATION;
    case DWKI_VARIANT: return DWKI_RECORD | DWKI_VARIANT;
    case DWKI_ENUMERATOR: return DWKI_ENUMERATION;
    case DWKI_FUNCTION:
    case DWKI_VARIABLE:
    case DWKI_NAMESPACE: return scopes;
    case DWKI_IMPORT: return scopes | DWKI_IMPORT; /* a renamed member of a module */
    case DWKI_CALL:                                /* has a check of its own */
    case DWKI_ANY_KIND: return DWKI_ANY_KIND;
    default: return scopes | DWKI_ARRAY_TYPE | DWKI_ALIAS | DWKI_OTHER_TYPE | DWKI_VARIABLE;
    }
}

void dwki_check_placement(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *parent)
{
    if (entry->kind == DWKI_UNIT || !(entry->plan->parent_kinds & parent->kind))
        dwki_report(s->v,
                    entry->kind == DWKI_UNIT ? DWKI_CHECK_UNIT_ROOT : DWKI_CHECK_TAG_MISPLACED,
                    s->section, entry->die->offset, "%s is a child of %s",
                    dwki_tag_name(entry->die->tag), dwki_tag_name(parent->tag));
}
