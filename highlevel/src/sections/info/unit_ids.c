/* Units by their 64-bit ids: type signatures, and the ids that pair skeletons with split units. */
#include "sections/context/layout.h"

typedef struct id_entry {
    uint64_t id;
    const dwk_unit *unit;
} id_entry;

typedef struct id_index {
    size_t count;
    id_entry entries[];
} id_index;

/* Gives the id under which a unit is indexed, or else anything but DWK_OK. */
typedef dwk_status id_reader(const dwk_unit *unit, uint64_t *id, dwk_error *error);

static dwk_status type_signature(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    (void)error;
    *id = unit->info.id;
    return dwki_is_type_unit(unit) ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwk_unit_dwo_id(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    if (unit->info.type == DWK_UT_skeleton || unit->info.type == DWK_UT_split_compile) {
        *id = unit->info.id;
        return DWK_OK;
    }
    if (dwki_is_type_unit(unit))
        return DWK_NOT_FOUND;
    dwk_die root;
    dwk_attr attr;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    DWKI_TRY(dwk_die_attr(&root, DWK_AT_GNU_dwo_id, &attr, error));
    return dwk_attr_unsigned(&attr, id, error);
}

static dwk_status split_id(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    if (!unit->info.is_split || dwki_is_type_unit(unit))
        return DWK_NOT_FOUND;
    if (!unit->package)
        return dwk_unit_dwo_id(unit, id, error);
    *id = unit->package_id;
    return DWK_OK;
}

/* A Clang module has an id like a skeleton, but names no file, and has its DIEs in place. */
static dwk_status module_id(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    if (unit->info.is_split || unit->info.type != DWK_UT_compile)
        return DWK_NOT_FOUND;
    dwk_die root;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    if (dwk_die_has_attr(&root, DWK_AT_GNU_dwo_name) || dwk_die_has_attr(&root, DWK_AT_dwo_name))
        return DWK_NOT_FOUND;
    return dwk_unit_dwo_id(unit, id, error);
}

static dwk_status full_id(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    return unit->info.is_split ? split_id(unit, id, error) : module_id(unit, id, error);
}

static dwk_status skeleton_id(const dwk_unit *unit, uint64_t *id, dwk_error *error)
{
    return unit->info.is_split ? DWK_NOT_FOUND : dwk_unit_dwo_id(unit, id, error);
}

/* Of units with one id, the first sorts last, where the search lands. */
static int compare_entries(const void *left, const void *right)
{
    const id_entry *a = left, *b = right;
    return a->id != b->id ? dwki_compare_u64(a->id, b->id)
                          : dwki_compare_u64(b->unit->info.index, a->unit->info.index);
}

static dwk_status index_units(const dwki_unit_table *table, id_reader *read_id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    id_index *index =
        dwki_arena_allocate(arena, 1, sizeof *index + table->count * sizeof(id_entry), error);
    if (!index)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < table->count; i++) {
        id_entry entry = {0, &table->units[i]};
        dwk_error problem;
        dwk_status status =
            entry.unit->problem ? DWK_NOT_FOUND : read_id(entry.unit, &entry.id, &problem);
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &problem);
        if (status == DWK_OK)
            index->entries[index->count++] = entry;
    }
    *result = index;
    return dwki_sort(arena->memory, index->entries, index->count, sizeof(id_entry), compare_entries,
                     error);
}

static dwk_status build_index(const dwk_context *context, id_reader *read_id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    const dwki_unit_table *table;
    DWKI_TRY(dwki_context_units(context, &table, error));
    return index_units(table, read_id, arena, result, error);
}

static dwk_status look_up(const id_index *index, uint64_t id, const dwk_unit **unit)
{
    size_t before = dwki_count_up_to(index->entries, index->count, sizeof(id_entry),
                                     offsetof(id_entry, id), id);
    if (before == 0 || index->entries[before - 1].id != id)
        return DWK_NOT_FOUND;
    *unit = index->entries[before - 1].unit;
    return DWK_OK;
}

static dwk_status find(const dwk_context *context, const dwki_cache *cache, uint64_t id,
                       const dwk_unit **unit, dwk_error *error)
{
    void *index;
    DWKI_TRY(dwki_context_cached(context, cache, &index, error));
    return look_up(index, id, unit);
}

static dwk_status build_types(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    return build_index(context, type_signature, arena, result, error);
}

static dwk_status build_splits(const void *context, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    return build_index(context, full_id, arena, result, error);
}

dwk_status dwk_unit_by_signature(const dwk_context *context, uint64_t signature,
                                 const dwk_unit **unit, dwk_error *error)
{
    static const dwki_cache cache = {build_types};
    return find(context, &cache, signature, unit, error);
}

dwk_status dwki_context_split_unit(const dwk_context *context, uint64_t id, const dwk_unit **unit,
                                   dwk_error *error)
{
    static const dwki_cache cache = {build_splits};
    return find(context, &cache, id, unit, error);
}

dwk_status dwki_skeletons_attach(const dwki_unit_table *table, dwki_arena *arena, dwk_error *error)
{
    size_t split_count = 0;
    for (size_t i = 0; i < table->count; i++)
        split_count += table->units[i].info.is_split;
    if (split_count == 0 || split_count == table->count)
        return DWK_OK;

    void *skeletons, *found;
    DWKI_TRY(index_units(table, skeleton_id, arena, &skeletons, error));
    DWKI_TRY(index_units(table, split_id, arena, &found, error));
    const id_index *splits = found;
    for (size_t i = 0; i < splits->count; i++) {
        const dwk_unit *skeleton;
        if (look_up(skeletons, splits->entries[i].id, &skeleton) == DWK_OK)
            atomic_store(&dwki_mutable_unit(splits->entries[i].unit)->skeleton, skeleton);
    }
    return DWK_OK;
}

const dwk_unit *dwk_unit_skeleton(const dwk_unit *unit)
{
    return atomic_load_explicit(&unit->skeleton, memory_order_acquire);
}
