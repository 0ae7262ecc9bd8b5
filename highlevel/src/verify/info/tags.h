/* Kinds of DIE, as bits of a set, for the rules on where a DIE or an attribute may be. */
#ifndef DWKI_VERIFY_TAGS_H
#define DWKI_VERIFY_TAGS_H

#include <dwarf/lowlevel/constants.h>

enum {
    DWKI_UNIT = 1 << 0,
    DWKI_NAMESPACE = 1 << 1,
    DWKI_FUNCTION = 1 << 2,
    DWKI_INLINED = 1 << 3,
    DWKI_BLOCK = 1 << 4,
    DWKI_LABEL = 1 << 5,
    DWKI_CALL = 1 << 6,
    DWKI_ARGUMENT = 1 << 7, /* a call site's parameter */
    DWKI_VARIABLE = 1 << 8,
    DWKI_PARAMETER = 1 << 9,
    DWKI_MEMBER = 1 << 10,
    DWKI_ENUMERATOR = 1 << 11,
    DWKI_VARIANT = 1 << 12,
    DWKI_RECORD = 1 << 13,
    DWKI_ENUMERATION = 1 << 14,
    DWKI_ARRAY_TYPE = 1 << 15,
    DWKI_SUBRANGE = 1 << 16,
    DWKI_FUNCTION_TYPE = 1 << 17,
    DWKI_BASE_TYPE = 1 << 18,
    DWKI_POINTER = 1 << 19,
    DWKI_ALIAS = 1 << 20, /* a typedef or a qualifier */
    DWKI_OTHER_TYPE = 1 << 21,
    DWKI_IMPORT = 1 << 22,
    DWKI_OTHER = 1 << 23,

    DWKI_CODE = DWKI_FUNCTION | DWKI_INLINED | DWKI_BLOCK,
    DWKI_DATA = DWKI_VARIABLE | DWKI_PARAMETER | DWKI_MEMBER,
    DWKI_TYPE = DWKI_RECORD | DWKI_ENUMERATION | DWKI_ARRAY_TYPE | DWKI_SUBRANGE |
                DWKI_FUNCTION_TYPE | DWKI_BASE_TYPE | DWKI_POINTER | DWKI_ALIAS | DWKI_OTHER_TYPE,
    DWKI_ANY_KIND = (1 << 24) - 1,
};

/* A tag that is not known is of every kind, so that it breaks no rule. */
static inline uint32_t dwki_tag_kind(uint32_t tag)
{
    switch (tag) {
    case DWK_TAG_compile_unit:
    case DWK_TAG_partial_unit:
    case DWK_TAG_type_unit:
    case DWK_TAG_skeleton_unit: return DWKI_UNIT;
    case DWK_TAG_namespace:
    case DWK_TAG_module:
    case DWK_TAG_common_block: return DWKI_NAMESPACE;
    case DWK_TAG_subprogram:
    case DWK_TAG_entry_point: return DWKI_FUNCTION;
    case DWK_TAG_inlined_subroutine: return DWKI_INLINED;
    case DWK_TAG_lexical_block:
    case DWK_TAG_try_block:
    case DWK_TAG_catch_block:
    case DWK_TAG_with_stmt: return DWKI_BLOCK;
    case DWK_TAG_label: return DWKI_LABEL;
    case DWK_TAG_call_site:
    case DWK_TAG_GNU_call_site: return DWKI_CALL;
    case DWK_TAG_call_site_parameter:
    case DWK_TAG_GNU_call_site_parameter: return DWKI_ARGUMENT;
    case DWK_TAG_variable:
    case DWK_TAG_constant: return DWKI_VARIABLE;
    case DWK_TAG_formal_parameter:
    case DWK_TAG_unspecified_parameters: return DWKI_PARAMETER;
    case DWK_TAG_member:
    case DWK_TAG_inheritance: return DWKI_MEMBER;
    case DWK_TAG_enumerator: return DWKI_ENUMERATOR;
    case DWK_TAG_variant:
    case DWK_TAG_variant_part: return DWKI_VARIANT;
    case DWK_TAG_structure_type:
    case DWK_TAG_class_type:
    case DWK_TAG_union_type:
    case DWK_TAG_interface_type: return DWKI_RECORD;
    case DWK_TAG_enumeration_type: return DWKI_ENUMERATION;
    case DWK_TAG_array_type:
    case DWK_TAG_coarray_type: return DWKI_ARRAY_TYPE;
    case DWK_TAG_subrange_type:
    case DWK_TAG_generic_subrange: return DWKI_SUBRANGE;
    case DWK_TAG_subroutine_type: return DWKI_FUNCTION_TYPE;
    case DWK_TAG_base_type: return DWKI_BASE_TYPE;
    case DWK_TAG_pointer_type:
    case DWK_TAG_reference_type:
    case DWK_TAG_rvalue_reference_type:
    case DWK_TAG_ptr_to_member_type: return DWKI_POINTER;
    case DWK_TAG_typedef:
    case DWK_TAG_template_alias:
    case DWK_TAG_const_type:
    case DWK_TAG_volatile_type:
    case DWK_TAG_restrict_type:
    case DWK_TAG_atomic_type:
    case DWK_TAG_immutable_type:
    case DWK_TAG_packed_type:
    case DWK_TAG_shared_type: return DWKI_ALIAS;
    case DWK_TAG_string_type:
    case DWK_TAG_set_type:
    case DWK_TAG_file_type:
    case DWK_TAG_unspecified_type:
    case DWK_TAG_dynamic_type:
    case DWK_TAG_thrown_type:
    case DWK_TAG_namelist: /* LLVM makes it a variable's type */
    case DWK_TAG_template_type_parameter: return DWKI_OTHER_TYPE;
    case DWK_TAG_imported_declaration:
    case DWK_TAG_imported_module:
    case DWK_TAG_imported_unit: return DWKI_IMPORT;
    case DWK_TAG_template_value_parameter:
    case DWK_TAG_dwarf_procedure:
    case DWK_TAG_friend:
    case DWK_TAG_access_declaration:
    case DWK_TAG_common_inclusion:
    case DWK_TAG_namelist_item:
    case DWK_TAG_condition: return DWKI_OTHER;
    default: return DWKI_ANY_KIND;
    }
}

#endif
