/* Finding units: in order, by offset and by id. */
#include "sections/context/layout.h"

/* After this many bad units, the rest of a section is taken to be noise. */
enum {
    MAX_BAD_UNITS = 1000
};

static const dwk_section_id unit_sections[] = {DWK_SECTION_INFO, DWK_SECTION_INFO_DWO,
                                               DWK_SECTION_TYPES, DWK_SECTION_TYPES_DWO};

typedef struct unit_place {
    uint64_t section_key;
    uint64_t offset;
} unit_place;

typedef struct unit_index {
    dwki_unit_table table;
    unit_place *places; /* one for each unit; apart from them, to search in few cache lines */
} unit_index;

/* Headers are read twice, first only to count them, so that the table needs no room to grow. */
typedef struct collector {
    const dwk_context *context;
    dwki_arena *arena;
    unit_index *index;
    size_t room;
    size_t seen;
} collector;

/* Grows in the order of the table. */
static uint64_t section_key(dwk_section_id id, uint32_t instance)
{
    uint64_t rank = 0;
    while (rank < DWKI_COUNT(unit_sections) && unit_sections[rank] != id)
        rank++;
    return rank << 32 | instance;
}

static dwk_status add_unit(collector *c, uint64_t key, const dwk_unit_info *info,
                           const dwk_error *problem, dwk_error *error)
{
    size_t number = c->seen++;
    if (number >= c->room)
        return DWK_OK;
    dwk_unit *unit = &c->index->table.units[number];
    c->index->table.count = c->seen;
    c->index->places[number] = (unit_place){key, info->offset};
    unit->info = *info;
    unit->info.context = c->context;
    unit->info.index = number;
    unit->problem = problem ? dwki_arena_keep(c->arena, problem, 1, sizeof *problem, error) : NULL;
    return problem && !unit->problem ? DWK_E_NO_MEMORY : DWK_OK;
}

static dwk_status add_section(collector *c, const dwk_section *section, dwk_error *error)
{
    uint64_t key = section_key(section->id, section->instance);
    size_t bad_units = 0;
    dwk_unit_info info = {.section = section};
    if (section->problem)
        DWKI_TRY(add_unit(c, key, &info, section->problem, error));
    for (uint64_t offset = 0; offset < section->bytes.size; offset = info.end_offset) {
        dwk_error problem;
        bool bad = dwki_unit_header_read(section, offset, &info, &problem) != DWK_OK;
        if (bad && ++bad_units > MAX_BAD_UNITS) {
            dwki_section_fail(section, DWK_E_LIMIT, "past the limit on bad units in a section",
                              offset, MAX_BAD_UNITS, &problem);
            info.end_offset = section->bytes.size;
        }
        DWKI_TRY(add_unit(c, key, &info, bad ? &problem : NULL, error));
    }
    return DWK_OK;
}

/* A section that does not load counts as one bad unit. */
static dwk_status add_sections(collector *c, dwk_section_id id, dwk_error *error)
{
    for (uint32_t instance = 0;; instance++) {
        const dwk_section *section;
        dwk_error problem;
        dwk_status status = dwk_context_section(c->context, id, instance, &section, &problem);
        if (status == DWK_NOT_FOUND)
            return DWK_OK;
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &problem);
        dwk_unit_info whole = {.end_offset = UINT64_MAX};
        DWKI_TRY(status == DWK_OK
                     ? add_section(c, section, error)
                     : add_unit(c, section_key(id, instance), &whole, &problem, error));
    }
}

static dwk_status collect(collector *c, dwk_error *error)
{
    c->seen = 0;
    for (size_t i = 0; i < DWKI_COUNT(unit_sections); i++)
        DWKI_TRY(add_sections(c, unit_sections[i], error));
    return DWK_OK;
}

static dwk_status build_units(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    collector c = {.context = context, .arena = arena};
    DWKI_TRY(collect(&c, error));
    do {
        c.room = c.seen;
        c.index = dwki_arena_allocate(arena, 1, sizeof *c.index, error);
        dwk_unit *units = dwki_arena_allocate(arena, c.room, sizeof *units, error);
        unit_place *places = dwki_arena_allocate(arena, c.room, sizeof *places, error);
        if (!c.index || !units || !places)
            return DWK_E_NO_MEMORY;
        *c.index = (unit_index){{units, 0}, places};
        DWKI_TRY(collect(&c, error));
    } while (c.seen > c.room); /* a section that failed to load has loaded since */
    *result = c.index;
    DWKI_TRY(dwki_package_attach(context, &c.index->table, arena, error));
    return dwki_skeletons_attach(&c.index->table, arena, error);
}

dwk_status dwki_context_units(const dwk_context *context, const dwki_unit_table **table,
                              dwk_error *error)
{
    static const dwki_cache cache = {build_units};
    void *index;
    DWKI_TRY(dwki_slot_cached(context, &dwki_mutable_context(context)->units, &cache, context,
                              &index, error));
    *table = index;
    return DWK_OK;
}

static dwk_status give_unit(const dwk_unit *found, const dwk_unit **unit, dwk_error *error)
{
    if (found->problem)
        return dwki_fail_again(error, found->problem);
    *unit = found;
    return DWK_OK;
}

dwk_status dwk_unit_count(const dwk_context *context, size_t *count, dwk_error *error)
{
    const dwki_unit_table *table;
    DWKI_TRY(dwki_context_units(context, &table, error));
    *count = table->count;
    return DWK_OK;
}

dwk_status dwk_unit_by_index(const dwk_context *context, size_t index, const dwk_unit **unit,
                             dwk_error *error)
{
    const dwki_unit_table *table;
    DWKI_TRY(dwki_context_units(context, &table, error));
    return index < table->count ? give_unit(&table->units[index], unit, error) : DWK_END;
}

dwk_unit_iter dwk_unit_begin(const dwk_context *context)
{
    return (dwk_unit_iter){.context_ = context};
}

dwk_status dwk_unit_next(dwk_unit_iter *iter, const dwk_unit **unit, dwk_error *error)
{
    if (iter->next_ == SIZE_MAX)
        return DWK_END;
    dwk_status status = dwk_unit_by_index(iter->context_, iter->next_, unit, error);
    iter->next_ = status == DWK_END || status == DWK_E_NO_MEMORY ? SIZE_MAX : iter->next_ + 1;
    return status;
}

dwk_status dwk_unit_at(const dwk_context *context, dwk_section_id id, uint32_t instance,
                       uint64_t offset, const dwk_unit **unit, dwk_error *error)
{
    const dwki_unit_table *table;
    DWKI_TRY(dwki_context_units(context, &table, error));
    const unit_place *places = ((const unit_index *)table)->places;
    uint64_t key = section_key(id, instance);
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const unit_place *place = &places[middle];
        if (place->section_key < key || (place->section_key == key && place->offset <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || places[low - 1].section_key != key ||
        offset >= table->units[low - 1].info.end_offset)
        return DWK_NOT_FOUND;
    return give_unit(&table->units[low - 1], unit, error);
}

const dwk_unit_info *dwk_unit_get_info(const dwk_unit *unit)
{
    return &unit->info;
}
