/* The tables of rules. To check an attribute, add a row with a kind, a name and a check. */
#include "verify/info/rules.h"

#include "verify/info/attributes.h"
#include "verify/info/types.h"
#include "verify/lists/ranges.h"
#include "verify/symbols/symbols.h"

static bool fits_32_bits(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr)
{
    (void)s, (void)attr;
    return spec->layout.kind == DWKI_LAYOUT_FIXED && spec->layout.size <= 4 &&
           spec->constant <= UINT32_MAX;
}

static bool fixed_power_of_2(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr)
{
    (void)s;
    return spec->form == DWK_FORM_implicit_const && __builtin_popcountll(attr->raw) == 1;
}

static bool fixed_known_code(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr)
{
    (void)s;
    return spec->form == DWK_FORM_implicit_const && dwki_is_known_code(attr);
}

static bool direct_address(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr)
{
    (void)s, (void)attr;
    return spec->form == DWK_FORM_addr;
}

static bool tails_unwanted(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr)
{
    (void)spec, (void)attr;
    return !dwki_verify_wants(s->v, DWKI_CHECK_STRING_TAIL);
}

const dwki_attribute_rule dwki_attribute_rules[] = {
    {DWK_ATTR_CONSTANT, DWK_AT_decl_file, .check = dwki_check_file_index, .fast = DWKI_FAST_FILE},
    {DWK_ATTR_CONSTANT, DWK_AT_call_file, .check = dwki_check_file_index, .fast = DWKI_FAST_FILE},
    {DWK_ATTR_CONSTANT, DWK_AT_decl_line, .check = dwki_check_line_or_column, fits_32_bits},
    {DWK_ATTR_CONSTANT, DWK_AT_decl_column, .check = dwki_check_line_or_column, fits_32_bits},
    {DWK_ATTR_CONSTANT, DWK_AT_call_line, .check = dwki_check_line_or_column, fits_32_bits},
    {DWK_ATTR_CONSTANT, DWK_AT_call_column, .check = dwki_check_line_or_column, fits_32_bits},
    {DWK_ATTR_CONSTANT, DWK_AT_alignment, .check = dwki_check_alignment, fixed_power_of_2},
    {DWK_ATTR_CONSTANT, DWK_AT_language, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_encoding, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_calling_convention, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_endianity, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_accessibility, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_visibility, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_virtuality, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_inline, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_ordering, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_identifier_case, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_decimal_sign, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_defaulted, .check = dwki_check_code, fixed_known_code},
    {DWK_ATTR_CONSTANT, DWK_AT_object_pointer, .check = dwki_check_object_index},

    {DWK_ATTR_STRING, .check = dwki_check_string_tail, tails_unwanted},
    {DWK_ATTR_STRING, .check = dwki_check_string, .fast = DWKI_FAST_STRING},
    {DWK_ATTR_ADDRESS, .check = dwki_check_address, direct_address},
    {DWK_ATTR_EXPRESSION, DWK_AT_low_pc, .check = dwki_check_address},
    {DWK_ATTR_EXPRESSION, DWK_AT_call_return_pc, .check = dwki_check_address},
    {DWK_ATTR_EXPRESSION, DWK_AT_call_pc, .check = dwki_check_address},

    {DWK_ATTR_SECTION_OFFSET, DWK_AT_LLVM_stmt_sequence, .check = dwki_check_sequence_offset},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_stmt_list, .check = dwki_check_table_offset},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_macro_info, .check = dwki_check_table_offset},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_macros, .check = dwki_check_table_offset},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_GNU_macros, .check = dwki_check_table_offset},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_addr_base, .check = dwki_check_table_base},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_GNU_addr_base, .check = dwki_check_table_base},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_str_offsets_base, .check = dwki_check_table_base},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_rnglists_base, .check = dwki_check_table_base},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_loclists_base, .check = dwki_check_table_base},
    {DWK_ATTR_SECTION_OFFSET, DWK_AT_GNU_ranges_base, .check = dwki_check_table_base},

    {DWK_ATTR_REFERENCE, DWK_AT_sibling, .check = dwki_note_sibling, .fast = DWKI_FAST_SIBLING},
    {DWK_ATTR_REFERENCE, DWK_AT_type, .check = dwki_check_type_reference, .fast = DWKI_FAST_TYPE},
    {DWK_ATTR_REFERENCE, .check = dwki_check_reference, .is_fallback = true},
    {0},
};

const dwki_attribute_rule *dwki_next_rule(const dwki_attribute_rule *previous, const dwk_attr *attr,
                                          dwk_attr_kind kind)
{
    const dwki_attribute_rule *rule = previous ? previous + 1 : dwki_attribute_rules;
    for (; rule->check; rule++) {
        if (rule->kind == kind && (rule->name == attr->name || rule->name == 0) &&
            !(rule->is_fallback && previous))
            return rule;
    }
    return NULL;
}

static bool is_member(const dwki_entry *entry)
{
    return entry->kind == DWKI_MEMBER;
}

static bool is_call_site(const dwki_entry *entry)
{
    return entry->kind == DWKI_CALL;
}

static bool is_sized_record(const dwki_entry *entry)
{
    return entry->kind == DWKI_RECORD && dwki_is_constant(dwki_keyed(entry, DWKI_KEY_BYTE_SIZE));
}

static bool is_derived_type(const dwki_entry *entry)
{
    return (entry->kind & DWKI_TYPE & ~(uint32_t)DWKI_RECORD) && dwki_keyed(entry, DWKI_KEY_TYPE);
}

static bool is_function_with_code(const dwki_entry *entry)
{
    return entry->die->tag == DWK_TAG_subprogram &&
           (dwki_keyed(entry, DWKI_KEY_HIGH_PC) || dwki_keyed(entry, DWKI_KEY_RANGES));
}

static bool is_variable_in_one_place(const dwki_entry *entry)
{
    const dwk_attr *location = dwki_keyed(entry, DWKI_KEY_LOCATION);
    return entry->die->tag == DWK_TAG_variable && location &&
           dwk_attr_kind_of(location) == DWK_ATTR_EXPRESSION;
}

static void note_record_size(dwki_unit_state *s, const dwki_entry *entry)
{
    dwki_scope_of(s, entry)->byte_size = dwki_keyed(entry, DWKI_KEY_BYTE_SIZE)->raw;
}

const dwki_die_rule dwki_die_rules[] = {
    {dwki_repeats_attribute, .check = dwki_check_repeats},
    {is_member, dwki_check_member, .has_fast_test = true},
    {is_call_site, .check = dwki_check_call_site},
    {is_sized_record, note_record_size, .has_fast_test = true},
    {is_derived_type, dwki_check_type_cycle, .has_fast_test = true},
    {is_function_with_code, .check = dwki_check_function_symbol},
    {is_variable_in_one_place, .check = dwki_check_variable_symbol},
    {0},
};
_Static_assert(DWKI_COUNT(dwki_die_rules) <= 32, "a plan has one bit for each");
