/* Finding a symbol by index, by name and by address. */
#include "internal.h"

static dwk_status read_symbols(const dwk_object *object, dwk_error *error)
{
    object->caches->symbols.count = 0;
    dwki_arena_release(&object->caches->symbol_names);
    return dwki_in_file(object->info.name, object->format->read_symbols(object, error), error);
}

dwk_status dwki_load_symbols(const dwk_object *object, dwk_error *error)
{
    dwki_once *once = &object->caches->symbols_once;
    return DWKI_ONCE(once, read_symbols(object, &once->outcome), error);
}

dwk_status dwk_object_symbol_by_index(const dwk_object *object, size_t index,
                                      const dwk_symbol **symbol, dwk_error *error)
{
    DWKI_TRY(dwki_load_symbols(object, error));
    if (index >= object->caches->symbols.count)
        return DWK_END;
    *symbol = &object->caches->symbols.items[index];
    return DWK_OK;
}

/* Of two names for one thing, the one with the higher rank is preferred. */
static int rank(const dwk_symbol *symbol)
{
    int binding = symbol->flags & DWK_SYMBOL_IS_WEAK     ? 1
                  : symbol->flags & DWK_SYMBOL_IS_GLOBAL ? 2
                                                         : 0;
    return binding + (symbol->kind == DWK_SYMBOL_OTHER ? 0 : 4);
}

static bool names_something(const dwk_symbol *symbol)
{
    return (symbol->flags & DWK_SYMBOL_IS_DEFINED) && symbol->kind <= DWK_SYMBOL_TLS &&
           symbol->name[0];
}

static int compare_names(const void *left, const void *right)
{
    const dwk_symbol *a = *(const dwk_symbol *const *)left;
    const dwk_symbol *b = *(const dwk_symbol *const *)right;
    int order = dwki_compare_names(a->name, b->name);
    return order ? order : (b->flags & DWK_SYMBOL_IS_GLOBAL) - (a->flags & DWK_SYMBOL_IS_GLOBAL);
}

static dwk_status index_names(const dwk_object *object, dwk_error *error)
{
    DWKI_TRY(dwki_load_symbols(object, error));
    dwki_object_caches *caches = object->caches;
    caches->by_name.count = 0;
    for (size_t i = 0; i < caches->symbols.count; i++) {
        const dwk_symbol *symbol = &caches->symbols.items[i];
        if (names_something(symbol))
            DWKI_TRY(DWKI_PUSH(object->memory, &caches->by_name, error, symbol));
    }
    return dwki_sort(object->memory, (void *)caches->by_name.items, caches->by_name.count,
                     sizeof(void *), compare_names, error);
}

dwk_status dwk_object_symbol_by_name(const dwk_object *object, const char *name,
                                     const dwk_symbol **symbol, dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    dwki_once *once = &caches->by_name_once;
    DWKI_TRY(DWKI_ONCE(once, index_names(object, &once->outcome), error));
    size_t low = 0;
    size_t high = caches->by_name.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dwki_compare_names(caches->by_name.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < caches->by_name.count; low++) {
        const dwk_symbol *candidate = caches->by_name.items[low];
        if (strcmp(candidate->name, name) == 0) {
            *symbol = candidate;
            return DWK_OK;
        }
        if (dwki_compare_names(candidate->name, name) != 0)
            break;
    }
    return DWK_NOT_FOUND;
}

static bool covers_addresses(const dwk_object *object, const dwk_symbol *symbol)
{
    return names_something(symbol) && symbol->kind != DWK_SYMBOL_TLS &&
           symbol->section != DWK_NO_SECTION &&
           (object->sections.items[symbol->section].public.flags & DWK_OBJECT_SECTION_ALLOCATED);
}

static uint64_t furthest_end(const dwk_object *object, const dwk_symbol *symbol)
{
    const dwk_object_section *section = &object->sections.items[symbol->section].public;
    return symbol->size ? dwki_end_of(symbol->address, symbol->size)
                        : dwki_end_of(section->address, section->size);
}

/* Outer symbols come before inner ones, and the best of equals comes last. */
static int compare_spans(const void *left, const void *right)
{
    const dwki_symbol_span *a = left;
    const dwki_symbol_span *b = right;
    if (a->begin != b->begin)
        return dwki_compare_u64(a->begin, b->begin);
    if (a->symbol->size != b->symbol->size)
        return dwki_compare_u64(b->symbol->size, a->symbol->size);
    int order = rank(a->symbol) - rank(b->symbol);
    return order ? order : (a->symbol < b->symbol) - (a->symbol > b->symbol);
}

/* A sweep up the addresses, which turns nested symbols into disjoint spans. */
typedef struct sweep {
    const dwk_object *object;
    dwki_symbol_span *open; /* the symbols that cover the sweep's address, innermost last */
    size_t depth;
} sweep;

static const dwk_symbol *innermost(const sweep *s)
{
    return s->depth > 0 ? s->open[s->depth - 1].symbol : NULL;
}

static void start_span(const sweep *s, uint64_t address)
{
    dwki_object_caches *caches = s->object->caches;
    caches->spans.items[caches->spans.count++] = (dwki_symbol_span){address, innermost(s)};
}

static void sweep_to(sweep *s, uint64_t address)
{
    while (s->depth > 0) {
        uint64_t end = furthest_end(s->object, innermost(s));
        if (end > address)
            return;
        while (s->depth > 0 && furthest_end(s->object, innermost(s)) <= end)
            s->depth--;
        start_span(s, end);
    }
}

/* The stack of open symbols reuses the part of `sorted` that has been passed. */
static void flatten(const dwk_object *object, dwki_symbol_span *sorted, size_t count)
{
    sweep s = {object, sorted, 0};
    for (size_t i = 0; i < count; i++) {
        dwki_symbol_span next = sorted[i];
        sweep_to(&s, next.begin);
        if (s.depth > 0 && innermost(&s)->size == 0)
            s.depth--;
        if (s.depth > 0 && next.symbol->size == 0)
            continue;
        s.open[s.depth++] = next;
        start_span(&s, next.begin);
    }
    sweep_to(&s, UINT64_MAX);
}

static dwk_status index_addresses(const dwk_object *object, dwk_error *error)
{
    DWKI_TRY(dwki_load_symbols(object, error));
    dwki_object_caches *caches = object->caches;
    dwki_symbol_span *sorted =
        dwki_allocate_raw(object->memory, caches->symbols.count, sizeof *sorted, error);
    if (!sorted)
        return DWK_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < caches->symbols.count; i++) {
        const dwk_symbol *symbol = &caches->symbols.items[i];
        if (covers_addresses(object, symbol) && symbol->address < furthest_end(object, symbol))
            sorted[count++] = (dwki_symbol_span){symbol->address, symbol};
    }
    dwk_status status =
        dwki_sort(object->memory, sorted, count, sizeof *sorted, compare_spans, error);
    if (status == DWK_OK)
        status = DWKI_RESERVE(object->memory, &caches->spans, 2 * count, error);
    if (status == DWK_OK)
        flatten(object, sorted, count);
    dwki_release(object->memory, sorted);
    return status;
}

dwk_status dwk_object_symbol_at(const dwk_object *object, uint64_t address,
                                const dwk_symbol **symbol, dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    dwki_once *once = &caches->spans_once;
    DWKI_TRY(DWKI_ONCE(once, index_addresses(object, &once->outcome), error));
    size_t count = dwki_count_up_to(caches->spans.items, caches->spans.count,
                                    sizeof(dwki_symbol_span), 0, address);
    if (count == 0 || !caches->spans.items[count - 1].symbol)
        return DWK_NOT_FOUND;
    *symbol = caches->spans.items[count - 1].symbol;
    return DWK_OK;
}
