/* Checks of each attribute's value. The common forms are told apart here, with no call. */
#include "verify/info/unit_state.h"

#include "sections/info/compiled_abbrev.h"

#include <string.h>

static bool is_in_supplement(uint32_t form)
{
    return form == DWK_FORM_strp_sup || form == DWK_FORM_GNU_strp_alt ||
           form == DWK_FORM_ref_sup4 || form == DWK_FORM_ref_sup8 || form == DWK_FORM_GNU_ref_alt;
}

/* Whether the failure is that of a section that does not load. */
static bool is_load_failure(const dwki_unit_state *s, const dwk_error *error)
{
    const dwk_section *section;
    dwk_section_id id = error->section ? dwk_section_from_name(error->section) : DWK_SECTION_NONE;
    return id != DWK_SECTION_NONE &&
           dwk_context_section(s->info->context, id, error->section_instance, &section, NULL) < 0;
}

void dwki_report_attribute(dwki_unit_state *s, dwki_check check, const dwk_attr *attr,
                           const dwk_error *error)
{
    const dwk_context *supplement;
    if (error->status == DWK_E_NO_MEMORY || error->status == DWK_E_LIMIT) {
        dwki_report_error(s->v, check, s->section, attr->offset, error);
        return;
    }
    if (is_load_failure(s, error) ||
        (is_in_supplement(attr->form) &&
         dwk_context_supplement(s->info->context, &supplement, NULL) < 0))
        return;
    dwki_report(s->v, check, s->section, attr->offset, "%s with the value " DWKI_HEX ": %s%s%s",
                dwki_attribute_name(attr->name), attr->raw, error->what, error->detail ? ": " : "",
                error->detail ? error->detail : "");
}

static void check_file_index(dwki_unit_state *s, const dwk_attr *attr)
{
    const dwki_line_facts *lines = &s->lines;
    if (dwki_is_sound_file(lines, attr->raw))
        return;
    if (!lines->section)
        DWKI_UNIT_REPORT(s, FILE_INDEX, attr->offset,
                         "%s is " DWKI_DEC ", and the unit has no line table",
                         dwki_attribute_name(attr->name), attr->raw);
    else
        DWKI_UNIT_REPORT(s, FILE_INDEX, attr->offset,
                         "%s is " DWKI_DEC ", and the line table has " DWKI_DEC
                         " files from index " DWKI_DEC,
                         dwki_attribute_name(attr->name), attr->raw,
                         lines->end_file - lines->first_file, lines->first_file);
}

/* Codes from `first_vendor_code` up may be ones that are not known. */
static bool is_known_code(const dwk_attr *attr, uint64_t first_vendor_code, uint64_t last_code)
{
    return attr->raw >= first_vendor_code
               ? attr->raw <= last_code
               : dwk_constant_name(dwk_attribute_family(attr->name), attr->raw) != NULL;
}

/* What a constant attribute must be. */
typedef enum constant_rule {
    ANY_VALUE,
    FILE_INDEX,
    FITS_32_BITS,
    POWER_OF_TWO,
    LANGUAGE,
    ENCODING,
    CODE_OR_VENDORS,
    CODE,
} constant_rule;

static constant_rule rule_of(uint32_t name)
{
    switch (name) {
    case DWK_AT_decl_file:
    case DWK_AT_call_file: return FILE_INDEX;
    case DWK_AT_decl_line:
    case DWK_AT_decl_column:
    case DWK_AT_call_line:
    case DWK_AT_call_column: return FITS_32_BITS;
    case DWK_AT_alignment: return POWER_OF_TWO;
    case DWK_AT_language: return LANGUAGE;
    case DWK_AT_encoding: return ENCODING;
    case DWK_AT_calling_convention:
    case DWK_AT_endianity: return CODE_OR_VENDORS;
    case DWK_AT_accessibility:
    case DWK_AT_visibility:
    case DWK_AT_virtuality:
    case DWK_AT_inline:
    case DWK_AT_ordering:
    case DWK_AT_identifier_case:
    case DWK_AT_decimal_sign:
    case DWK_AT_defaulted: return CODE;
    default: return ANY_VALUE;
    }
}

static bool obeys(constant_rule rule, const dwk_attr *attr)
{
    switch (rule) {
    case FITS_32_BITS: return attr->raw <= UINT32_MAX;
    case POWER_OF_TWO: return attr->raw != 0 && (attr->raw & (attr->raw - 1)) == 0;
    case LANGUAGE: return is_known_code(attr, 0x8000, 0xffff);
    case ENCODING: return is_known_code(attr, 0x80, 0xff);
    case CODE_OR_VENDORS: return is_known_code(attr, 0x40, 0xff);
    case CODE: return is_known_code(attr, 0x100, 0);
    default: return true;
    }
}

static void check_constant(dwki_unit_state *s, const dwk_attr *attr)
{
    constant_rule rule = rule_of(attr->name);
    if (rule == FILE_INDEX)
        check_file_index(s, attr);
    else if (!obeys(rule, attr))
        DWKI_UNIT_REPORT(s, ATTRIBUTE_VALUE, attr->offset, "%s cannot be " DWKI_HEX,
                         dwki_attribute_name(attr->name), attr->raw);
}

static bool constant_needs_check(const dwki_spec *spec, const dwk_attr *attr)
{
    constant_rule rule = rule_of(attr->name);
    if (rule == ANY_VALUE || rule == FILE_INDEX)
        return rule == FILE_INDEX;
    if (spec->form == DWK_FORM_implicit_const)
        return !obeys(rule, attr);
    return rule != FITS_32_BITS || spec->layout.kind != DWKI_LAYOUT_FIXED || spec->layout.size > 4;
}

static void check_name(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr,
                       const char *string)
{
    if (string[0] == 0 && (attr->name == DWK_AT_name || attr->name == DWK_AT_linkage_name))
        DWKI_UNIT_REPORT(s, NAME_EMPTY, attr->offset, "%s is empty",
                         dwki_attribute_name(attr->name));
    else if (string[0] == '_' && string[1] == 'S' && attr->name == DWK_AT_name &&
             strncmp(string, "_STN|", 5) == 0)
        dwki_check_template_name(s, entry, string);
}

static void check_string(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    const char *string;
    dwk_error error;
    if (attr->form == DWK_FORM_strp && attr->raw < s->strings_end) {
        string = (const char *)s->strings->bytes.data + attr->raw;
        if (dwki_verify_wants(s->v, DWKI_CHECK_STRING_TAIL) && attr->raw > 0 && string[-1] != 0)
            DWKI_UNIT_REPORT(s, STRING_TAIL, attr->offset, "\"%s\" is the end of a longer string",
                             string);
    } else if (dwk_attr_string(attr, &string, &error) != DWK_OK) {
        dwki_report_attribute(s, DWKI_CHECK_STRING_UNREADABLE, attr, &error);
        return;
    } else if (attr->form == DWK_FORM_string && attr->name != DWK_AT_const_value) {
        dwki_check_text(s->v, s->section, attr->offset, string);
    }
    check_name(s, entry, attr, string);
}

static void check_address(dwki_unit_state *s, const dwk_attr *attr)
{
    uint64_t address;
    dwk_error error;
    if (!s->lacks_skeleton && dwk_attr_address(attr, &address, &error) != DWK_OK)
        dwki_report_attribute(s, DWKI_CHECK_ADDRESS_UNREADABLE, attr, &error);
}

static void check_sequence_offset(dwki_unit_state *s, const dwk_attr *attr)
{
    const dwki_line_facts *lines = &s->lines;
    /* A linker that drops the function leaves all ones. */
    if (!lines->sequences_known || attr->raw == dwki_address_mask(s->info->encoding.offset_size))
        return;
    size_t before = dwki_count_up_to(lines->sequence_offsets, lines->sequence_count,
                                     sizeof(uint64_t), 0, attr->raw);
    if (before == 0 || lines->sequence_offsets[before - 1] != attr->raw)
        DWKI_UNIT_REPORT(s, LINE_SEQUENCE_OFFSET, attr->offset,
                         "no sequence of the unit's line table starts at " DWKI_HEX, attr->raw);
}

static bool is_base(uint32_t name)
{
    return name == DWK_AT_addr_base || name == DWK_AT_GNU_addr_base ||
           name == DWK_AT_str_offsets_base || name == DWK_AT_rnglists_base ||
           name == DWK_AT_loclists_base || name == DWK_AT_GNU_ranges_base;
}

static bool points_to_table(uint32_t name)
{
    return is_base(name) || name == DWK_AT_stmt_list || name == DWK_AT_macro_info ||
           name == DWK_AT_macros || name == DWK_AT_GNU_macros;
}

static void check_section_offset(dwki_unit_state *s, const dwk_attr *attr)
{
    if (attr->name == DWK_AT_LLVM_stmt_sequence)
        check_sequence_offset(s, attr);
    if (!points_to_table(attr->name))
        return;
    const dwk_section *section;
    uint64_t offset;
    dwk_error error;
    dwk_status status = dwk_attr_section_offset(attr, &section, &offset, &error);
    /* A base that nothing uses needs no section, and may be at the end of one. */
    if (status < 0 && !(is_base(attr->name) && status == DWK_E_MISSING))
        dwki_report_attribute(s, DWKI_CHECK_OFFSET_OUTSIDE_SECTION, attr, &error);
    else if (status == DWK_OK && offset >= section->bytes.size + is_base(attr->name))
        DWKI_UNIT_REPORT(
            s, OFFSET_OUTSIDE_SECTION, attr->offset, "%s is " DWKI_HEX ", and %s has %#zx bytes",
            dwki_attribute_name(attr->name), offset, section->name, section->bytes.size);
}

static void note_sibling(dwki_unit_state *s, const dwk_attr *attr, dwki_die_scope *scope)
{
    uint64_t offset = attr->form == DWK_FORM_ref_addr ? attr->raw : s->info->offset + attr->raw;
    scope->sibling = dwki_sibling_mark(offset);
}

/* The commonest reference by far, which one bit shows to be sound. */
static bool is_sound_type_reference(const dwki_unit_state *s, const dwk_attr *attr)
{
    return attr->name == DWK_AT_type && attr->form == DWK_FORM_ref4 &&
           dwki_starts_type(s, attr->raw);
}

static dwk_attr_kind kind_of(const dwk_attr *attr)
{
    switch (attr->form) {
    case DWK_FORM_data1:
    case DWK_FORM_data2:
    case DWK_FORM_sdata:
    case DWK_FORM_udata:
    case DWK_FORM_implicit_const: return DWK_ATTR_CONSTANT;
    case DWK_FORM_ref4: return DWK_ATTR_REFERENCE;
    case DWK_FORM_strp: return DWK_ATTR_STRING;
    case DWK_FORM_flag_present: return DWK_ATTR_FLAG;
    default: return dwk_attr_kind_of(attr);
    }
}

bool dwki_value_needs_check(const dwki_spec *spec, const dwk_attr *attr, dwk_attr_kind kind)
{
    switch (kind) {
    case DWK_ATTR_CONSTANT: return constant_needs_check(spec, attr);
    case DWK_ATTR_ADDRESS: return attr->form != DWK_FORM_addr;
    case DWK_ATTR_SECTION_OFFSET:
        return points_to_table(attr->name) || attr->name == DWK_AT_LLVM_stmt_sequence;
    default: return kind == DWK_ATTR_STRING || kind == DWK_ATTR_REFERENCE;
    }
}

void dwki_check_attributes(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope)
{
    for (size_t i = 0; (i = dwki_attr_set_next(&entry->plan->values, i)) < entry->attr_count; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        switch (kind_of(attr)) {
        case DWK_ATTR_CONSTANT: check_constant(s, attr); break;
        case DWK_ATTR_STRING: check_string(s, entry, attr); break;
        case DWK_ATTR_ADDRESS: check_address(s, attr); break;
        case DWK_ATTR_SECTION_OFFSET: check_section_offset(s, attr); break;
        case DWK_ATTR_REFERENCE:
            if (attr->name == DWK_AT_sibling)
                note_sibling(s, attr, scope);
            else if (!is_sound_type_reference(s, attr))
                dwki_check_reference(s, entry, attr);
            break;
        }
    }
}
