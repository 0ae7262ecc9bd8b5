/* Overlays are sections that share addresses. A context for one of them sees that one's symbols and
 * code there, and so takes its rivals' debug information for that of dropped code. */
#include "open/file_source.h"

typedef DWKI_ARRAY(dwk_range) range_array;

typedef struct overlay_request {
    dwki_file_source *file;
    const dwk_object_section *section;
} overlay_request;

static dwk_range range_of(const dwk_object_section *section)
{
    uint64_t room = UINT64_MAX - section->address;
    return (dwk_range){section->address,
                       section->address + (section->size < room ? section->size : room)};
}

static bool is_rival(const dwk_object_section *section, const dwk_object_section *chosen)
{
    dwk_range a = range_of(section), b = range_of(chosen);
    return section != chosen && a.begin < b.end && b.begin < a.end;
}

dwk_status dwki_file_section_ranges(dwki_file_source *file, uint32_t flags,
                                    const dwk_range **ranges, size_t *count, dwk_error *error)
{
    range_array found = {0};
    dwk_status status = DWK_OK;
    const dwk_object_section *section;
    for (size_t i = 0;
         status == DWK_OK && (section = dwk_object_section_by_index(file->object, i)) != NULL;
         i++) {
        if ((section->flags & flags) == flags &&
            !(file->overlay && is_rival(section, file->overlay)))
            status = DWKI_PUSH(&file->memory, &found, error, range_of(section));
    }
    if (status == DWK_OK && found.count > 0) {
        *count = found.count;
        status = dwki_keep_ranges(&file->arena, found.items, count, ranges, error);
    }
    dwki_release(&file->memory, found.items);
    return status;
}

/* The symbols of the chosen overlay. */
typedef struct placed_symbol {
    uint64_t address;
    const dwk_symbol *symbol;
} placed_symbol;

typedef DWKI_ARRAY(placed_symbol) symbol_array;

/* At one address, the longest comes last. */
static int compare_symbols(const void *left, const void *right)
{
    const dwk_symbol *a = ((const placed_symbol *)left)->symbol;
    const dwk_symbol *b = ((const placed_symbol *)right)->symbol;
    return a->address != b->address ? dwki_compare_u64(a->address, b->address)
                                    : dwki_compare_u64(a->size, b->size);
}

/* Counts them, and lists those that fit. */
static size_t list_symbols(const dwk_object *holder, const dwk_object_section *overlay,
                           symbol_array *symbols)
{
    const dwk_object_section *section =
        dwk_object_section_by_name(holder, overlay->canonical_name, overlay->instance);
    const dwk_symbol *symbol;
    size_t count = 0;
    for (size_t i = 0; section && dwk_object_symbol_by_index(holder, i, &symbol, NULL) == DWK_OK;
         i++) {
        if (symbol->section == section->index && symbol->kind <= DWK_SYMBOL_DATA &&
            symbol->name[0] && count++ < symbols->capacity)
            symbols->items[symbols->count++] = (placed_symbol){symbol->address, symbol};
    }
    return count;
}

static dwk_status build_symbols(const void *context, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    dwki_file_source *file = dwki_file_of(context);
    const dwk_object *holder = dwki_file_symbol_holder(file);
    symbol_array *symbols = *result = dwki_arena_allocate(arena, 1, sizeof *symbols, error);
    if (!symbols)
        return DWK_E_NO_MEMORY;
    symbols->capacity = list_symbols(holder, file->overlay, symbols);
    symbols->items = dwki_arena_allocate(arena, symbols->capacity, sizeof(placed_symbol), error);
    if (!symbols->items)
        return DWK_E_NO_MEMORY;
    list_symbols(holder, file->overlay, symbols);
    DWKI_TRY(dwki_sort(arena->memory, symbols->items, symbols->count, sizeof(placed_symbol),
                       compare_symbols, error));
    /* A label inside a function does not end it. */
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const dwk_symbol *next = symbols->items[i].symbol;
        const dwk_symbol *last = kept > 0 ? symbols->items[kept - 1].symbol : NULL;
        if (!last || next->size > 0 || next->address - last->address >= last->size)
            symbols->items[kept++] = symbols->items[i];
    }
    symbols->count = kept;
    return DWK_OK;
}

dwk_status dwki_overlay_symbol_at(dwki_file_source *file, uint64_t address,
                                  const dwk_symbol **symbol, dwk_error *error)
{
    static const dwki_cache cache = {build_symbols};
    symbol_array *symbols;
    DWKI_TRY(dwki_context_cached(file->context, &cache, (void **)&symbols, error));
    size_t before = dwki_count_up_to(symbols->items, symbols->count, sizeof(placed_symbol),
                                     offsetof(placed_symbol, address), address);
    if (before == 0)
        return DWK_NOT_FOUND;
    *symbol = symbols->items[before - 1].symbol;
    return (*symbol)->size == 0 || address - (*symbol)->address < (*symbol)->size ? DWK_OK
                                                                                  : DWK_NOT_FOUND;
}

static const dwk_object_section *own_section(const dwki_file_source *file,
                                             const dwk_object_section *section)
{
    return section ? dwk_object_section_by_name(file->object, section->canonical_name,
                                                section->instance)
                   : NULL;
}

bool dwki_overlay_hides(const dwki_file_source *file, const dwk_object *holder,
                        const dwk_symbol *symbol)
{
    const dwk_object_section *section =
        file->overlay ? own_section(file, dwk_object_section_by_index(holder, symbol->section))
                      : NULL;
    return section && is_rival(section, file->overlay);
}

static dwk_status build_slots(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    *result = dwki_arena_allocate(arena, dwk_object_section_count(dwk_context_object(context)),
                                  sizeof(_Atomic(void *)), error);
    return *result ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status build_view(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    (void)arena;
    const overlay_request *request = owner;
    dwki_file_source *file = request->file;
    return dwki_file_open_view(file, file->object, file->flags, request->section,
                               (const dwk_context **)result, error);
}

dwk_status dwk_context_for_section(const dwk_context *context, const dwk_object_section *section,
                                   const dwk_context **view, dwk_error *error)
{
    static const dwki_cache slots_cache = {build_slots}, views = {build_view};
    *view = context;
    overlay_request request = {dwki_file_of(context), NULL};
    if (!request.file || !section || !(section->flags & DWK_OBJECT_SECTION_OVERLAY))
        return DWK_OK;
    request.section = own_section(request.file, section);
    if (!request.section || request.section == request.file->overlay)
        return DWK_OK;
    _Atomic(void *) *slots;
    DWKI_TRY(dwki_context_cached(context, &slots_cache, (void **)&slots, error));
    return dwki_slot_cached(context, &slots[request.section->index], &views, &request,
                            (void **)view, error);
}
