/* Caches that are built privately and published by compare-and-swap. */
#include "sections/context/layout.h"

typedef struct dwki_cache_node {
    const dwki_cache *cache;
    void *value;
    dwki_arena arena;
    struct dwki_cache_node *next;
} node;

static void release(dwki_memory *memory, node *entry)
{
    dwki_arena_release(&entry->arena);
    dwki_release(memory, entry);
}

void dwki_cache_list_release(dwki_memory *memory, dwki_cache_list *list)
{
    for (node *entry = atomic_exchange(list, NULL), *next; entry; entry = next) {
        next = entry->next;
        release(memory, entry);
    }
}

static void push(dwki_cache_list *list, node *entry)
{
    entry->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &entry->next, entry))
        continue;
}

static dwk_status build(dwki_memory *memory, const dwki_cache *cache, const void *owner,
                        node **result, dwk_error *error)
{
    node *entry = dwki_allocate(memory, 1, sizeof *entry, error);
    if (!entry)
        return DWK_E_NO_MEMORY;
    *entry = (node){.cache = cache, .arena = {.memory = memory}};
    dwki_memory_watch watch = dwki_watch_begin(memory);
    dwk_status status = cache->build(owner, &entry->arena, &entry->value, error);
    status = dwki_watch_end(watch, status, error);
    if (status == DWK_OK)
        *result = entry;
    else
        release(memory, entry);
    return status;
}

dwk_status dwki_slot_cached(const dwk_context *context, _Atomic(void *) *slot,
                            const dwki_cache *cache, const void *owner, void **result,
                            dwk_error *error)
{
    *result = atomic_load_explicit(slot, memory_order_acquire);
    if (*result)
        return DWK_OK;
    dwki_memory *memory = dwki_context_memory(context);
    node *entry;
    DWKI_TRY(build(memory, cache, owner, &entry, error));
    if (atomic_compare_exchange_strong(slot, result, entry->value)) {
        *result = entry->value;
        push(&dwki_mutable_context(context)->slots, entry);
    } else {
        release(memory, entry);
    }
    return DWK_OK;
}

static const node *find(const node *entry, const dwki_cache *cache)
{
    while (entry && entry->cache != cache)
        entry = entry->next;
    return entry;
}

/* The nodes of `list` only point at values. Those are kept by the context, which so need not
 * visit its units when it closes. */
static DWKI_NOINLINE dwk_status add_to_list(const dwk_context *context, dwki_cache_list *list,
                                            const dwki_cache *cache, const void *owner,
                                            void **result, dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(context);
    node *entry;
    DWKI_TRY(build(memory, cache, owner, &entry, error));
    node *link = dwki_arena_allocate(&entry->arena, 1, sizeof *link, error);
    if (!link) {
        release(memory, entry);
        return DWK_E_NO_MEMORY;
    }
    *link = (node){.cache = cache, .value = entry->value, .next = atomic_load(list)};
    const node *found = find(link->next, cache);
    while (!found && !atomic_compare_exchange_weak(list, &link->next, link))
        found = find(link->next, cache);
    *result = found ? found->value : entry->value;
    if (found)
        release(memory, entry);
    else
        push(&dwki_mutable_context(context)->slots, entry);
    return DWK_OK;
}

static inline dwk_status list_cached(const dwk_context *context, dwki_cache_list *list,
                                     const dwki_cache *cache, const void *owner, void **result,
                                     dwk_error *error)
{
    const node *found = find(atomic_load_explicit(list, memory_order_acquire), cache);
    if (!found)
        return add_to_list(context, list, cache, owner, result, error);
    *result = found->value;
    return DWK_OK;
}

dwk_status dwki_context_cached(const dwk_context *context, const dwki_cache *cache, void **result,
                               dwk_error *error)
{
    return list_cached(context, &dwki_mutable_context(context)->caches, cache, context, result,
                       error);
}

dwk_status dwki_unit_cached(const dwk_unit *unit, const dwki_cache *cache, void **result,
                            dwk_error *error)
{
    return list_cached(unit->info.context, &dwki_mutable_unit(unit)->caches, cache, unit, result,
                       error);
}
