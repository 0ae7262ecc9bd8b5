/* Counted allocation, arenas, growing arrays and sorting, for object and highlevel. Nothing
 * there calls malloc or qsort itself, so a context on another allocator works in a crash. */
#ifndef DWKI_MEMORY_H
#define DWKI_MEMORY_H

#include <dwki/fail.h>

#include <stdatomic.h>

/* An allocator with a limit. Safe from any thread. */
typedef struct dwki_memory {
    dwk_allocator allocator;
    uint64_t limit; /* 0 for none */
    atomic_size_t used;
    struct dwki_memory *outer; /* the one that `allocator` draws on, if it is one of these */
    /* Kept by the outermost alone. */
    atomic_size_t refusals;
    atomic_bool refused_for_limit;
} dwki_memory;

/* A NULL allocator is the C library's. */
void dwki_memory_init(dwki_memory *memory, const dwk_allocator *allocator, uint64_t limit);

/* An allocator whose use counts against `memory`, for an owner inside another. */
dwk_allocator dwki_memory_allocator(dwki_memory *memory);

/* `count` zeroed items, or NULL with DWK_E_NO_MEMORY in `error`. */
void *dwki_allocate(dwki_memory *memory, uint64_t count, size_t size, dwk_error *error);

/* The same, for memory that is about to be overwritten. */
void *dwki_allocate_raw(dwki_memory *memory, uint64_t count, size_t size, dwk_error *error);

/* Unzeroed memory that the caller can do without, at no cost but time: no watch sees a refusal. */
void *dwki_allocate_spare(dwki_memory *memory, size_t size);

/* Readers pass over damaged items, and so would pass over an item that they had no memory for.
 * Whatever must be complete (a cache, a search, a whole job) therefore runs under a watch, which
 * sees every refusal, on any thread, by the owner's allocator and those nested with it. */
typedef struct dwki_memory_watch {
    const dwki_memory *outermost;
    size_t refusals;
} dwki_memory_watch;

static inline dwki_memory_watch dwki_watch_begin(const dwki_memory *memory)
{
    while (memory->outer)
        memory = memory->outer;
    return (dwki_memory_watch){memory,
                               atomic_load_explicit(&memory->refusals, memory_order_relaxed)};
}

static inline bool dwki_watch_saw_refusal(dwki_memory_watch watch)
{
    return atomic_load_explicit(&watch.outermost->refusals, memory_order_relaxed) != watch.refusals;
}

/* `status`, or DWK_E_NO_MEMORY if memory has been refused since the watch began. */
dwk_status dwki_watch_end(dwki_memory_watch watch, dwk_status status, dwk_error *error);

/* Passes `status` on. An owner in another library sees only that its allocator failed: this names
 * the limit in its error, if that was the cause. */
dwk_status dwki_memory_explain(const dwki_memory *memory, dwk_status status, dwk_error *error);

/* A zeroed struct whose first member is the dwki_memory that it is allocated from. */
void *dwki_allocate_owner(const dwk_allocator *allocator, uint64_t limit, size_t size,
                          dwk_error *error);

/* Accepts NULL. */
void dwki_release(dwki_memory *memory, void *block);

/* Blocks that are released together. Starts as {memory}; for one thread at a time. */
typedef struct dwki_arena {
    dwki_memory *memory;
    struct dwki_arena_chunk *chunks;
    size_t used;
    size_t capacity;
} dwki_arena;

/* `count` zeroed items, or NULL with DWK_E_NO_MEMORY in `error`. */
void *dwki_arena_allocate(dwki_arena *arena, uint64_t count, size_t size, dwk_error *error);

/* Copies a finished array to `arena`. NULL if out of memory. */
void *dwki_arena_keep(dwki_arena *arena, const void *items, size_t count, size_t size,
                      dwk_error *error);

/* The strings of a NULL-terminated list, joined. */
char *dwki_arena_join(dwki_arena *arena, const char *const *parts, dwk_error *error);

void dwki_arena_release(dwki_arena *arena);

/* A growing array. Starts zeroed; release `items` with dwki_release. */
#define DWKI_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for `extra` more items. Gives a status. */
#define DWKI_RESERVE(memory, array, extra, error)                                                  \
    ((array)->capacity - (array)->count >= (extra)                                                 \
         ? DWK_OK                                                                                  \
         : dwki_array_grow(memory, (void *)&(array)->items, &(array)->capacity, (array)->count,    \
                           extra, sizeof(*(array)->items), error))

/* Appends an item. Gives a status. */
#define DWKI_PUSH(memory, array, error, ...)                                                       \
    (DWKI_RESERVE(memory, array, 1, error) != DWK_OK                                               \
         ? DWK_E_NO_MEMORY                                                                         \
         : ((array)->items[(array)->count++] = (__VA_ARGS__), DWK_OK))

dwk_status dwki_array_grow(dwki_memory *memory, void *items_field, size_t *capacity, size_t count,
                           size_t extra, size_t size, dwk_error *error);

/* A stable sort, linear on sorted input. It stands in for qsort, which calls malloc. */
dwk_status dwki_sort(dwki_memory *memory, void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *), dwk_error *error);

static inline int dwki_compare_u64(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/* Sorts numbers of 64 bits, or structs that start with one. */
static inline int dwki_compare_first_words(const void *left, const void *right)
{
    return dwki_compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* In items sorted by the uint64_t at `key_offset`, how many have a key of at most `key`. */
static inline size_t dwki_count_up_to(const void *items, size_t count, size_t size,
                                      size_t key_offset, uint64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        const void *field = (const char *)items + (low + half) * size + key_offset;
        bool within = *(const uint64_t *)field <= key;
        low = within ? low + half + 1 : low;
        count = within ? count - half - 1 : half;
    }
    return low;
}

#endif
