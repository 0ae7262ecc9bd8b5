/* Decides which task checks each line table: the first unit with code that uses it, or else the
 * first unit that does, or else the area for tables that no unit claims. */
#include "verify/line/lines.h"
#include "verify/line/line_scan.h"

#include <string.h>

typedef struct claim {
    const dwk_section *section;
    uint64_t offset;
    size_t owner; /* a unit's index */
    size_t users;
    size_t compile_units;
    _Atomic(void *) facts; /* for the users other than the owner */
} claim;

typedef struct claims {
    claim *items;
    size_t count;
} claims;

static int compare_claims(const void *left, const void *right)
{
    const claim *a = left, *b = right;
    if (a->section->id != b->section->id)
        return dwki_compare_u64(a->section->id, b->section->id);
    if (a->section->instance != b->section->instance)
        return dwki_compare_u64(a->section->instance, b->section->instance);
    return dwki_compare_u64(a->offset, b->offset);
}

static bool find_own_table(const dwk_unit *unit, claim *found)
{
    dwk_die root;
    dwk_attr attr;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK ||
        dwk_die_attr(&root, DWK_AT_stmt_list, &attr, NULL) != DWK_OK ||
        dwk_attr_section_offset(&attr, &found->section, &found->offset, NULL) != DWK_OK)
        return false;
    found->owner = dwk_unit_get_info(unit)->index;
    found->users = 1;
    found->compile_units = root.tag == DWK_TAG_compile_unit || root.tag == DWK_TAG_skeleton_unit;
    return found->offset < found->section->bytes.size;
}

static void merge_claims(claims *all)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        const claim *next = &all->items[i];
        if (kept == 0 || compare_claims(&all->items[kept - 1], next) != 0) {
            memmove(&all->items[kept++], next, sizeof *next);
            continue;
        }
        claim *merged = &all->items[kept - 1];
        if (merged->compile_units == 0 && next->compile_units > 0)
            merged->owner = next->owner;
        merged->users++;
        merged->compile_units += next->compile_units;
    }
    all->count = kept;
}

static dwk_status build_claims(const void *context, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    size_t unit_count;
    DWKI_TRY(dwk_unit_count(context, &unit_count, error));
    claims *all = dwki_arena_allocate(arena, 1, sizeof *all, error);
    if (all)
        all->items = dwki_arena_allocate(arena, unit_count + 1, sizeof(claim), error);
    if (!all || !all->items)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < unit_count; i++) {
        const dwk_unit *unit;
        if (dwk_unit_by_index(context, i, &unit, NULL) == DWK_OK &&
            find_own_table(unit, &all->items[all->count]))
            all->count++;
    }
    DWKI_TRY(
        dwki_sort(arena->memory, all->items, all->count, sizeof(claim), compare_claims, error));
    merge_claims(all);
    *result = all;
    return DWK_OK;
}

/* The first claim at or after a place, or NULL if there is none in that section. */
static claim *next_claim(dwki_verifier *v, const dwk_context *context, const dwk_section *section,
                         uint64_t offset)
{
    static const dwki_cache cache = {build_claims};
    void *cached;
    dwk_status status = dwki_context_cached(context, &cache, &cached, NULL);
    if (status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(v);
    if (status != DWK_OK)
        return NULL;
    const claims *all = cached;
    claim wanted = {.section = section, .offset = offset};
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_claims(&all->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < all->count && all->items[low].section == section ? &all->items[low] : NULL;
}

static dwk_status build_facts(const void *scan, dwki_arena *arena, void **result, dwk_error *error)
{
    *result = dwki_arena_allocate(arena, 1, sizeof(dwki_line_facts), error);
    return *result ? dwki_scan_lines(scan, arena, *result) : DWK_E_NO_MEMORY;
}

static bool runs_into_next(dwki_verifier *v, const dwk_line_table *table)
{
    const claim *next = next_claim(v, table->context, table->section, table->offset + 1);
    dwk_line_table other;
    return next && next->offset < table->end_offset &&
           dwk_line_table_read(table->context, table->section, next->offset, NULL, &other, NULL) ==
               DWK_OK;
}

static dwk_status scan_for_unit(dwki_unit_state *s, const dwk_line_table *table)
{
    static const dwki_cache cache = {build_facts};
    claim *found = next_claim(s->v, table->context, table->section, table->offset);
    if (found && found->offset != table->offset)
        found = NULL;
    if (found && runs_into_next(s->v, table)) {
        dwki_report(s->v, DWKI_CHECK_LINE_HEADER, table->section, table->offset,
                    "the table's length of " DWKI_HEX " reaches into that of another unit",
                    table->length);
        return DWK_OK;
    }
    bool is_own = found && table->context == s->info->context;
    dwki_line_scan scan = {s->v, table, !is_own || found->owner != s->info->index, NULL, 0};
    if (!scan.quiet) {
        dwki_count_section(s->v, table->section);
        /* lld keeps the rows of a folded function, and drops its range from the unit. */
        if (found->compile_units == 1 && !s->has_dropped_code) {
            scan.unit_ranges = s->ranges.items;
            scan.unit_range_count = s->scopes.items[0].end_range;
        }
    } else if (is_own && s->scopes.items[0].tag != DWK_TAG_type_unit) {
        DWKI_UNIT_REPORT(s, LINE_TABLE_SHARED, s->info->root_offset,
                         "%zu units use the line table at " DWKI_HEX, found->users, table->offset);
    }
    if (!scan.quiet || !found || found->users == 1)
        return dwki_scan_lines(&scan, &s->arena, &s->lines);

    void *facts;
    DWKI_TRY(dwki_slot_cached(table->context, &found->facts, &cache, &scan, &facts, NULL));
    s->lines = *(const dwki_line_facts *)facts;
    return DWK_OK;
}

void dwki_check_unit_lines(dwki_unit_state *s, const dwk_die *root)
{
    dwk_line_table table;
    dwk_error error;
    claim own;
    dwk_status status = dwk_unit_line_table(s->unit, &table, &error);
    if (status == DWK_OK) {
        if (scan_for_unit(s, &table) != DWK_OK)
            dwki_verify_out_of_memory(s->v);
    } else if (status == DWK_NOT_FOUND) {
        /* Of split units, only one of types has a line table of its own. */
        bool may_be_elsewhere = s->lacks_skeleton && s->info->type != DWK_UT_split_type;
        s->lines.files_known = s->lines.sequences_known =
            !may_be_elsewhere && !dwk_die_has_attr(root, DWK_AT_stmt_list);
    } else if (status == DWK_E_NO_MEMORY) {
        dwki_verify_out_of_memory(s->v);
    } else if (find_own_table(s->unit, &own)) {
        dwki_count_section(s->v, own.section);
        dwki_report_error(s->v, DWKI_CHECK_LINE_HEADER, own.section, own.offset, &error);
    }
}

static void check_unclaimed(dwki_verifier *v, const dwk_section *section)
{
    bool has_claims = next_claim(v, v->context, section, 0) != NULL;
    for (uint64_t offset = 0; offset < section->bytes.size && !v->stopped;) {
        const claim *next = next_claim(v, v->context, section, offset);
        uint64_t next_offset = next ? next->offset : section->bytes.size;
        dwk_line_table table;
        dwk_error error;
        dwk_status status = dwk_line_table_read(v->context, section, offset, NULL, &table, &error);
        if (next_offset == offset) {
            /* Its unit checks it. Past a bad header, the next claim is the only sure place. */
            next = status == DWK_OK ? NULL : next_claim(v, v->context, section, offset + 1);
            offset = status == DWK_OK ? table.end_offset : next ? next->offset : UINT64_MAX;
        } else if (status == DWK_OK && table.end_offset <= next_offset) {
            dwki_line_facts facts;
            dwki_arena arena = {.memory = v->memory};
            if (dwki_scan_lines(&(dwki_line_scan){.v = v, .table = &table}, &arena, &facts) < 0)
                dwki_verify_out_of_memory(v);
            dwki_arena_release(&arena);
            offset = table.end_offset;
        } else if (!has_claims) {
            dwki_report_error(v, DWKI_CHECK_LINE_HEADER, section, offset, &error);
            return;
        } else {
            dwki_report(v, DWKI_CHECK_STRAY_BYTES, section, offset,
                        DWKI_DEC " bytes are not part of a line table", next_offset - offset);
            offset = next_offset;
        }
    }
}

void dwki_verify_unclaimed_lines(dwki_verifier *v)
{
    static const dwk_section_id ids[] = {DWK_SECTION_LINE, DWK_SECTION_LINE_DWO};
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section;
        for (uint32_t instance = 0; (section = dwki_verify_section(v, ids[i], instance));
             instance++)
            check_unclaimed(v, section);
    }
}
