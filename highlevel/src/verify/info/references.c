/* Checks that a reference leads to a DIE, and to one of the right kind. */
#include "verify/info/attributes.h"

/* Compilers chain three at most: an instance, its abstract origin, and a declaration. */
#define MAX_ORIGINS 16

/* What an instance or a definition of this kind may be an instance or a definition of. */
static uint32_t origin_kinds(uint32_t kind)
{
    switch (kind) {
    case DWKI_INLINED: return DWKI_FUNCTION | DWKI_INLINED;
    case DWKI_BLOCK: return DWKI_CODE;
    case DWKI_CALL: return DWKI_FUNCTION | DWKI_DATA;
    case DWKI_ARGUMENT: return DWKI_PARAMETER | DWKI_VARIABLE;
    case DWKI_VARIABLE: return DWKI_DATA;
    default: return kind;
    }
}

static uint32_t target_kinds(const dwki_entry *entry, uint32_t name)
{
    switch (name) {
    case DWK_AT_type:
    case DWK_AT_containing_type:
    case DWK_AT_signature: return DWKI_TYPE;
    case DWK_AT_abstract_origin:
    case DWK_AT_specification: return origin_kinds(entry->kind);
    case DWK_AT_call_origin: return origin_kinds(DWKI_CALL);
    case DWK_AT_call_parameter:
    case DWK_AT_object_pointer: return DWKI_PARAMETER | DWKI_VARIABLE;
    case DWK_AT_discr: return DWKI_DATA;
    case DWK_AT_extension: return DWKI_NAMESPACE;
    case DWK_AT_import: return entry->die->tag == DWK_TAG_imported_unit ? DWKI_UNIT : DWKI_ANY_KIND;
    default: return DWKI_ANY_KIND;
    }
}

static bool is_unit_relative(uint32_t form)
{
    return form == DWK_FORM_ref4 || form == DWK_FORM_ref_udata || form == DWK_FORM_ref2 ||
           form == DWK_FORM_ref1 || form == DWK_FORM_ref8;
}

static bool follow_in_unit(dwki_unit_state *s, const dwk_attr *attr, dwk_die *target)
{
    uint64_t size = s->info->end_offset - s->info->offset;
    if (attr->raw >= size) {
        DWKI_UNIT_REPORT(s, REFERENCE_INVALID, attr->offset,
                         "%s points " DWKI_HEX " bytes into a unit of " DWKI_HEX,
                         dwki_attribute_name(attr->name), attr->raw, size);
        return false;
    }
    uint64_t offset = s->info->offset + attr->raw;
    dwk_status status = dwki_die_starts_at(&s->starts, offset);
    if (status == DWK_NOT_FOUND)
        DWKI_UNIT_REPORT(s, REFERENCE_INVALID, attr->offset,
                         "%s points to " DWKI_HEX ", where no DIE starts",
                         dwki_attribute_name(attr->name), offset);
    return status == DWK_OK && dwk_unit_die_at(s->unit, offset, target, NULL) == DWK_OK;
}

static bool follow_anywhere(dwki_unit_state *s, const dwk_attr *attr, dwk_die *target)
{
    dwk_error error;
    if (dwk_attr_reference(attr, target, &error) != DWK_OK) {
        dwki_report_attribute(s, DWKI_CHECK_REFERENCE_INVALID, attr, &error);
        return false;
    }
    /* A type unit's own check covers its type offset. */
    if (attr->form == DWK_FORM_ref_sig8)
        return true;
    dwk_status status = target->unit == s->unit
                            ? dwki_die_starts_at(&s->starts, target->offset)
                            : dwki_verify_die_at(s->v, target->unit, target->offset, NULL);
    if (status == DWK_NOT_FOUND)
        DWKI_UNIT_REPORT(s, REFERENCE_INVALID, attr->offset,
                         "%s points to " DWKI_HEX ", where no DIE starts",
                         dwki_attribute_name(attr->name), target->offset);
    return status == DWK_OK;
}

static bool origins_return_to(const dwk_die *start, dwk_die origin)
{
    for (int i = 0; i < MAX_ORIGINS; i++) {
        if (origin.offset == start->offset && origin.unit == start->unit)
            return true;
        dwk_attr attr;
        if ((dwk_die_attr(&origin, DWK_AT_abstract_origin, &attr, NULL) != DWK_OK &&
             dwk_die_attr(&origin, DWK_AT_specification, &attr, NULL) != DWK_OK) ||
            dwk_attr_reference(&attr, &origin, NULL) != DWK_OK)
            return false;
    }
    return false;
}

static bool is_generic_origin(const dwk_attr *attr, const dwk_die *target)
{
    return attr->name == DWK_AT_abstract_origin && target->tag == DWK_TAG_constant &&
           dwk_die_has_attr(target, DWK_AT_declaration);
}

void dwki_check_reference(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr)
{
    const dwk_die *die = entry->die;
    dwk_die target;
    if (!(is_unit_relative(attr->form) ? follow_in_unit(s, attr, &target)
                                       : follow_anywhere(s, attr, &target)))
        return;
    if (!(dwki_tag_kind(target.tag) & target_kinds(entry, attr->name)))
        dwki_report(s->v,
                    is_generic_origin(attr, &target) ? DWKI_CHECK_ORIGIN_GENERIC
                                                     : DWKI_CHECK_REFERENCE_TAG,
                    s->section, attr->offset, "%s of %s points to the %s at " DWKI_HEX,
                    dwki_attribute_name(attr->name), dwki_tag_name(die->tag),
                    dwki_tag_name(target.tag), target.offset);

    /* Every cycle has a link that does not lead back within its unit, so only those are tried. */
    bool is_origin = attr->name == DWK_AT_abstract_origin || attr->name == DWK_AT_specification;
    if (is_origin && (target.unit != s->unit || target.offset >= die->offset) &&
        origins_return_to(die, target))
        DWKI_UNIT_REPORT(s, REFERENCE_CYCLE, attr->offset, "%s leads back to the DIE itself",
                         dwki_attribute_name(attr->name));
    if (die->tag == DWK_TAG_imported_unit && target.unit == s->unit && attr->name == DWK_AT_import)
        DWKI_UNIT_REPORT(s, REFERENCE_CYCLE, attr->offset, "the unit imports itself");
}
