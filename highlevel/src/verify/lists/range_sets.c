/* Sets of address ranges. */
#include "verify/lists/range_sets.h"

void dwki_ranges_add(dwki_verifier *v, dwki_range_array *array, dwk_range range, uint64_t owner)
{
    dwk_status status = DWKI_PUSH(v->memory, array, NULL, (dwki_owned_range){range, owner});
    if (status != DWK_OK)
        dwki_verify_out_of_memory(v);
}

static int compare_begins(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_owned_range *)left)->range.begin,
                            ((const dwki_owned_range *)right)->range.begin);
}

void dwki_ranges_sort(dwki_verifier *v, dwki_owned_range *ranges, size_t count)
{
    if (count > 1 &&
        dwki_sort(v->memory, ranges, count, sizeof *ranges, compare_begins, NULL) != DWK_OK)
        dwki_verify_out_of_memory(v);
}

size_t dwki_ranges_merge(dwki_owned_range *sorted, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || sorted[i].range.begin > sorted[kept - 1].range.end)
            sorted[kept++] = sorted[i];
        else if (sorted[i].range.end > sorted[kept - 1].range.end)
            sorted[kept - 1].range.end = sorted[i].range.end;
    }
    return kept;
}

const dwki_owned_range *dwki_ranges_holding(const dwki_owned_range *ranges, size_t count,
                                            dwk_range range)
{
    size_t before = dwki_count_up_to(ranges, count, sizeof *ranges,
                                     offsetof(dwki_owned_range, range.begin), range.begin);
    return before > 0 && range.end <= ranges[before - 1].range.end ? &ranges[before - 1] : NULL;
}
