#include "backtrace/print/heap.h"

#include <dwki/host.h>

#include <stdalign.h>

/* Blocks have sizes that are powers of two. The unused end of a large one is never touched, so it
 * costs only addresses. */
enum {
    SMALLEST_ORDER = 5,
    ORDERS = 48,
    CHUNK_SIZE = 1 << 20,
    LARGE_BLOCK = CHUNK_SIZE / 8,
};

/* A record lies in its own mapping or an older one, so they are unmapped newest first. */
typedef struct mapping {
    alignas(max_align_t) struct mapping *older;
    dwk_bytes bytes;
} mapping;

typedef struct free_block {
    struct free_block *next;
} free_block;

struct dwki_heap {
    dwki_memory memory;
    _Atomic(mapping *) mappings;
    /* Guards the rest; whoever finds it set does without. Flags that are exchanged are ints, since
     * GCC 12 for RISC-V needs libatomic for anything smaller. */
    atomic_int busy;
    char *unused;
    size_t unused_size;
    free_block *free_blocks[ORDERS];
};

static void remember(dwki_heap *heap, mapping *record, dwk_bytes bytes)
{
    record->bytes = bytes;
    record->older = heap->mappings;
    while (!atomic_compare_exchange_weak(&heap->mappings, &record->older, record)) {
    }
}

static void *map_block(dwki_heap *heap, size_t size)
{
    mapping *record = dwki_map_pages(sizeof *record + size);
    if (!record)
        return NULL;
    remember(heap, record, (dwk_bytes){(const uint8_t *)record, sizeof *record + size});
    return record + 1;
}

static unsigned order_of(size_t size)
{
    unsigned order = SMALLEST_ORDER;
    while (order < ORDERS && (size_t)1 << order < size)
        order++;
    return order;
}

static void *take_block(dwki_heap *heap, unsigned order)
{
    size_t size = (size_t)1 << order;
    free_block *block = heap->free_blocks[order];
    if (block) {
        heap->free_blocks[order] = block->next;
        return block;
    }
    if (size >= LARGE_BLOCK)
        return map_block(heap, size);
    if (size > heap->unused_size) {
        heap->unused = map_block(heap, CHUNK_SIZE);
        heap->unused_size = heap->unused ? CHUNK_SIZE : 0;
        if (!heap->unused)
            return NULL;
    }
    heap->unused_size -= size;
    return heap->unused + heap->unused_size;
}

static void *allocate(void *user, size_t size)
{
    dwki_heap *heap = user;
    unsigned order = order_of(size);
    if (order == ORDERS)
        return NULL;
    if (atomic_exchange(&heap->busy, true))
        return map_block(heap, (size_t)1 << order);
    void *block = take_block(heap, order);
    heap->busy = false;
    return block;
}

static void release(void *user, void *memory, size_t size)
{
    dwki_heap *heap = user;
    if (atomic_exchange(&heap->busy, true))
        return;
    free_block *block = memory;
    free_block **list = &heap->free_blocks[order_of(size)];
    block->next = *list;
    *list = block;
    heap->busy = false;
}

dwki_heap *dwki_heap_open(void)
{
    dwki_heap *heap = dwki_map_pages(sizeof *heap);
    if (heap)
        dwki_memory_init(&heap->memory, &(dwk_allocator){allocate, release, heap}, 0);
    return heap;
}

void dwki_heap_close(dwki_heap *heap)
{
    if (!heap)
        return;
    for (mapping *record = heap->mappings; record;) {
        mapping *older = record->older;
        dwki_unmap(record->bytes);
        record = older;
    }
    dwki_unmap((dwk_bytes){(const uint8_t *)heap, sizeof *heap});
}

dwki_memory *dwki_heap_memory(dwki_heap *heap)
{
    return &heap->memory;
}

dwk_status dwki_heap_adopt_file(dwki_heap *heap, dwk_bytes file, dwk_error *error)
{
    mapping *record = dwki_allocate(&heap->memory, 1, sizeof *record, error);
    if (!record) {
        dwki_unmap(file);
        return DWK_E_NO_MEMORY;
    }
    remember(heap, record, file);
    return DWK_OK;
}
