/* `.debug_aranges`, alone and against the units. */
#include "verify/tables/tables.h"

#include <dwarf/highlevel/aranges.h>
#include <dwarf/highlevel/lists.h>

#include <string.h>

typedef struct listed_range {
    uint64_t unit; /* by index */
    dwk_arange arange;
    uint8_t address_size;
} listed_range;

typedef struct aranges_check {
    dwki_verifier *v;
    const dwk_section *section;
    uint64_t image_end;
    uint64_t *set_offsets; /* by unit: 1 more than that of its last set, or 0 */
    bool all_read;
    DWKI_ARRAY(listed_range) ranges;
    dwki_range_array own;    /* of the unit at hand */
    dwki_range_array listed; /* the same */
} aranges_check;

static dwk_status read_set(aranges_check *c, dwk_arange_set *set, dwk_error *error)
{
    dwki_verifier *v = c->v;
    DWKI_TRY(dwk_arange_set_read(c->section, set->end_offset, set, error));
    const dwk_unit *unit;
    uint64_t field = set->end_offset - set->length + 2;
    dwk_status found = dwki_tables_unit_at(v, c->section, field, set->unit_offset, &unit);
    if (found == DWK_NOT_FOUND || (found == DWK_OK && dwk_unit_get_info(unit)->type == DWK_UT_type))
        dwki_report(v, DWKI_CHECK_ARANGES_UNIT, c->section, set->offset,
                    "no compilation unit starts at " DWKI_HEX, set->unit_offset);
    listed_range listed = {.address_size = set->encoding.address_size};
    if (found == DWK_OK) {
        listed.unit = dwk_unit_get_info(unit)->index;
        c->set_offsets[listed.unit] = set->offset + 1;
    }
    dwk_status status;
    while ((status = dwk_arange_next(set, &listed.arange, error)) == DWK_OK) {
        v->summary.index_entries++;
        if (found == DWK_OK && listed.arange.size > 0 && listed.arange.segment == 0)
            DWKI_TRY(DWKI_PUSH(v->memory, &c->ranges, error, listed));
    }
    return status == DWK_END ? DWK_OK : status;
}

/* GCC lists just what its unit has. Clang adds data, and code up to the next unit's. */
static bool lists_exactly(const dwk_unit *unit)
{
    dwk_die root;
    dwk_attr attr;
    const char *producer;
    return dwk_unit_get_info(unit)->encoding.version >= 3 &&
           dwk_unit_root(unit, &root, NULL) == DWK_OK &&
           dwk_die_attr(&root, DWK_AT_producer, &attr, NULL) == DWK_OK &&
           dwk_attr_string(&attr, &producer, NULL) == DWK_OK && strncmp(producer, "GNU ", 4) == 0;
}

static void check_listed(aranges_check *c, const listed_range *listed, bool has_own, bool exact)
{
    dwk_range range = dwki_without_mode_bits(
        c->v->context,
        (dwk_range){listed->arange.address, listed->arange.address + listed->arange.size});
    dwk_range start = {range.begin, range.begin + 1};
    /* Dropped code is listed at 0 even where that is also a real address. */
    bool in_code = range.begin != 0 && dwk_context_is_live(c->v->context, range.begin);
    const char *fault = NULL;
    if (dwki_tables_is_wild(range.begin, listed->address_size, c->image_end) ||
        (in_code && (range.end < range.begin || range.end > c->image_end)))
        fault = "lies outside the program";
    else if (has_own && in_code && !dwki_tables_holds(&c->own, exact ? range : start) &&
             (exact || dwki_verify_in_code(c->v->context, range)))
        fault = "is not among its unit's";
    if (fault)
        dwki_report(c->v, DWKI_CHECK_ARANGES_EXTRA, c->section, listed->arange.offset,
                    "the range " DWKI_RANGE " %s", range.begin, range.end, fault);
    if (range.begin < range.end)
        dwki_ranges_add(c->v, &c->listed, range, 0);
}

/* The unit's ranges are taken one by one, since merging could join dropped code to live. */
static void check_unlisted(aranges_check *c, const dwk_unit *unit)
{
    dwk_die root;
    dwk_list_iter iter;
    dwk_range range;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK || dwk_die_ranges(&root, &iter, NULL) != DWK_OK)
        return;
    uint64_t set_offset = c->set_offsets[dwk_unit_get_info(unit)->index];
    while (dwk_range_next(&iter, &range, NULL) == DWK_OK) {
        /* Xtensa's ld empties the entry of dropped code, which in firmware is at a live address. */
        if (range.begin == 0 && dwki_is_contested(c->v->context, 0))
            continue;
        if (!dwk_context_is_live(c->v->context, range.begin) ||
            dwki_tables_holds(&c->listed, range))
            continue;
        if (set_offset == 0) {
            dwki_report(c->v, DWKI_CHECK_ARANGES_PARTIAL, dwk_unit_get_info(unit)->section,
                        dwk_unit_get_info(unit)->offset, "the unit has no address ranges");
            return;
        }
        /* A unit may span the padding between the functions that its set lists. */
        if (dwki_tables_holds(&c->listed, (dwk_range){range.begin, range.begin + 1}) &&
            dwki_tables_holds(&c->listed, (dwk_range){range.end - 1, range.end}))
            continue;
        dwki_report(c->v, DWKI_CHECK_ARANGES_MISSING, c->section, set_offset - 1,
                    "the unit's code in " DWKI_RANGE " is not all listed", range.begin, range.end);
    }
}

static int compare_units(const void *left, const void *right)
{
    return dwki_compare_u64(((const listed_range *)left)->unit,
                            ((const listed_range *)right)->unit);
}

static void check_units(aranges_check *c, size_t unit_count)
{
    dwki_verifier *v = c->v;
    if (!dwki_tables_ok(v, dwki_sort(v->memory, c->ranges.items, c->ranges.count,
                                     sizeof(listed_range), compare_units, NULL)))
        return;
    size_t next = 0;
    for (size_t i = 0; i < unit_count && !v->stopped; i++) {
        const dwk_unit *unit = v->unit = dwki_tables_unit(v, i);
        if (!unit || dwk_unit_get_info(unit)->is_split)
            continue;
        bool has_own = dwki_tables_unit_ranges(v, unit, &c->own);
        bool exact = has_own && lists_exactly(unit);
        c->listed.count = 0;
        for (; next < c->ranges.count && c->ranges.items[next].unit <= i; next++)
            check_listed(c, &c->ranges.items[next], has_own, exact);
        dwki_ranges_sort(v, c->listed.items, c->listed.count);
        c->listed.count = dwki_ranges_merge(c->listed.items, c->listed.count);
        if (has_own && c->all_read)
            check_unlisted(c, unit);
    }
}

void dwki_verify_aranges(dwki_verifier *v)
{
    aranges_check c = {.v = v, .section = dwki_verify_section(v, DWK_SECTION_ARANGES, 0)};
    if (!c.section || c.section->bytes.size == 0)
        return;
    size_t unit_count = dwki_tables_unit_count(v);
    c.set_offsets = dwki_tables_allocate(v, unit_count, sizeof *c.set_offsets);
    c.image_end = dwki_tables_image_end(v);
    c.all_read = true;
    dwk_arange_set set = {0};
    while (set.end_offset < c.section->bytes.size && !v->stopped) {
        dwk_error error;
        if (read_set(&c, &set, &error) == DWK_OK)
            continue;
        dwki_report_error(v, DWKI_CHECK_ARANGES_MALFORMED, c.section, set.offset, &error);
        c.all_read = false;
        if (set.length == 0)
            break;
    }
    check_units(&c, unit_count);
    dwki_release(v->memory, c.ranges.items);
    dwki_release(v->memory, c.own.items);
    dwki_release(v->memory, c.listed.items);
}
