#include "dump/line/shared_tables.h"

#include "sections/context/sharing.h"

#include <limits.h>
#include <string.h>

typedef struct table_index {
    size_t count;
    dwki_shared_table tables[]; /* sorted */
} table_index;

typedef DWKI_ARRAY(dwki_shared_table) table_array;

static dwk_status describe(const dwk_line_table *table, dwki_shared_table *entry, dwk_error *error)
{
    *entry = (dwki_shared_table){.section = table->section,
                                 .offset = table->offset,
                                 .end_offset = table->end_offset,
                                 .directory = "",
                                 .unit = table->unit};
    dwk_status status = dwki_unit_directory(table->unit, &entry->directory, error);
    return status < 0 && status != DWK_E_MISSING ? status : DWK_OK;
}

/* Those too long for a path are the same only if they are one string. */
static int compare_directories(const char *left, const char *right)
{
    int order = left == right ? 0 : strncmp(left, right, PATH_MAX);
    if (order != 0 || left == right || strnlen(left, PATH_MAX) < PATH_MAX)
        return order;
    return dwki_compare_u64((uintptr_t)left, (uintptr_t)right);
}

static int compare_tables(const void *left_item, const void *right_item)
{
    const dwki_shared_table *left = left_item, *right = right_item;
    if (left->section != right->section)
        return dwki_compare_u64((uintptr_t)left->section, (uintptr_t)right->section);
    if (left->offset != right->offset)
        return dwki_compare_u64(left->offset, right->offset);
    return compare_directories(left->directory, right->directory);
}

static dwk_status list_uses(const dwk_context *context, table_array *uses, dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(context);
    const dwk_unit *unit;
    dwk_unit_iter units = dwk_unit_begin(context);
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        dwk_line_table table;
        dwki_shared_table use;
        if (status == DWK_OK && dwk_unit_line_table(unit, &table, NULL) == DWK_OK &&
            describe(&table, &use, NULL) == DWK_OK)
            DWKI_TRY(DWKI_PUSH(memory, uses, error, use));
    }
    return dwki_sort(memory, uses->items, uses->count, sizeof *uses->items, compare_tables, error);
}

static void keep_distinct(table_array *uses)
{
    dwki_sharing sharing = {0};
    size_t count = 0;
    for (size_t i = 0; i < uses->count; i++) {
        dwki_shared_table *use = &uses->items[i];
        dwki_shared_table *last = count > 0 ? &uses->items[count - 1] : NULL;
        if (last && compare_tables(last, use) == 0) {
            if (dwk_unit_get_info(last->unit)->type == DWK_UT_type)
                last->unit = use->unit;
            continue;
        }
        if (last && last->section != use->section)
            sharing = (dwki_sharing){0};
        use->is_past_limit = dwki_sharing_enter(&sharing, use->section, use->offset, NULL) < 0;
        dwki_sharing_leave(&sharing, use->end_offset);
        uses->items[count++] = *use;
    }
    uses->count = count;
}

static dwk_status build_index(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    table_array uses = {0};
    dwk_status status = list_uses(context, &uses, error);
    if (status == DWK_OK) {
        keep_distinct(&uses);
        size_t size = sizeof(table_index) + uses.count * sizeof *uses.items;
        table_index *index = *result = dwki_arena_allocate(arena, 1, size, error);
        for (; index && index->count < uses.count; index->count++)
            index->tables[index->count] = uses.items[index->count];
        status = index ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, uses.items);
    return status;
}

dwk_status dwki_shared_table_of(const dwk_line_table *table, dwki_shared_table **shared,
                                dwk_error *error)
{
    static const dwki_cache cache = {build_index};
    dwki_shared_table wanted;
    table_index *index;
    DWKI_TRY(describe(table, &wanted, error));
    DWKI_TRY(dwki_context_cached(table->context, &cache, (void **)&index, error));
    for (size_t low = 0, high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        *shared = &index->tables[middle];
        int order = compare_tables(*shared, &wanted);
        if (order == 0 && (*shared)->is_past_limit)
            return dwki_section_fail(
                table->section, DWK_E_LIMIT,
                "past the limit on line tables that overlap or serve many directories",
                table->offset, DWKI_MAX_SHARING, error);
        if (order == 0)
            return DWK_OK;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return DWK_NOT_FOUND;
}
