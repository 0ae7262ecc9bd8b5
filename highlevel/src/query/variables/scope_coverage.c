#include "query/variables/scope_coverage.h"

#include <dwarf/lowlevel/expr.h>

static int compare_starts(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_range *)left)->begin, ((const dwk_range *)right)->begin);
}

dwk_status dwki_scope_code_read(const dwk_die *scope, dwki_memory *memory, dwki_code_ranges *store,
                                dwki_scope_code *code, dwk_error *error)
{
    *code = (dwki_scope_code){0};
    size_t first = store->count;
    uint64_t size = 0;
    dwk_list_iter list;
    dwk_range range;
    dwk_status status;
    DWKI_TRY(dwk_die_ranges(scope, &list, error));
    while ((status = dwk_range_next(&list, &range, error)) == DWK_OK) {
        DWKI_TRY(DWKI_PUSH(memory, store, error, range));
        size = dwki_add_saturating(size, range.end - range.begin);
    }
    if (status != DWK_END || store->count == first)
        return status == DWK_END ? DWK_OK : status;
    *code = (dwki_scope_code){store->items + first, store->count - first, size};
    return dwki_sort(memory, store->items + first, code->count, sizeof range, compare_starts,
                     error);
}

static uint64_t bytes_in_scope(const dwki_scope_code *scope, dwk_range range, uint64_t *steps)
{
    /* Ranges of dropped code overlap, so any that starts earlier may reach this one. */
    uint64_t bytes = 0;
    for (size_t i = 0; i < scope->count && scope->ranges[i].begin < range.end; i++, ++*steps) {
        dwk_range part = scope->ranges[i];
        uint64_t begin = part.begin > range.begin ? part.begin : range.begin;
        uint64_t end = part.end < range.end ? part.end : range.end;
        bytes = dwki_add_saturating(bytes, end > begin ? end - begin : 0);
    }
    return bytes;
}

static bool uses_entry_value(dwk_bytes expression, dwk_encoding encoding)
{
    dwk_expr_iter iter = dwk_expr_begin(expression, encoding);
    dwk_expr_op op;
    while (dwk_expr_next(&iter, &op, NULL) == DWK_OK)
        if (op.opcode == DWK_OP_entry_value || op.opcode == DWK_OP_GNU_entry_value)
            return true;
    return false;
}

static void cover_all(const dwki_scope_code *scope, dwki_scope_coverage *coverage)
{
    *coverage = (dwki_scope_coverage){.has_location = true,
                                      .covered_bytes = scope->size,
                                      .listed_bytes = scope->size,
                                      .steps = coverage->steps};
}

static void add_entry(const dwki_scope_code *scope, const dwk_location_entry *entry,
                      dwk_encoding encoding, dwki_scope_coverage *coverage)
{
    uint64_t bytes = bytes_in_scope(scope, entry->range, &coverage->steps);
    coverage->steps += 1 + entry->expression.size;
    coverage->listed_bytes =
        dwki_add_saturating(coverage->listed_bytes, entry->range.end - entry->range.begin);
    coverage->covered_bytes = dwki_add_saturating(coverage->covered_bytes, bytes);
    if (bytes > 0 && uses_entry_value(entry->expression, encoding))
        coverage->entry_value_bytes = dwki_add_saturating(coverage->entry_value_bytes, bytes);
}

dwk_status dwki_scope_coverage_measure(const dwk_die *variable, const dwki_scope_code *scope,
                                       dwki_scope_coverage *coverage, dwk_error *error)
{
    *coverage = (dwki_scope_coverage){0};
    if (dwk_die_has_attr(variable, DWK_AT_const_value)) {
        cover_all(scope, coverage);
        return DWK_OK;
    }
    dwk_attr location;
    dwk_status status = dwk_die_attr(variable, DWK_AT_location, &location, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    dwk_list_iter list;
    dwk_location_entry entry;
    DWKI_TRY(dwk_attr_locations(&location, &list, error));
    dwk_encoding encoding = dwk_unit_get_info(variable->unit)->encoding;
    while ((status = dwk_location_next(&list, &entry, error)) == DWK_OK && !entry.is_default)
        add_entry(scope, &entry, encoding, coverage);
    if (status < 0) {
        *coverage = (dwki_scope_coverage){.steps = coverage->steps};
        return status;
    }
    coverage->has_location = true;
    if (status == DWK_OK)
        cover_all(scope, coverage);
    return DWK_OK;
}
