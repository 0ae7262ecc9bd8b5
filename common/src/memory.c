#include <dwki/host.h>
#include <dwki/memory.h>

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct block_header {
    alignas(max_align_t) size_t size;
} block_header;

struct dwki_arena_chunk {
    alignas(max_align_t) struct dwki_arena_chunk *older;
};

enum {
    FIRST_CHUNK_SIZE = 512,
    LARGEST_CHUNK_SIZE = 256 * 1024,
};

static void *libc_allocate(void *user, size_t size)
{
    (void)user;
    void *block = malloc(size);
    /* A large block is an inflated section or a table that is filled at once. On small pages, the
     * faults take a third as long as inflating does. */
    dwki_prefer_huge_pages(block, size);
    return block;
}

static void libc_release(void *user, void *block, size_t size)
{
    (void)user;
    (void)size;
    free(block);
}

static void *nested_allocate(void *memory, size_t size)
{
    return dwki_allocate_raw(memory, size, 1, NULL);
}

static void nested_release(void *memory, void *block, size_t size)
{
    (void)size;
    dwki_release(memory, block);
}

void dwki_memory_init(dwki_memory *memory, const dwk_allocator *allocator, uint64_t limit)
{
    memory->allocator = allocator ? *allocator : (dwk_allocator){libc_allocate, libc_release, NULL};
    memory->limit = limit;
    memory->outer = memory->allocator.allocate == nested_allocate ? memory->allocator.user : NULL;
    atomic_init(&memory->used, 0);
    atomic_init(&memory->refusals, 0);
    atomic_init(&memory->refused_for_limit, false);
}

dwk_allocator dwki_memory_allocator(dwki_memory *memory)
{
    return (dwk_allocator){nested_allocate, nested_release, memory};
}

static bool too_large(uint64_t count, size_t size, dwk_error *error)
{
    if (size == 0 || count <= SIZE_MAX / 2 / size)
        return false;
    dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    return true;
}

static void *take(dwki_memory *memory, size_t size, bool *past_limit)
{
    size_t total = sizeof(block_header) + size;
    uint64_t used = atomic_fetch_add_explicit(&memory->used, total, memory_order_relaxed);
    *past_limit = memory->limit != 0 && used + total > memory->limit;
    block_header *header = NULL;
    if (!*past_limit)
        header = memory->outer ? take(memory->outer, total, past_limit)
                               : memory->allocator.allocate(memory->allocator.user, total);
    if (!header) {
        atomic_fetch_sub_explicit(&memory->used, total, memory_order_relaxed);
        return NULL;
    }
    header->size = total;
    return header + 1;
}

static dwk_status refuse(bool past_limit, dwk_error *error)
{
    return dwki_fail(error, DWK_E_NO_MEMORY,
                     past_limit ? "past the memory limit" : "out of memory");
}

void *dwki_allocate_raw(dwki_memory *memory, uint64_t count, size_t size, dwk_error *error)
{
    if (too_large(count, size, error))
        return NULL;
    bool past_limit;
    void *block = take(memory, (size_t)count * size, &past_limit);
    if (block)
        return block;
    while (memory->outer)
        memory = memory->outer;
    atomic_store(&memory->refused_for_limit, past_limit);
    atomic_fetch_add(&memory->refusals, 1);
    refuse(past_limit, error);
    return NULL;
}

void *dwki_allocate_spare(dwki_memory *memory, size_t size)
{
    bool past_limit;
    return take(memory, size, &past_limit);
}

dwk_status dwki_watch_end(dwki_memory_watch watch, dwk_status status, dwk_error *error)
{
    if (status == DWK_E_NO_MEMORY || !dwki_watch_saw_refusal(watch))
        return status;
    return refuse(atomic_load(&watch.outermost->refused_for_limit), error);
}

dwk_status dwki_memory_explain(const dwki_memory *memory, dwk_status status, dwk_error *error)
{
    if (status != DWK_E_NO_MEMORY)
        return status;
    const dwki_memory *outermost = dwki_watch_begin(memory).outermost;
    return atomic_load(&outermost->refused_for_limit) ? refuse(true, error) : status;
}

void *dwki_allocate(dwki_memory *memory, uint64_t count, size_t size, dwk_error *error)
{
    void *block = dwki_allocate_raw(memory, count, size, error);
    return block ? memset(block, 0, (size_t)count * size) : NULL;
}

void *dwki_allocate_owner(const dwk_allocator *allocator, uint64_t limit, size_t size,
                          dwk_error *error)
{
    dwki_memory first;
    dwki_memory_init(&first, allocator, limit);
    dwki_memory *owner = dwki_allocate(&first, 1, size, error);
    if (owner) {
        dwki_memory_init(owner, allocator, limit);
        atomic_store(&owner->used, atomic_load(&first.used));
    }
    return owner;
}

void dwki_release(dwki_memory *memory, void *block)
{
    if (!block)
        return;
    block_header *header = (block_header *)block - 1;
    atomic_fetch_sub_explicit(&memory->used, header->size, memory_order_relaxed);
    memory->allocator.release(memory->allocator.user, header, header->size);
}

void *dwki_arena_allocate(dwki_arena *arena, uint64_t count, size_t size, dwk_error *error)
{
    if (too_large(count, size, error))
        return NULL;
    size_t total = ((size_t)count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->chunks || total > arena->capacity - arena->used) {
        size_t capacity = arena->capacity < LARGEST_CHUNK_SIZE / 2
                              ? arena->capacity * 2 + FIRST_CHUNK_SIZE
                              : LARGEST_CHUNK_SIZE;
        capacity = capacity < total ? total : capacity;
        struct dwki_arena_chunk *chunk =
            dwki_allocate_raw(arena->memory, sizeof *chunk + capacity, 1, error);
        if (!chunk)
            return NULL;
        chunk->older = arena->chunks;
        *arena = (dwki_arena){arena->memory, chunk, 0, capacity};
    }
    char *block = (char *)(arena->chunks + 1) + arena->used;
    arena->used += total;
    return memset(block, 0, total);
}

void *dwki_arena_keep(dwki_arena *arena, const void *items, size_t count, size_t size,
                      dwk_error *error)
{
    void *kept = dwki_arena_allocate(arena, count, size, error);
    return kept && count > 0 ? memcpy(kept, items, count * size) : kept;
}

char *dwki_arena_join(dwki_arena *arena, const char *const *parts, dwk_error *error)
{
    uint64_t size = 1;
    for (size_t i = 0; parts[i]; i++)
        size += strlen(parts[i]);
    char *joined = dwki_arena_allocate(arena, size, 1, error);
    char *end = joined;
    for (size_t i = 0; joined && parts[i]; i++)
        end = stpcpy(end, parts[i]);
    return joined;
}

void dwki_arena_release(dwki_arena *arena)
{
    while (arena->chunks) {
        struct dwki_arena_chunk *older = arena->chunks->older;
        dwki_release(arena->memory, arena->chunks);
        arena->chunks = older;
    }
    arena->used = arena->capacity = 0;
}

dwk_status dwki_array_grow(dwki_memory *memory, void *items_field, size_t *capacity, size_t count,
                           size_t extra, size_t size, dwk_error *error)
{
    if (too_large(extra, size, error))
        return DWK_E_NO_MEMORY;
    uint64_t wanted = (uint64_t)count + (extra > count ? extra : count) + 8;
    void *grown = dwki_allocate_raw(memory, wanted, size, error);
    if (!grown)
        return DWK_E_NO_MEMORY;
    void *old;
    memcpy((void *)&old, items_field, sizeof old);
    if (count > 0)
        memcpy(grown, old, count * size);
    dwki_release(memory, old);
    memcpy(items_field, (const void *)&grown, sizeof grown);
    *capacity = (size_t)wanted;
    return DWK_OK;
}
