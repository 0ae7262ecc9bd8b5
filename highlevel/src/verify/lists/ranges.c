/* Checks of the addresses of units, functions, blocks and call sites (DWARF 5, 2.17). */
#include "verify/lists/ranges.h"
#include "verify/lists/list_walk.h"

/* Keeps one range of a DIE, unless it is empty, dropped or unusable. */
static void add_range(dwki_unit_state *s, dwki_die_scope *scope, dwk_range range,
                      const dwk_section *section, uint64_t offset, bool *saw_dropped)
{
    range = dwki_without_mode_bits(s->program, range);
    if (dwki_is_dropped(s->program, range.begin, s->info->encoding.address_size)) {
        *saw_dropped = true;
        dwki_note_dropped(range, s->info->encoding.address_size, &s->dropped_end);
        /* A unit's range at 0 may also hold live functions. */
        if (scope->kind == DWKI_UNIT && range.end > range.begin &&
            dwk_context_is_live(s->program, range.begin))
            dwki_ranges_add(s->v, &s->ranges, range, scope->offset);
    } else if (range.end < range.begin) {
        dwki_report(s->v, DWKI_CHECK_RANGE_INVERTED, section, offset,
                    "the range " DWKI_RANGE " ends before it begins", range.begin, range.end);
    } else if (range.end > range.begin) {
        if (scope->ranged == 0 && !dwki_verify_in_code(s->program, range))
            dwki_report(s->v, DWKI_CHECK_RANGE_OUTSIDE_CODE, section, offset,
                        "the range " DWKI_RANGE " is not in an executable section", range.begin,
                        range.end);
        dwki_ranges_add(s->v, &s->ranges, range, scope->offset);
    }
}

static void read_pc_pair(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope,
                         bool *saw_dropped)
{
    const dwk_attr *low = dwki_keyed(entry, DWKI_KEY_LOW_PC),
                   *high = dwki_keyed(entry, DWKI_KEY_HIGH_PC);
    dwk_range range;
    /* What an empty function holds must be empty or dropped too, wherever it was put. */
    bool is_judged = !scope->dropped || s->scopes.items[scope->function].is_empty;
    if (!low || !is_judged || dwk_attr_address(low, &range.begin, NULL) != DWK_OK)
        return;
    if (dwki_is_constant(high))
        range.end = range.begin + high->raw;
    else if (dwk_attr_address(high, &range.end, NULL) != DWK_OK)
        return;
    scope->is_empty = range.begin == range.end && scope->kind != DWKI_UNIT;
    add_range(s, scope, range, s->section, high->offset, saw_dropped);
}

/* Returns whether the whole list could be read. */
static bool read_range_list(dwki_unit_state *s, const dwk_attr *attr, dwki_die_scope *scope,
                            bool *saw_dropped)
{
    dwki_list_walk walk;
    if (dwk_attr_kind_of(attr) != DWK_ATTR_RANGE_LIST || !dwki_list_walk_begin(s, attr, &walk))
        return false;
    for (dwk_list_entry item; dwki_list_walk_next(s, &walk, &item);) {
        if (item.role != DWK_LIST_BOUNDED || scope->dropped)
            continue;
        if (item.tombstone)
            *saw_dropped = true;
        else if (item.resolved)
            add_range(s, scope, item.range, walk.section, item.offset, saw_dropped);
    }
    return !walk.failed;
}

/* A split unit's ranges are its skeleton's, which are checked there. */
static void read_skeleton_ranges(dwki_unit_state *s, const dwk_die *root, bool *saw_dropped)
{
    dwk_list_iter iter;
    if (dwk_die_ranges(root, &iter, NULL) != DWK_OK)
        return;
    for (dwk_range range; dwk_range_next(&iter, &range, NULL) == DWK_OK && !s->v->stopped;) {
        if (dwki_is_dropped(s->program, range.begin, s->info->encoding.address_size)) {
            *saw_dropped = true;
            dwki_note_dropped(range, s->info->encoding.address_size, &s->dropped_end);
        }
        if (dwk_context_is_live(s->program, range.begin))
            dwki_ranges_add(s->v, &s->ranges, range, root->offset);
    }
}

/* Sorts `ranges`, and calls `report` for each that starts inside an earlier one. */
static void find_overlaps(dwki_unit_state *s, dwki_owned_range *ranges, size_t count,
                          void (*report)(dwki_unit_state *s, const dwki_owned_range *earlier,
                                         const dwki_owned_range *later))
{
    dwki_ranges_sort(s->v, ranges, count);
    for (size_t i = 1, furthest = 0; i < count; i++) {
        if (ranges[i].range.begin < ranges[furthest].range.end) {
            s->v->die_offset = ranges[i].owner;
            report(s, &ranges[furthest], &ranges[i]);
        }
        if (ranges[i].range.end > ranges[furthest].range.end)
            furthest = i;
    }
}

static void report_overlap(dwki_unit_state *s, dwki_check check, const dwki_owned_range *earlier,
                           const dwki_owned_range *later)
{
    dwki_report(s->v, check, s->section, later->owner,
                DWKI_RANGE " overlaps " DWKI_RANGE " of the DIE at " DWKI_HEX, later->range.begin,
                later->range.end, earlier->range.begin, earlier->range.end, earlier->owner);
}

/* Folded functions have just the same range. */
static bool is_shared_by_design(const dwki_unit_state *s, const dwki_owned_range *earlier,
                                const dwki_owned_range *later)
{
    return (earlier->range.begin == later->range.begin && earlier->range.end == later->range.end) ||
           (s->language.traits & DWKI_LANGUAGE_IS_ASSEMBLY) ||
           later->range.begin < s->dropped_end || dwki_is_overlaid(s->program, later->range.begin);
}

static void report_own_overlap(dwki_unit_state *s, const dwki_owned_range *earlier,
                               const dwki_owned_range *later)
{
    bool is_unit = later->owner == s->info->root_offset;
    bool folded = is_unit && is_shared_by_design(s, earlier, later);
    report_overlap(s, folded ? DWKI_CHECK_CODE_FOLDED : DWKI_CHECK_RANGE_SELF_OVERLAP, earlier,
                   later);
}

static void report_block_overlap(dwki_unit_state *s, const dwki_owned_range *earlier,
                                 const dwki_owned_range *later)
{
    report_overlap(s, s->is_from_gcc ? DWKI_CHECK_BLOCK_SHARED : DWKI_CHECK_BLOCK_OVERLAP, earlier,
                   later);
}

static void report_function_overlap(dwki_unit_state *s, const dwki_owned_range *earlier,
                                    const dwki_owned_range *later)
{
    bool folded = is_shared_by_design(s, earlier, later);
    report_overlap(s, folded ? DWKI_CHECK_CODE_FOLDED : DWKI_CHECK_RANGE_OVERLAP, earlier, later);
}

static bool has_ranges(const dwki_die_scope *scope)
{
    return scope->end_range > scope->first_range;
}

/* Reports the first of the scope's ranges that `outer` does not hold, and says if there is one. */
static bool escapes(dwki_unit_state *s, const dwki_die_scope *scope, const dwki_die_scope *outer,
                    dwki_check check)
{
    for (size_t i = scope->first_range;
         i < scope->end_range && (has_ranges(outer) || outer->is_empty); i++) {
        dwk_range range = s->ranges.items[i].range;
        if (!dwki_scope_holds(s, outer, range)) {
            dwki_report(s->v, check, s->section, scope->offset,
                        DWKI_RANGE " is not inside the %s at " DWKI_HEX, range.begin, range.end,
                        dwki_tag_name(outer->tag), outer->offset);
            return true;
        }
    }
    return false;
}

/* An assembler takes a function's size from the source, and its unit's from the code. */
static dwki_check outside_unit_check(const dwki_unit_state *s, const dwki_die_scope *function)
{
    uint64_t start = s->ranges.items[function->first_range].range.begin;
    return (s->language.traits & DWKI_LANGUAGE_IS_ASSEMBLY) &&
                   dwki_scope_holds(s, &s->scopes.items[0], (dwk_range){start, start + 1})
               ? DWKI_CHECK_RANGE_PAST_UNIT
               : DWKI_CHECK_RANGE_OUTSIDE_PARENT;
}

static void place_ranges(dwki_unit_state *s, dwki_die_scope *scope, uint32_t depth)
{
    const dwki_die_scope *scopes = s->scopes.items;
    bool is_function = scope->function == depth;
    uint32_t block = scopes[depth - 1].is_empty ? depth - 1 : scope->ranged;
    if (is_function)
        escapes(s, scope, &scopes[0], outside_unit_check(s, scope));
    else if (!escapes(s, scope, &scopes[scope->function], DWKI_CHECK_RANGE_OUTSIDE_PARENT) &&
             block > scope->function)
        escapes(s, scope, &scopes[block], DWKI_CHECK_RANGE_OUTSIDE_BLOCK);

    if (!is_function && scope->kind != DWKI_BLOCK && scope->kind != DWKI_INLINED)
        return;
    scope->ranged = depth;
    for (size_t i = scope->first_range; i < scope->end_range; i++)
        dwki_ranges_add(s->v, is_function ? &s->functions : &s->child_ranges,
                        s->ranges.items[i].range, scope->offset);
}

void dwki_check_ranges(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope)
{
    uint32_t depth = entry->die->depth;
    bool saw_dropped = false;
    s->ranges.count = scope->first_range;
    if (dwki_keyed(entry, DWKI_KEY_RANGES)) {
        /* Part of a list would make all that is inside the DIE seem to be outside. */
        if (!read_range_list(s, dwki_keyed(entry, DWKI_KEY_RANGES), scope, &saw_dropped))
            s->ranges.count = scope->first_range;
    } else if (dwki_keyed(entry, DWKI_KEY_HIGH_PC)) {
        read_pc_pair(s, entry, scope, &saw_dropped);
    } else if (dwk_unit_skeleton(s->unit)) {
        read_skeleton_ranges(s, entry->die, &saw_dropped);
    }
    s->has_dropped_code |= saw_dropped && scope->function == depth;

    size_t count = s->ranges.count - scope->first_range;
    if (count == 0) {
        if (saw_dropped && depth > 0 && scope->function == depth) {
            scope->dropped = true;
            DWKI_UNIT_REPORT(s, CODE_DROPPED, scope->offset,
                             "the function starts where dropped code is put");
        }
        return;
    }
    dwki_owned_range *own = s->ranges.items + scope->first_range;
    find_overlaps(s, own, count, report_own_overlap);
    scope->end_range = scope->first_range + dwki_ranges_merge(own, count);
    if (depth > 0)
        place_ranges(s, scope, depth);
}

void dwki_check_child_ranges(dwki_unit_state *s, const dwki_die_scope *scope)
{
    find_overlaps(s, s->child_ranges.items + scope->first_child_range,
                  s->child_ranges.count - scope->first_child_range, report_block_overlap);
    s->child_ranges.count = scope->first_child_range;
}

void dwki_check_functions(dwki_unit_state *s)
{
    /* gold ends a list early at dropped code, by writing two zeros. */
    if (s->has_dropped_code && s->info->encoding.version < 5)
        dwki_verifier_file(s->v)->lists_unknown = true;
    find_overlaps(s, s->functions.items, s->functions.count, report_function_overlap);

    const dwki_line_facts *lines = &s->lines;
    if (!lines->sequences_known || !lines->section ||
        (s->language.traits & DWKI_LANGUAGE_IS_ASSEMBLY))
        return;
    for (size_t i = 0; i < s->functions.count; i++) {
        const dwki_owned_range *function = &s->functions.items[i];
        /* GCC often gives no row to the first instructions of a function's cold part. */
        dwk_range last_byte = {function->range.end - 1, function->range.end};
        if (dwki_ranges_holding(lines->covered, lines->covered_count, last_byte))
            continue;
        s->v->die_offset = function->owner;
        DWKI_UNIT_REPORT(s, LINE_MISSING_FOR_FUNCTION, function->owner,
                         "the line table does not reach the end of " DWKI_RANGE,
                         function->range.begin, function->range.end);
    }
}

static void check_call_announced(dwki_unit_state *s, const dwki_die_scope *function,
                                 uint64_t offset)
{
    static const uint32_t announcements[] = {
        DWK_AT_call_all_calls,          DWK_AT_call_all_source_calls,
        DWK_AT_call_all_tail_calls,     DWK_AT_GNU_all_call_sites,
        DWK_AT_GNU_all_tail_call_sites, DWK_AT_GNU_all_source_call_sites};
    dwk_die die;
    if (dwk_unit_die_at(s->unit, function->offset, &die, NULL) != DWK_OK)
        return;
    for (size_t i = 0; i < DWKI_COUNT(announcements); i++) {
        if (dwk_die_has_attr(&die, announcements[i]))
            return;
    }
    DWKI_UNIT_REPORT(s, CALL_SITE_UNANNOUNCED, offset,
                     "the function at " DWKI_HEX " does not say which calls it describes",
                     function->offset);
}

void dwki_check_call_site(dwki_unit_state *s, const dwki_entry *entry)
{
    const dwki_die_scope *scope = dwki_scope_of(s, entry), *parent = scope - 1;
    if (scope->function == 0) {
        DWKI_UNIT_REPORT(s, CALL_SITE_OUTSIDE_FUNCTION, scope->offset,
                         "the call site is a child of %s", dwki_tag_name(parent->tag));
        return;
    }
    dwki_die_scope *function = &s->scopes.items[scope->function];
    if (parent != function && dwki_verify_wants(s->v, DWKI_CHECK_CALL_SITE_NESTED))
        DWKI_UNIT_REPORT(s, CALL_SITE_NESTED, scope->offset, "the call site is a child of %s",
                         dwki_tag_name(parent->tag));
    if (!function->has_call_site && dwki_verify_wants(s->v, DWKI_CHECK_CALL_SITE_UNANNOUNCED))
        check_call_announced(s, function, scope->offset);
    function->has_call_site = true;

    /* A return address may be just past the function's end, so it is tried as an empty range. */
    const dwk_attr *pc =
        dwki_keyed(entry, dwki_keyed(entry, DWKI_KEY_CALL_PC) ? DWKI_KEY_CALL_PC : DWKI_KEY_LOW_PC);
    uint64_t address;
    if (pc && has_ranges(function) && dwk_attr_address(pc, &address, NULL) == DWK_OK &&
        !dwki_scope_holds(s, function, (dwk_range){address, address}) &&
        !dwki_scope_holds(s, function,
                          dwki_without_mode_bits(s->program, (dwk_range){address, address})) &&
        !dwki_is_dropped(s->program, address, s->info->encoding.address_size))
        DWKI_UNIT_REPORT(s, CALL_SITE_ADDRESS, pc->offset,
                         "%s is " DWKI_ADDRESS ", outside the function at " DWKI_HEX,
                         dwki_attribute_name(pc->name), address, function->offset);
}
