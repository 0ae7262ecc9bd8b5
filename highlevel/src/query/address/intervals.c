#include "query/address/intervals.h"

enum {
    MAX_INSERTION_SORT = 256,
};

dwk_status dwki_interval_add(dwki_memory *memory, dwki_interval_array *array, dwk_range range,
                             size_t value, dwk_error *error)
{
    if (array->count >= UINT32_MAX || value >= UINT32_MAX)
        return dwki_fail(error, DWK_E_LIMIT, "more than 2^32 address ranges");
    return DWKI_PUSH(memory, array, error,
                     (dwki_interval){range.begin, range.end, (uint32_t)value, 0});
}

static int compare_intervals(const void *left, const void *right)
{
    const dwki_interval *a = left, *b = right;
    return a->begin != b->begin ? dwki_compare_u64(a->begin, b->begin)
                                : dwki_compare_u64(b->value, a->value);
}

/* Most arrays are the few, nearly sorted scopes of one function. */
static dwk_status sort_intervals(dwki_memory *memory, dwki_interval *items, size_t count,
                                 dwk_error *error)
{
    if (count > MAX_INSERTION_SORT)
        return dwki_sort(memory, items, count, sizeof *items, compare_intervals, error);
    for (size_t i = 1; i < count; i++) {
        dwki_interval item = items[i];
        size_t at = i;
        for (; at > 0 && compare_intervals(&items[at - 1], &item) > 0; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
    return DWK_OK;
}

/* `interval` or the nearest before it that reaches past `address`. */
static const dwki_interval *reaching(const dwki_interval *interval, uint64_t address)
{
    while (interval->end <= address) {
        if (interval->outer == 0)
            return NULL;
        interval -= interval->outer;
    }
    return interval;
}

dwk_status dwki_intervals_build(dwki_interval_array *array, dwki_arena *arena,
                                dwki_intervals *intervals, dwk_error *error)
{
    dwki_interval *items = array->items;
    DWKI_TRY(sort_intervals(arena->memory, items, array->count, error));
    for (size_t i = 1; i < array->count; i++) {
        const dwki_interval *outer = reaching(&items[i - 1], items[i].begin);
        items[i].outer = outer ? (uint32_t)(&items[i] - outer) : 0;
    }
    intervals->items = dwki_arena_keep(arena, items, array->count, sizeof *items, error);
    intervals->count = array->count;
    return intervals->items ? DWK_OK : DWK_E_NO_MEMORY;
}

const dwki_interval *dwki_interval_first(const dwki_intervals *intervals, uint64_t address)
{
    size_t before = dwki_count_up_to(intervals->items, intervals->count, sizeof(dwki_interval),
                                     offsetof(dwki_interval, begin), address);
    return before > 0 ? reaching(&intervals->items[before - 1], address) : NULL;
}

const dwki_interval *dwki_interval_next(const dwki_interval *interval, uint64_t address)
{
    return interval->outer > 0 ? reaching(interval - interval->outer, address) : NULL;
}
