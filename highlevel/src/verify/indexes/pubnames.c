/* The tables of public names and types, against the DIEs. */
#include "query/names/names.h"
#include "verify/tables/tables.h"

#include <dwarf/highlevel/pubnames.h>

#include <string.h>

/* A public name is the DIE's, with scopes before it and perhaps template arguments after. */
static bool names_die(const char *text, const dwk_die *die)
{
    const char *name;
    if (dwk_die_name(die, &name, NULL) != DWK_OK || dwki_name_fits(die, text))
        return true;
    size_t size = strlen(name);
    size_t text_size = strlen(text);
    if (text_size > size && strcmp(text + text_size - size, name) == 0)
        return strchr(":. ", text[text_size - size - 1]) != NULL;
    dwki_name_part scopes;
    dwki_name_part last;
    return dwki_name_split((dwki_name_part){text, text_size}, &scopes, &last) &&
           dwki_name_fits(die, last.text);
}

static bool has_type_unit_at(const dwk_context *context, size_t index)
{
    const dwk_unit *unit;
    if (dwk_unit_by_index(context, index, &unit, NULL) != DWK_OK)
        return false;
    uint8_t type = dwk_unit_get_info(unit)->type;
    return type == DWK_UT_type || type == DWK_UT_split_type;
}

/* GCC writes an object's type units before its compilation unit, or in `.debug_types`, whose
 * units come last. */
static bool has_type_units(const dwk_unit_info *unit)
{
    size_t count;
    return dwk_unit_count(unit->context, &count, NULL) == DWK_OK &&
           (has_type_unit_at(unit->context, 0) || has_type_unit_at(unit->context, count - 1) ||
            (unit->index > 0 && has_type_unit_at(unit->context, unit->index - 1)) ||
            has_type_unit_at(unit->context, unit->index + 1));
}

static void check_entry(dwki_verifier *v, const dwk_pubname_set *set, const dwk_pubname *entry,
                        const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwk_die die;
    dwk_status status = entry->die_offset < info->end_offset - info->offset
                            ? dwki_verify_die_at(v, unit, info->offset + entry->die_offset, &die)
                            : DWK_NOT_FOUND;
    /* The root stands in for a type that is in a type unit. */
    if (status < 0 ||
        (status == DWK_OK && (die.offset == info->root_offset || names_die(entry->name, &die))))
        return;
    bool may_be_enumerator = set->is_gnu ? entry->kind == DWK_GDB_KIND_VARIABLE
                                         : set->section->id == DWK_SECTION_PUBNAMES;
    if (may_be_enumerator && has_type_units(info))
        dwki_report(v, DWKI_CHECK_PUBNAMES_TYPE_UNIT, set->section, entry->offset,
                    "\"%s\" is not at " DWKI_HEX " of its compilation unit", entry->name,
                    entry->die_offset);
    else if (status == DWK_NOT_FOUND)
        dwki_report(v, DWKI_CHECK_PUBNAMES_DIE, set->section, entry->offset,
                    "\"%s\" leads to " DWKI_HEX " of its unit, where no DIE starts", entry->name,
                    entry->die_offset);
    else
        dwki_report(v, DWKI_CHECK_PUBNAMES_NAME, set->section, entry->offset,
                    "\"%s\" leads to the DIE at " DWKI_HEX ", which has another name", entry->name,
                    die.offset);
}

/* The unit that holds the set's DIEs, or NULL. */
static const dwk_unit *check_unit(dwki_verifier *v, const dwk_pubname_set *set)
{
    const dwk_unit *unit;
    uint64_t field = set->end_offset - set->length + 2;
    dwk_status status = dwki_tables_unit_at(v, set->section, field, set->unit_offset, &unit);
    if (status == DWK_NOT_FOUND)
        dwki_report(v, DWKI_CHECK_PUBNAMES_UNIT, set->section, set->offset,
                    "no unit starts at " DWKI_HEX, set->unit_offset);
    const dwk_unit *full;
    if (status != DWK_OK || !dwki_tables_ok(v, dwk_unit_split(unit, &full, NULL)))
        return NULL;
    v->unit = unit;
    /* Of a skeleton and its split unit, Clang gives the size of one and GCC of the other. */
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_unit_info *full_info = dwk_unit_get_info(full);
    if (set->unit_size != info->end_offset - info->offset &&
        set->unit_size != full_info->end_offset - full_info->offset)
        dwki_report(v, DWKI_CHECK_PUBNAMES_UNIT_SIZE, set->section, set->offset,
                    "the unit has " DWKI_HEX " bytes, not " DWKI_HEX,
                    info->end_offset - info->offset, set->unit_size);
    return full;
}

static dwk_status check_set(dwki_verifier *v, const dwk_section *section, dwk_pubname_set *set,
                            dwk_error *error)
{
    v->unit = NULL;
    DWKI_TRY(dwk_pubname_set_read(section, set->end_offset, set, error));
    const dwk_unit *unit = check_unit(v, set);
    dwk_pubname entry;
    dwk_status status;
    while ((status = dwk_pubname_next(set, &entry, error)) == DWK_OK && !v->stopped) {
        v->summary.index_entries++;
        if (unit)
            check_entry(v, set, &entry, unit);
    }
    if (status != DWK_END)
        return status;
    uint64_t at = entry.offset;
    while (at < set->end_offset && section->bytes.data[at] == 0)
        at++;
    if (at == set->end_offset)
        return DWK_OK;
    if (unit && !has_type_units(dwk_unit_get_info(unit)))
        return dwki_section_fail(section, DWK_E_MALFORMED, "entries follow the end of the set",
                                 entry.offset, set->end_offset - at, error);
    if (unit)
        dwki_report(v, DWKI_CHECK_PUBNAMES_TYPE_UNIT, section, entry.offset,
                    "an entry has offset 0, which hides those after it");
    return DWK_OK;
}

void dwki_verify_pubnames(dwki_verifier *v)
{
    static const dwk_section_id ids[] = {DWK_SECTION_PUBNAMES, DWK_SECTION_PUBTYPES,
                                         DWK_SECTION_GNU_PUBNAMES, DWK_SECTION_GNU_PUBTYPES};
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section = dwki_verify_section(v, ids[i], 0);
        dwk_pubname_set set = {0};
        while (section && set.end_offset < section->bytes.size && !v->stopped) {
            dwk_error error;
            if (check_set(v, section, &set, &error) == DWK_OK)
                continue;
            dwki_report_error(v, DWKI_CHECK_PUBNAMES_MALFORMED, section, set.offset, &error);
            if (set.length == 0)
                break;
        }
    }
}
