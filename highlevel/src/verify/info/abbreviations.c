/* Checks of the tables of abbreviations (DWARF 5, 7.5.3). */
#include "verify/info/constant_names.h"
#include "verify/verifier.h"

#include <dwarf/highlevel/abbrev.h>

/* A table's start, or an abbreviation's code with its offset. */
typedef struct place {
    const dwk_section *section;
    uint64_t key;
    uint64_t offset;
} place;

typedef struct abbrev_checker {
    dwki_verifier *v;
    DWKI_ARRAY(place) tables;
    DWKI_ARRAY(place) codes;
    bool is_lost;          /* the last table was broken, so what follows may be no table */
    bool is_used;          /* a unit uses the current table */
    uint64_t serial;       /* of the current abbreviation, from 1 */
    uint64_t *last_named;  /* for each attribute, the serial of the last one that has it */
    bool known_forms[128]; /* those that have been found to have a name */
    bool known_attributes[256];
} abbrev_checker;

/* `known` spares the search for the few values that recur. */
static bool has_name(dwk_family family, uint32_t value, bool *known, size_t known_count)
{
    if (value >= known_count)
        return dwk_constant_name(family, value);
    if (!known[value])
        known[value] = dwk_constant_name(family, value);
    return known[value];
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    return dwki_compare_u64(a->key, b->key);
}

/* Marks the table as broken. No reader fails on one that no unit uses. */
static dwki_check error_if_used(abbrev_checker *c, dwki_check check)
{
    c->is_lost = true;
    return c->is_used ? check : DWKI_CHECK_STRAY_BYTES;
}

static void check_spec(abbrev_checker *c, const dwk_section *section, const dwk_abbrev_spec *spec)
{
    dwki_verifier *v = c->v;
    if (!has_name(DWK_FAMILY_FORM, spec->form, c->known_forms, DWKI_COUNT(c->known_forms)))
        dwki_report(v, DWKI_CHECK_ABBREV_UNKNOWN_FORM, section, spec->offset,
                    "%s has the unknown form %#x", dwki_attribute_name(spec->name), spec->form);
    if (spec->name == 0)
        dwki_report(v, error_if_used(c, DWKI_CHECK_ABBREV_UNREADABLE), section, spec->offset,
                    "an attribute has a form and the name 0");
    else if ((spec->name < DWK_AT_lo_user || spec->name > DWK_AT_hi_user) &&
             !has_name(DWK_FAMILY_AT, spec->name, c->known_attributes,
                       DWKI_COUNT(c->known_attributes)))
        dwki_report(v, DWKI_CHECK_ABBREV_UNKNOWN_CODE, section, spec->offset,
                    "the attribute %#x is unknown", spec->name);
    if (spec->name > DWK_AT_hi_user)
        return;
    if (c->last_named[spec->name] == c->serial)
        dwki_report(v, DWKI_CHECK_ABBREV_DUPLICATE_ATTRIBUTE, section, spec->offset,
                    "%s (%#x) is named twice", dwki_attribute_name(spec->name), spec->name);
    c->last_named[spec->name] = c->serial;
}

static void check_abbreviation(abbrev_checker *c, const dwk_section *section, dwk_abbrev *abbrev)
{
    dwki_verifier *v = c->v;
    if (abbrev->tag == 0)
        dwki_report(v, error_if_used(c, DWKI_CHECK_ABBREV_UNREADABLE), section, abbrev->offset,
                    "the tag is 0");
    else if ((abbrev->tag < DWK_TAG_lo_user || abbrev->tag > DWK_TAG_hi_user) &&
             !dwk_constant_name(DWK_FAMILY_TAG, abbrev->tag))
        dwki_report(v, DWKI_CHECK_ABBREV_UNKNOWN_CODE, section, abbrev->offset,
                    "the tag %#x is unknown", abbrev->tag);
    if (abbrev->children > 1)
        dwki_report(v, error_if_used(c, DWKI_CHECK_ABBREV_UNREADABLE), section, abbrev->offset,
                    "the children flag is %u, not 0 or 1", abbrev->children);
    c->serial++;
    for (dwk_abbrev_spec spec; dwk_abbrev_spec_next(abbrev, &spec);)
        check_spec(c, section, &spec);
}

/* Sets `*end` to the table's terminator, or else to where it stops being readable. */
static dwk_status check_table(abbrev_checker *c, const dwk_section *section, uint64_t offset,
                              uint64_t *end)
{
    dwki_verifier *v = c->v;
    dwk_abbrev abbrev;
    dwk_error error;
    dwk_status status;
    c->codes.count = 0;
    c->is_lost = false;
    for (*end = offset; (status = dwk_abbrev_read(section, *end, &abbrev, &error)) == DWK_OK;
         *end = abbrev.end_offset) {
        check_abbreviation(c, section, &abbrev);
        DWKI_TRY(DWKI_PUSH(v->memory, &c->codes, NULL, (place){section, abbrev.code, *end}));
    }
    if (status < 0)
        dwki_report_error(v, error_if_used(c, DWKI_CHECK_ABBREV_UNREADABLE), section, *end, &error);
    else if (*end >= section->bytes.size)
        dwki_report(v, DWKI_CHECK_ABBREV_UNTERMINATED, section, offset, "the table has no end");

    place *codes = c->codes.items;
    DWKI_TRY(dwki_sort(v->memory, codes, c->codes.count, sizeof *codes, compare_places, NULL));
    for (size_t i = 1; i < c->codes.count; i++) {
        if (codes[i].key == codes[i - 1].key)
            dwki_report(v, error_if_used(c, DWKI_CHECK_ABBREV_DUPLICATE_CODE), section,
                        codes[i].offset,
                        "the code " DWKI_DEC " is already that of the abbreviation at " DWKI_HEX,
                        codes[i].key, codes[i - 1].offset);
    }
    return DWK_OK;
}

/* A unit whose table is absent or out of bounds fails when its root is read. */
static dwk_status find_tables(abbrev_checker *c)
{
    const dwk_unit *unit;
    dwk_status status;
    for (size_t i = 0; (status = dwk_unit_by_index(c->v->context, i, &unit, NULL)) != DWK_END;
         i++) {
        dwki_contribution part;
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (status != DWK_OK ||
            dwki_unit_contribution(unit, DWK_SECTION_ABBREV, &part, NULL) != DWK_OK)
            continue;
        uint64_t offset = part.offset + dwk_unit_get_info(unit)->abbrev_offset;
        if (offset < part.section->bytes.size)
            DWKI_TRY(DWKI_PUSH(c->v->memory, &c->tables, NULL, (place){part.section, offset, 0}));
    }
    return dwki_sort(c->v->memory, c->tables.items, c->tables.count, sizeof(place), compare_places,
                     NULL);
}

/* Checks the tables that start from `*next` up to `end`, and moves `*next` past them. */
static dwk_status check_unused(abbrev_checker *c, const dwk_section *section, uint64_t *next,
                               uint64_t end)
{
    c->is_used = false;
    for (; *next < end && !c->is_lost && !c->v->stopped; ++*next) {
        if (section->bytes.data[*next] != 0)
            DWKI_TRY(check_table(c, section, *next, next));
    }
    return DWK_OK;
}

static dwk_status check_section(abbrev_checker *c, const dwk_section *section)
{
    if (!c->last_named)
        c->last_named =
            dwki_arena_allocate(&c->v->arena, DWK_AT_hi_user + 1, sizeof(uint64_t), NULL);
    if (!c->last_named)
        return DWK_E_NO_MEMORY;
    c->is_lost = false;
    uint64_t used_end = 0, next = 0;
    for (size_t i = 0; i < c->tables.count && !c->v->stopped; i++) {
        const place *table = &c->tables.items[i];
        /* A table that starts inside the one before it has been checked with that one. */
        if (table->section != section || table->key < used_end)
            continue;
        DWKI_TRY(check_unused(c, section, &next, table->key));
        c->is_used = true;
        DWKI_TRY(check_table(c, section, table->key, &used_end));
        used_end++;
        next = next > used_end ? next : used_end;
    }
    return check_unused(c, section, &next, section->bytes.size);
}

/* Units use only the first section of each name. */
static dwk_status check_tables(abbrev_checker *c)
{
    static const dwk_section_id ids[] = {DWK_SECTION_ABBREV, DWK_SECTION_ABBREV_DWO};
    DWKI_TRY(find_tables(c));
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section = dwki_verify_section(c->v, ids[i], 0);
        if (section)
            DWKI_TRY(check_section(c, section));
    }
    return DWK_OK;
}

void dwki_verify_abbreviations(dwki_verifier *v)
{
    abbrev_checker c = {.v = v};
    if (check_tables(&c) != DWK_OK)
        dwki_verify_out_of_memory(v);
    dwki_release(v->memory, c.tables.items);
    dwki_release(v->memory, c.codes.items);
}
