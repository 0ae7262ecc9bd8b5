/* Finds each item's partner in the other build. Each kind has a list of rules, from the strictest
 * down. A rule gives a key to each item that is still single, and those that share a key are paired
 * in the order of their lines. */
#include "diff/comparison.h"

#include <string.h>

enum {
    MAX_PATH_PARTS = 16
};

/* What a rule's key is made of. */
enum {
    BY_NAME = 1 << 0,
    BY_NAME_ANYWHERE = 1 << 1, /* without the positions of lambdas */
    BY_SCOPED_NAME = 1 << 2,   /* without parameters */
    BY_OWN_NAME = 1 << 3,      /* without scopes or template arguments either */
    BY_LINKAGE_NAME = 1 << 4,
    BY_FILE = 1 << 5,
    BY_LINE = 1 << 6, /* of a local, from the start of its function */
    BY_SIZE = 1 << 7,
    /* Pair a group even if one build has more in it than the other. */
    UNEVEN = 1 << 8,
};

static const unsigned unit_rules[] = {BY_FILE, BY_SIZE, 0};

static const unsigned function_rules[] = {
    BY_NAME | BY_FILE,         BY_NAME | BY_FILE | BY_LINE | UNEVEN,
    BY_LINKAGE_NAME | BY_FILE, BY_NAME_ANYWHERE | BY_FILE | UNEVEN,
    BY_LINKAGE_NAME,           BY_NAME_ANYWHERE,
    BY_SCOPED_NAME | BY_FILE,  BY_OWN_NAME | BY_FILE | BY_LINE,
    BY_SCOPED_NAME | UNEVEN,   0,
};

static const unsigned local_rules[] = {BY_NAME, BY_NAME | BY_LINE | UNEVEN, BY_NAME | UNEVEN, 0};

static const unsigned global_rules[] = {
    BY_NAME | BY_FILE, BY_LINKAGE_NAME, BY_NAME_ANYWHERE | BY_FILE, BY_NAME_ANYWHERE | UNEVEN, 0,
};

static const unsigned type_rules[] = {
    BY_NAME | BY_FILE | BY_SIZE | BY_LINE,
    BY_NAME | BY_FILE,
    BY_NAME_ANYWHERE | BY_FILE | BY_SIZE | UNEVEN,
    BY_NAME_ANYWHERE | BY_FILE | UNEVEN,
    BY_NAME_ANYWHERE | BY_SIZE | UNEVEN,
    BY_NAME_ANYWHERE | UNEVEN,
    0,
};

typedef struct candidate {
    uint64_t key;
    uint64_t order; /* its side in the top bit */
    uint32_t number;
} candidate;

/* A number for an item that its partner has too. */
static uint64_t shared_number(const dwki_inventory *build, unsigned side, dwki_item_kind kind,
                              uint32_t number)
{
    if (side == DWKI_OLD || number == 0)
        return number;
    uint32_t partner = dwki_item_at(build, kind, number)->partner;
    return partner ? partner : (uint64_t)number << 32;
}

/* 0 if the item has no such name. */
static uint64_t name_key(dwki_inventory *build, const dwki_item *item, unsigned rule)
{
    const char *name;
    if (rule & BY_LINKAGE_NAME)
        return dwk_die_linkage_name(&item->die, &name, NULL) == DWK_OK
                   ? dwki_key_mix_text(&build->work, 0, name)
                   : 0;
    if (!(rule & (BY_NAME_ANYWHERE | BY_SCOPED_NAME | BY_OWN_NAME)))
        return rule & BY_NAME ? item->name_key : 1;
    uint32_t flags = rule & BY_SCOPED_NAME ? DWK_PRINT_QUALIFIED | DWK_PRINT_HOLDER : 0;
    name = rule & BY_NAME_ANYWHERE ? dwki_item_name(build, item)
                                   : dwki_inventory_name(build, &item->die, flags);
    if (!name || !(rule & BY_OWN_NAME))
        return name ? dwki_name_key(name, false) : 0;
    uint64_t key = 1;
    for (; *name && *name != '<'; name++)
        key = dwki_hash_mix(key, (uint8_t)*name);
    return key;
}

static uint64_t item_key(dwki_inventory *build, unsigned side, const dwki_item *item, unsigned rule)
{
    uint64_t key = name_key(build, item, rule);
    if (key == 0)
        return 0;
    uint32_t first_line =
        item->function ? dwki_item_at(build, DWKI_ITEM_FUNCTION, item->function)->line : 0;
    key = dwki_hash_mix(key, shared_number(build, side, DWKI_ITEM_FUNCTION, item->function));
    key = dwki_hash_mix(key, rule & BY_FILE ? shared_number(build, side, DWKI_ITEM_FILE, item->file)
                                            : 0);
    key = dwki_hash_mix(key, rule & BY_LINE ? item->line - first_line : 0);
    return dwki_hash_mix(key, rule & BY_SIZE ? item->size : 0);
}

/* Of the last `parts` parts of a path. */
static uint64_t path_key(dwki_inventory *build, const char *path, unsigned parts)
{
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || --parts > 0))
        start--;
    return dwki_key_mix_text(&build->work, 0, start);
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->key != b->key ? dwki_compare_u64(a->key, b->key)
                            : dwki_compare_u64(a->order, b->order);
}

static void pair_groups(dwki_comparison *comparison, dwki_item_kind kind, const candidate *sorted,
                        size_t count, bool uneven)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        size_t middle = start;
        for (; end < count && sorted[end].key == sorted[start].key; end++)
            middle += sorted[end].order >> 63 == DWKI_OLD;
        if (!uneven && middle - start != end - middle)
            continue;
        for (size_t a = start, b = middle; a < middle && b < end; a++, b++) {
            dwki_item_at(&comparison->builds[DWKI_OLD], kind, sorted[a].number)->partner =
                sorted[b].number;
            dwki_item_at(&comparison->builds[DWKI_NEW], kind, sorted[b].number)->partner =
                sorted[a].number;
        }
    }
}

/* Files go by `path_parts`, and other items by `rule`. */
static void apply_rule(dwki_comparison *comparison, dwki_item_kind kind, unsigned rule,
                       unsigned path_parts)
{
    DWKI_ARRAY(candidate) singles = {0};
    for (unsigned side = 0; side < DWKI_SIDES; side++) {
        dwki_inventory *build = &comparison->builds[side];
        for (uint32_t number = 1;
             number <= dwki_item_count(build, kind) && !dwki_comparison_failed(comparison);
             number++) {
            const dwki_item *item = dwki_item_at(build, kind, number);
            if (item->partner)
                continue;
            /* Type units may know a file by a second path, which must not take its partner. */
            candidate single = {kind == DWKI_ITEM_FILE ? path_key(build, item->path, path_parts)
                                                       : item_key(build, side, item, rule),
                                (uint64_t)side << 63 | (uint64_t)!item->has_rows << 32 | item->line,
                                number};
            if (single.key != 0)
                (void)DWKI_PUSH(comparison->memory, &singles, NULL, single);
        }
    }
    if (dwki_sort(comparison->memory, singles.items, singles.count, sizeof(candidate),
                  compare_candidates, NULL) == DWK_OK)
        pair_groups(comparison, kind, singles.items, singles.count, rule & UNEVEN);
    dwki_release(comparison->memory, singles.items);
}

void dwki_pair_items(dwki_comparison *comparison)
{
    static const unsigned *const rules[DWKI_ITEM_KINDS] = {
        [DWKI_ITEM_UNIT] = unit_rules,   [DWKI_ITEM_FUNCTION] = function_rules,
        [DWKI_ITEM_LOCAL] = local_rules, [DWKI_ITEM_GLOBAL] = global_rules,
        [DWKI_ITEM_TYPE] = type_rules,
    };
    /* The files whose paths have the longest common ending are partners. */
    for (unsigned parts = MAX_PATH_PARTS; parts > 0; parts--)
        apply_rule(comparison, DWKI_ITEM_FILE, parts == 1 ? UNEVEN : 0, parts);
    for (dwki_item_kind kind = DWKI_ITEM_UNIT; kind < DWKI_ITEM_KINDS; kind++)
        for (const unsigned *rule = rules[kind]; *rule; rule++)
            apply_rule(comparison, kind, *rule, 0);
}
