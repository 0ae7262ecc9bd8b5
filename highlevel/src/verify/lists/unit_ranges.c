/* Checks that no two units claim the same code. */
#include "verify/lists/range_sets.h"
#include "verify/run.h"

#include <dwarf/highlevel/lists.h>

/* Takes the entries of the root's list from the budget, and says whether it held enough. */
static bool afford_list(const dwk_die *root, uint64_t *budget)
{
    dwk_attr attr;
    dwk_list_iter iter;
    if (dwk_die_attr(root, DWK_AT_ranges, &attr, NULL) != DWK_OK ||
        dwk_attr_list(&attr, &iter, NULL) != DWK_OK)
        return true;
    for (dwk_list_entry entry; *budget > 0; --*budget) {
        if (dwk_list_next(&iter, &entry, NULL) != DWK_OK)
            return true;
    }
    return false;
}

/* Adds a unit's ranges, owned by its index, but for those that may be of dropped code. */
static void add_unit(dwki_verifier *v, const dwk_unit *unit, dwki_range_array *ranges,
                     uint64_t *budget)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwk_die root;
    dwk_list_iter iter;
    if (info->is_split || dwk_unit_root(unit, &root, NULL) != DWK_OK ||
        !afford_list(&root, budget) || dwk_die_ranges(&root, &iter, NULL) != DWK_OK)
        return;
    size_t kept = ranges->count, first = kept;
    uint64_t dropped_end = 0;
    for (dwk_range range; dwk_range_next(&iter, &range, NULL) == DWK_OK;) {
        if (dwki_is_dropped(v->context, range.begin, info->encoding.address_size))
            dwki_note_dropped(range, info->encoding.address_size, &dropped_end);
        else
            dwki_ranges_add(v, ranges, range, info->index);
    }
    for (size_t i = first; i < ranges->count; i++) {
        if (ranges->items[i].range.begin >= dropped_end)
            ranges->items[kept++] = ranges->items[i];
    }
    ranges->count = kept;
}

static void report_overlap(dwki_verifier *v, const dwki_owned_range *earlier,
                           const dwki_owned_range *later)
{
    const dwk_unit *other;
    if (dwk_unit_by_index(v->context, (size_t)earlier->owner, &other, NULL) != DWK_OK ||
        dwk_unit_by_index(v->context, (size_t)later->owner, &v->unit, NULL) != DWK_OK)
        return;
    /* A folded function lies wholly in the range of the unit whose copy was kept. */
    bool folded = later->range.end <= earlier->range.end ||
                  later->range.begin == earlier->range.begin ||
                  dwki_is_overlaid(v->context, later->range.begin);
    const dwk_unit_info *info = dwk_unit_get_info(v->unit);
    v->die_offset = info->root_offset;
    dwki_report(v, folded ? DWKI_CHECK_CODE_FOLDED : DWKI_CHECK_UNIT_OVERLAP, info->section,
                info->offset, DWKI_RANGE " overlaps " DWKI_RANGE " of the unit at " DWKI_HEX,
                later->range.begin, later->range.end, earlier->range.begin, earlier->range.end,
                dwk_unit_get_info(other)->offset);
}

/* Units that do not share lists have no more entries than this. */
static uint64_t range_budget(dwki_verifier *v, size_t unit_count)
{
    static const dwk_section_id ids[] = {DWK_SECTION_RANGES, DWK_SECTION_RNGLISTS};
    uint64_t budget = unit_count;
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section = dwki_verify_section(v, ids[i], 0);
        budget += section ? section->bytes.size : 0;
    }
    return budget;
}

void dwki_verify_unit_ranges(dwki_verifier *v)
{
    size_t unit_count = dwki_verifier_file(v)->unit_count;
    if (unit_count < 2)
        return;
    dwki_range_array all = {0};
    uint64_t budget = range_budget(v, unit_count);
    for (size_t i = 0; i < unit_count && !v->stopped; i++) {
        const dwk_unit *unit;
        if (dwk_unit_by_index(v->context, i, &unit, NULL) == DWK_OK)
            add_unit(v, unit, &all, &budget);
    }
    dwki_owned_range *ranges = all.items;
    dwki_ranges_sort(v, ranges, all.count);
    for (size_t i = 1, furthest = 0; i < all.count; i++) {
        if (ranges[i].range.begin < ranges[furthest].range.end &&
            ranges[i].owner != ranges[furthest].owner)
            report_overlap(v, &ranges[furthest], &ranges[i]);
        if (ranges[i].range.end > ranges[furthest].range.end)
            furthest = i;
    }
    dwki_release(v->memory, ranges);
}
