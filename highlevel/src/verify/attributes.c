/* Checks of each attribute's value. The common forms are told apart here, with no call. */
#include "verify/unit_state.h"

#include <string.h>

static const uint8_t keys[] = {
    [DWK_AT_type] = DWKI_KEY_TYPE,
    [DWK_AT_low_pc] = DWKI_KEY_LOW_PC,
    [DWK_AT_high_pc] = DWKI_KEY_HIGH_PC,
    [DWK_AT_ranges] = DWKI_KEY_RANGES,
    [DWK_AT_byte_size] = DWKI_KEY_BYTE_SIZE,
    [DWK_AT_bit_size] = DWKI_KEY_BIT_SIZE,
    [DWK_AT_data_member_location] = DWKI_KEY_MEMBER_LOCATION,
    [DWK_AT_data_bit_offset] = DWKI_KEY_DATA_BIT_OFFSET,
    [DWK_AT_frame_base] = DWKI_KEY_FRAME_BASE,
    [DWK_AT_call_return_pc] = DWKI_KEY_CALL_PC,
    [DWK_AT_call_pc] = DWKI_KEY_CALL_PC,
};

static bool is_in_supplement(uint32_t form)
{
    return form == DWK_FORM_strp_sup || form == DWK_FORM_GNU_strp_alt ||
           form == DWK_FORM_ref_sup4 || form == DWK_FORM_ref_sup8 || form == DWK_FORM_GNU_ref_alt;
}

/* Whether the failure is that of a section that does not load. */
static bool is_load_failure(const dwki_unit_state *s, const dwk_error *error)
{
    const dwk_section *section;
    dwk_section_id id = error->section ? dwk_section_id_of(error->section) : DWK_SECTION_NONE;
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
    if (!lines->files_known || attr->raw == 0 ||
        (attr->raw >= lines->first_file && attr->raw < lines->end_file))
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

static void check_constant(dwki_unit_state *s, const dwk_attr *attr)
{
    bool valid;
    switch (attr->name) {
    case DWK_AT_decl_file:
    case DWK_AT_call_file: check_file_index(s, attr); return;
    case DWK_AT_decl_line:
    case DWK_AT_decl_column:
    case DWK_AT_call_line:
    case DWK_AT_call_column: valid = attr->raw <= UINT32_MAX; break;
    case DWK_AT_alignment: valid = attr->raw != 0 && (attr->raw & (attr->raw - 1)) == 0; break;
    case DWK_AT_language: valid = is_known_code(attr, 0x8000, 0xffff); break;
    case DWK_AT_encoding: valid = is_known_code(attr, 0x80, 0xff); break;
    case DWK_AT_calling_convention:
    case DWK_AT_endianity: valid = is_known_code(attr, 0x40, 0xff); break;
    case DWK_AT_accessibility:
    case DWK_AT_visibility:
    case DWK_AT_virtuality:
    case DWK_AT_inline:
    case DWK_AT_ordering:
    case DWK_AT_identifier_case:
    case DWK_AT_decimal_sign:
    case DWK_AT_defaulted: valid = is_known_code(attr, 0x100, 0); break;
    default: return;
    }
    if (!valid)
        DWKI_UNIT_REPORT(s, ATTRIBUTE_VALUE, attr->offset, "%s cannot be " DWKI_HEX,
                         dwki_attribute_name(attr->name), attr->raw);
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

static void check_section_offset(dwki_unit_state *s, const dwk_attr *attr)
{
    bool is_base = false;
    switch (attr->name) {
    case DWK_AT_LLVM_stmt_sequence: check_sequence_offset(s, attr); return;
    case DWK_AT_addr_base:
    case DWK_AT_GNU_addr_base:
    case DWK_AT_str_offsets_base:
    case DWK_AT_rnglists_base:
    case DWK_AT_loclists_base:
    case DWK_AT_GNU_ranges_base: is_base = true; break;
    case DWK_AT_stmt_list:
    case DWK_AT_macro_info:
    case DWK_AT_macros:
    case DWK_AT_GNU_macros: break;
    default: return;
    }
    const dwk_section *section;
    uint64_t offset;
    dwk_error error;
    dwk_status status = dwk_attr_section_offset(attr, &section, &offset, &error);
    /* A base that nothing uses needs no section, and may be at the end of one. */
    if (status < 0 && !(is_base && status == DWK_E_MISSING))
        dwki_report_attribute(s, DWKI_CHECK_OFFSET_OUTSIDE_SECTION, attr, &error);
    else if (status == DWK_OK && offset >= section->bytes.size + is_base)
        DWKI_UNIT_REPORT(
            s, OFFSET_OUTSIDE_SECTION, attr->offset, "%s is " DWKI_HEX ", and %s has %#zx bytes",
            dwki_attribute_name(attr->name), offset, section->name, section->bytes.size);
}

static void note_sibling(dwki_unit_state *s, const dwk_attr *attr, dwki_scope *scope)
{
    uint64_t offset = attr->form == DWK_FORM_ref_addr ? attr->raw : s->info->offset + attr->raw;
    /* 0 would stand for no attribute, and 1 is as wrong as it. */
    scope->sibling = offset != 0 ? offset : 1;
}

/* The commonest reference by far, which one bit shows to be sound. */
static bool is_sound_type_reference(const dwki_unit_state *s, const dwk_attr *attr)
{
    return attr->name == DWK_AT_type && attr->form == DWK_FORM_ref4 &&
           attr->raw < s->info->length &&
           (s->starts.type_bits[attr->raw / 64] >> (attr->raw % 64) & 1);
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

bool dwki_check_attributes(dwki_unit_state *s, dwki_entry *entry, dwki_scope *scope)
{
    bool has_locations = false;
    for (size_t i = 0; i < entry->attr_count; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        if (attr->name < DWKI_COUNT(keys))
            entry->keys[keys[attr->name]] = (uint16_t)(i + 1);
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
        case DWK_ATTR_RANGE_LIST: has_locations |= attr->name != DWK_AT_ranges; break;
        case DWK_ATTR_EXPRESSION:
        case DWK_ATTR_LOCATION_LIST: has_locations = true; break;
        }
    }
    return has_locations;
}
