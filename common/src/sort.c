#include <dwki/memory.h>

#include <string.h>

typedef struct sorter {
    size_t size;
    int (*compare)(const void *, const void *);
    char *scratch; /* room for half of the items */
} sorter;

/* Most items are a few words, which a call of memcpy would take longer to start on than to copy. */
static void copy_item(char *to, const char *from, size_t size)
{
    if (size < 16 || size > 32) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to, from, 16);
    memcpy(to + size - 16, from + size - 16, 16);
}

static void merge_sort(const sorter *s, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = s->size, left_size = count / 2 * size;
    char *right = items + left_size, *right_end = items + count * size;
    merge_sort(s, items, count / 2);
    merge_sort(s, right, count - count / 2);
    if (s->compare(right - size, right) <= 0)
        return;

    char *left = memcpy(s->scratch, items, left_size), *left_end = left + left_size;
    for (; left < left_end && right < right_end; items += size) {
        char **next = s->compare(left, right) <= 0 ? &left : &right;
        copy_item(items, *next, size);
        *next += size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

dwk_status dwki_sort(dwki_memory *memory, void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *), dwk_error *error)
{
    if (count < 2)
        return DWK_OK;
    sorter s = {size, compare, dwki_allocate_raw(memory, count / 2, size, error)};
    if (!s.scratch)
        return DWK_E_NO_MEMORY;
    merge_sort(&s, items, count);
    dwki_release(memory, s.scratch);
    return DWK_OK;
}
