/* Checks of each attribute's value. */
#include "verify/info/attributes.h"
#include "verify/info/supplement.h"
#include "verify/info/types.h"
#include "verify/tables/strings.h"

#include <string.h>

/* These keep the work for each DIE bounded. */
enum {
    MAX_DESCENDANTS = 64,
    MAX_COMPARED = 64,
    MAX_COMPARED_TEXT = 1024,
};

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
        (dwki_is_supplement_form(attr->form) &&
         dwk_context_supplement(s->info->context, &supplement, NULL) < 0))
        return;
    dwki_report(s->v, check, s->section, attr->offset, "%s with the value " DWKI_HEX ": %s%s%s",
                dwki_attribute_name(attr->name), attr->raw, error->what, error->detail ? ": " : "",
                error->detail ? error->detail : "");
}

void dwki_check_file_index(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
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

bool dwki_is_known_code(const dwk_attr *attr)
{
    switch (attr->name) {
    case DWK_AT_language: return is_known_code(attr, 0x8000, 0xffff);
    case DWK_AT_encoding: return is_known_code(attr, 0x80, 0xff);
    case DWK_AT_calling_convention:
    case DWK_AT_endianity: return is_known_code(attr, 0x40, 0xff);
    default: return is_known_code(attr, 0x100, 0);
    }
}

static void report_value(dwki_unit_state *s, const dwk_attr *attr)
{
    DWKI_UNIT_REPORT(s, ATTRIBUTE_VALUE, attr->offset, "%s cannot be " DWKI_HEX,
                     dwki_attribute_name(attr->name), attr->raw);
}

void dwki_check_code(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    if (!dwki_is_known_code(attr))
        report_value(s, attr);
}

void dwki_check_line_or_column(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    if (attr->raw > UINT32_MAX)
        report_value(s, attr);
}

void dwki_check_alignment(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    if (__builtin_popcountll(attr->raw) != 1)
        report_value(s, attr);
}

/* As a constant, DW_AT_object_pointer counts the function's parameters from 0. */
void dwki_check_object_index(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    dwk_die_iter iter = dwk_die_begin_at(entry->die, 0);
    uint64_t count = 0;
    dwk_die child;
    dwk_status status = DWK_OK;
    for (int i = 0; i < MAX_DESCENDANTS && count <= attr->raw && status == DWK_OK; i++) {
        status = dwk_die_next(&iter, &child, NULL);
        count += status == DWK_OK && child.depth == 1 && child.tag == DWK_TAG_formal_parameter;
    }
    if (status == DWK_END)
        DWKI_UNIT_REPORT(s, ATTRIBUTE_VALUE, attr->offset,
                         "DW_AT_object_pointer is " DWKI_DEC ", and there are " DWKI_DEC
                         " parameters",
                         attr->raw, count);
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

void dwki_check_string_tail(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    if (attr->form != DWK_FORM_strp || attr->raw == 0 || attr->raw >= s->strings_end)
        return;
    const char *string = (const char *)s->strings->bytes.data + attr->raw;
    if (string[-1] != 0)
        DWKI_UNIT_REPORT(s, STRING_TAIL, attr->offset, "\"%s\" is the end of a longer string",
                         string);
}

void dwki_check_string(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    const char *string;
    dwk_error error;
    if (attr->form == DWK_FORM_strp && attr->raw < s->strings_end) {
        string = (const char *)s->strings->bytes.data + attr->raw;
    } else if (dwk_attr_string(attr, &string, &error) != DWK_OK) {
        dwki_report_attribute(s, DWKI_CHECK_STRING_UNREADABLE, attr, &error);
        return;
    } else if (attr->form == DWK_FORM_string && attr->name != DWK_AT_const_value) {
        dwki_check_text(s->v, s->section, attr->offset, string);
    }
    check_name(s, entry, attr, string);
}

void dwki_check_address(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    uint64_t address;
    dwk_error error;
    if (!s->lacks_skeleton && dwk_attr_address(attr, &address, &error) != DWK_OK)
        dwki_report_attribute(s, DWKI_CHECK_ADDRESS_UNREADABLE, attr, &error);
}

void dwki_check_sequence_offset(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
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

static void check_section_offset(dwki_unit_state *s, const dwk_attr *attr, bool is_base)
{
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

void dwki_check_table_offset(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    check_section_offset(s, attr, false);
}

void dwki_check_table_base(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    (void)entry;
    check_section_offset(s, attr, true);
}

void dwki_note_sibling(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    uint64_t offset = attr->form == DWK_FORM_ref_addr ? attr->raw : s->info->offset + attr->raw;
    dwki_scope_of(s, entry)->sibling = dwki_sibling_mark(offset);
}

/* The commonest reference by far, for which one bit is mostly enough. */
void dwki_check_type_reference(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    if (attr->form != DWK_FORM_ref4 || !dwki_starts_type(s, attr->raw))
        dwki_check_reference(s, entry, attr);
}

/* The first of the DIE's attributes with the name of the one at `position`. */
static const dwk_attr *first_namesake(const dwki_entry *entry, size_t position)
{
    const dwk_attr *attr = entry->attrs;
    while (attr->name != entry->attrs[position].name)
        attr++;
    return attr;
}

bool dwki_repeats_attribute(const dwki_entry *entry)
{
    for (size_t i = 1; i < entry->attr_count && i < MAX_COMPARED; i++) {
        if (first_namesake(entry, i) != &entry->attrs[i])
            return true;
    }
    return false;
}

static bool have_same_value(const dwk_attr *a, const dwk_attr *b)
{
    const char *a_text, *b_text;
    dwk_bytes a_bytes, b_bytes;
    if (dwk_attr_string(a, &a_text, NULL) == DWK_OK && dwk_attr_string(b, &b_text, NULL) == DWK_OK)
        return a_text == b_text || strncmp(a_text, b_text, MAX_COMPARED_TEXT) == 0;
    if (dwk_attr_block(a, &a_bytes, NULL) == DWK_OK && dwk_attr_block(b, &b_bytes, NULL) == DWK_OK)
        return a_bytes.size == b_bytes.size &&
               memcmp(a_bytes.data, b_bytes.data, a_bytes.size) == 0;
    return dwk_attr_kind_of(a) == dwk_attr_kind_of(b) && a->raw == b->raw;
}

void dwki_check_repeats(dwki_unit_state *s, const dwki_entry *entry)
{
    for (size_t i = 1; i < entry->attr_count && i < MAX_COMPARED; i++) {
        const dwk_attr *attr = &entry->attrs[i], *first = first_namesake(entry, i);
        if (first != attr && !have_same_value(first, attr)) {
            DWKI_UNIT_REPORT(s, ATTRIBUTE_CONFLICT, attr->offset, "%s has two different values",
                             dwki_attribute_name(attr->name));
            return;
        }
    }
}
