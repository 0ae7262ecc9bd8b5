/* Compares functions, variables and sizes, and delivers all differences in order. */
#include "diff/comparison.h"

#include <string.h>

enum {
    MAX_SHOWN_NAME = 2048
};

typedef void pair_visitor(dwki_comparison *comparison, const dwki_item *old, const dwki_item *new);

/* Visits each pair, and each single item with NULL for its partner. */
static void each_pair(dwki_comparison *comparison, dwki_item_kind kind, pair_visitor *visit)
{
    const dwki_inventory *old = &comparison->builds[DWKI_OLD], *new = &comparison->builds[DWKI_NEW];
    for (uint32_t number = 1; number <= dwki_item_count(old, kind); number++) {
        const dwki_item *item = dwki_item_at(old, kind, number);
        visit(comparison, item, item->partner ? dwki_item_at(new, kind, item->partner) : NULL);
    }
    for (uint32_t number = 1; number <= dwki_item_count(new, kind); number++)
        if (!dwki_item_at(new, kind, number)->partner)
            visit(comparison, NULL, dwki_item_at(new, kind, number));
}

static uint64_t distance(uint64_t left, uint64_t right)
{
    return left > right ? left - right : right - left;
}

dwki_change dwki_size_change(dwk_diff_subject subject, const dwki_item *old, const dwki_item *new)
{
    unsigned side = old ? DWKI_OLD : DWKI_NEW;
    uint64_t before = old ? old->size : 0, after = new ? new->size : 0;
    return (dwki_change){.subject = subject,
                         .effect = old && new ? DWK_DIFF_CHANGED : dwki_effect_of_single(side),
                         .weight = distance(before, after),
                         .item = old ? old : new,
                         .side = side,
                         .states = {{.amount = before, .is_present = old != NULL},
                                    {.amount = after, .is_present = new != NULL}}};
}

static void compare_functions(dwki_comparison *comparison, const dwki_item *old,
                              const dwki_item *new)
{
    dwk_diff_total *total = &comparison->summary->functions;
    total->before += old != NULL;
    total->after += new != NULL;
    total->lost += !new;
    dwki_change change = dwki_size_change(DWK_DIFF_FUNCTION, old, new);
    if (!old || !new)
        dwki_change_add(comparison, &change);
}

/* `lost` holds the part of `after` that new code did not bring, until all variables are seen. */
static void add_to_total(dwk_diff_total *total, uint64_t before, uint64_t after, bool is_new_code)
{
    total->before += before;
    total->after += after;
    total->lost += is_new_code ? 0 : after;
}

static void compare_variables(dwki_comparison *comparison, const dwki_item *old,
                              const dwki_item *new)
{
    uint64_t before = old ? dwki_variable_share(&comparison->builds[DWKI_OLD], old) : 0;
    uint64_t after = new ? dwki_variable_share(&comparison->builds[DWKI_NEW], new) : 0;
    dwki_change change = dwki_size_change(DWK_DIFF_VARIABLE, old, new);
    const dwki_item *function = change.item->function
                                    ? dwki_item_at(&comparison->builds[change.side],
                                                   DWKI_ITEM_FUNCTION, change.item->function)
                                    : NULL;
    bool is_new_code = !old && !(function && function->partner);
    add_to_total(&comparison->summary->variables, before > 0, after > 0, is_new_code);
    add_to_total(&comparison->summary->coverage, before, after, is_new_code);
    if (before == after)
        return;
    change.effect = after == 0       ? DWK_DIFF_LOST
                    : before == 0    ? DWK_DIFF_GAINED
                    : after < before ? DWK_DIFF_REDUCED
                                     : DWK_DIFF_IMPROVED;
    if (change.effect == DWK_DIFF_GAINED) {
        change.item = new;
        change.side = DWKI_NEW;
    }
    /* Of two that change alike, the one in more code comes first. */
    change.weight = distance(before, after) << 48 | (function ? function->size << 16 >> 16 : 0);
    change.states[DWKI_OLD].amount = before;
    change.states[DWKI_NEW].amount = after;
    dwki_change_add(comparison, &change);
}

static void compare_units(dwki_comparison *comparison, const dwki_item *old, const dwki_item *new)
{
    dwki_change change = dwki_size_change(DWK_DIFF_UNIT, old, new);
    if (change.weight > 0)
        dwki_change_add(comparison, &change);
}

static bool depends_on_paths(dwk_section_id id)
{
    switch (id) {
    case DWK_SECTION_INFO:
    case DWK_SECTION_ABBREV:
    case DWK_SECTION_STR:
    case DWK_SECTION_STR_OFFSETS:
    case DWK_SECTION_LINE:
    case DWK_SECTION_LINE_STR:
    case DWK_SECTION_PUBNAMES:
    case DWK_SECTION_PUBTYPES:
    case DWK_SECTION_GNU_PUBNAMES:
    case DWK_SECTION_GNU_PUBTYPES:
    case DWK_SECTION_GDB_INDEX:
    case DWK_SECTION_TYPES:
    case DWK_SECTION_INFO_DWO:
    case DWK_SECTION_TYPES_DWO:
    case DWK_SECTION_STR_DWO:
    case DWK_SECTION_STR_OFFSETS_DWO:
    case DWK_SECTION_LINE_DWO: return true;
    default: return false;
    }
}

/* Whether the builds were made in different places, and that explains all changes so far. It can
 * change a unit a little, by the type of `__FILE__` or the order of its strings. */
static bool has_only_moved(const dwki_comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const dwki_change *change = &comparison->changes.items[i];
        if (change->subject != DWK_DIFF_UNIT || change->weight > 32 + change->item->size / 50)
            return false;
    }
    return comparison->builds[DWKI_OLD].paths_digest != comparison->builds[DWKI_NEW].paths_digest;
}

static void compare_sizes(dwki_comparison *comparison)
{
    const dwki_inventory *old = &comparison->builds[DWKI_OLD], *new = &comparison->builds[DWKI_NEW];
    each_pair(comparison, DWKI_ITEM_UNIT, compare_units);
    bool only_moved = has_only_moved(comparison);
    if (only_moved)
        comparison->changes.count = 0;
    for (dwk_section_id id = DWK_SECTION_INFO; id < DWKI_COUNT(old->section_sizes); id++) {
        dwki_item before = {.size = old->section_sizes[id]},
                  after = {.size = new->section_sizes[id]};
        comparison->summary->bytes.before += before.size;
        comparison->summary->bytes.after += after.size;
        if (before.size == after.size || (only_moved && depends_on_paths(id)))
            continue;
        dwki_change change = dwki_size_change(DWK_DIFF_SECTION, before.size ? &before : NULL,
                                              after.size ? &after : NULL);
        change.item = NULL;
        change.name = dwk_section_name(id);
        dwki_change_add(comparison, &change);
    }
}

/* Losses come first, then changed layouts, gains and sizes. */
static unsigned rank_of(const dwki_change *change)
{
    enum {
        SUBJECTS = DWK_DIFF_UNIT + 1
    };
    if (change->subject == DWK_DIFF_MEMBER || change->subject == DWK_DIFF_ENUMERATOR)
        return DWK_DIFF_CHANGED * SUBJECTS + DWK_DIFF_TYPE;
    bool is_size = change->subject == DWK_DIFF_SECTION || change->subject == DWK_DIFF_UNIT;
    return (is_size ? DWK_DIFF_GAINED + 1 : change->effect) * SUBJECTS + change->subject;
}

static int compare_changes(const void *left, const void *right)
{
    const dwki_change *a = left, *b = right;
    return rank_of(a) != rank_of(b) ? dwki_compare_u64(rank_of(a), rank_of(b))
                                    : dwki_compare_u64(b->weight, a->weight);
}

/* Copies a name, which may be NULL, and ends one that is too long with dots. */
static const char *shown(char buffer[MAX_SHOWN_NAME], const char *name)
{
    if (!name)
        return NULL;
    size_t size = 0;
    while (size < MAX_SHOWN_NAME - sizeof "..." && name[size])
        size++;
    memcpy(buffer, name, size);
    memcpy(buffer + size, "...", sizeof "...");
    if (!name[size])
        buffer[size] = '\0';
    return buffer;
}

static void deliver(dwki_comparison *comparison, const dwki_change *change)
{
    dwki_inventory *build = &comparison->builds[change->side];
    const dwki_item *item = change->item;
    char name[MAX_SHOWN_NAME], owner[MAX_SHOWN_NAME], file[MAX_SHOWN_NAME];
    dwk_difference difference = {
        .subject = change->subject,
        .effect = change->effect,
        .name = shown(name, change->name),
        .before = change->states[DWKI_OLD],
        .after = change->states[DWKI_NEW],
        .lines = change->line_count ? comparison->lines.items + change->first_line : NULL,
        .line_count = change->line_count};
    if (item) {
        difference.file = shown(
            file, item->file ? dwki_item_at(build, DWKI_ITEM_FILE, item->file)->path : item->path);
        difference.line = item->line;
    }
    if (item && item->die.unit) {
        const char *own = dwki_item_name(build, item);
        if (change->name)
            difference.owner = shown(owner, own);
        else
            difference.name = shown(name, own);
    }
    if (item && item->function)
        difference.owner = shown(
            owner, dwki_item_name(build, dwki_item_at(build, DWKI_ITEM_FUNCTION, item->function)));
    if (!dwki_comparison_failed(comparison))
        build->options->report(build->options->user, &difference);
}

static void compare(dwki_comparison *comparison)
{
    dwk_diff_summary *summary = comparison->summary;
    dwki_pair_items(comparison);
    if (dwki_comparison_failed(comparison))
        return;
    each_pair(comparison, DWKI_ITEM_FUNCTION, compare_functions);
    each_pair(comparison, DWKI_ITEM_LOCAL, compare_variables);
    each_pair(comparison, DWKI_ITEM_GLOBAL, compare_variables);
    summary->variables.lost = dwki_excess(summary->variables.before, summary->variables.lost);
    summary->coverage.lost = dwki_excess(summary->coverage.before, summary->coverage.lost);
    dwki_compare_lines(comparison);
    dwki_compare_types(comparison);
    compare_sizes(comparison);
    if (!comparison->builds[DWKI_OLD].options->report)
        return;
    (void)dwki_sort(comparison->memory, comparison->changes.items, comparison->changes.count,
                    sizeof(dwki_change), compare_changes, NULL);
    for (size_t i = 0; i < comparison->changes.count && !dwki_comparison_failed(comparison); i++)
        deliver(comparison, &comparison->changes.items[i]);
}

dwk_status dwk_diff(const dwk_context *before, const dwk_context *after,
                    const dwk_diff_options *options, dwk_diff_summary *summary, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    *summary = (dwk_diff_summary){0};
    dwk_diff_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwki_comparison comparison = {
        .builds = {dwki_inventory_begin(before, &known), dwki_inventory_begin(after, &known)},
        .memory = dwki_context_memory(before),
        .summary = summary};
    dwk_status status = DWK_OK;
    for (unsigned side = 0; side < DWKI_SIDES && status == DWK_OK; side++)
        status = dwki_inventory_take(&comparison.builds[side], error);
    if (status == DWK_OK)
        compare(&comparison);
    dwki_release(comparison.memory, comparison.changes.items);
    dwki_release(comparison.memory, comparison.lines.items);
    for (unsigned side = 0; side < DWKI_SIDES; side++)
        status = dwki_inventory_end(&comparison.builds[side], status, error);
    return status;
}
