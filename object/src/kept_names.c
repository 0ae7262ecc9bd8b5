/* Names that errors point to. Each is stored once, so that asking again and again for a missing
 * file takes no more memory. */
#include "internal.h"

enum {
    BUCKET_COUNT = 1024,
};

typedef struct kept_name {
    struct kept_name *next;
    char text[];
} kept_name;

static size_t bucket_of(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash % BUCKET_COUNT;
}

static const char *keep(dwki_object_caches *caches, const char *name)
{
    if (!caches->kept_names)
        caches->kept_names = dwki_allocate(&caches->memory, BUCKET_COUNT, sizeof(void *), NULL);
    if (!caches->kept_names)
        return NULL;
    kept_name **bucket = (kept_name **)caches->kept_names + bucket_of(name);
    for (const kept_name *kept = *bucket; kept; kept = kept->next) {
        if (strcmp(kept->text, name) == 0)
            return kept->text;
    }
    size_t size = strlen(name) + 1;
    kept_name *kept = dwki_allocate_raw(&caches->memory, sizeof *kept + size, 1, NULL);
    if (!kept)
        return NULL;
    kept->next = *bucket;
    *bucket = kept;
    return memcpy(kept->text, name, size);
}

const char *dwki_keep_name(const dwk_object *object, const char *name)
{
    dwki_lock_acquire(&object->caches->kept_lock);
    const char *kept = keep(object->caches, name);
    dwki_lock_release(&object->caches->kept_lock);
    return kept;
}

void dwki_release_kept_names(dwki_object_caches *caches)
{
    kept_name **buckets = (kept_name **)caches->kept_names;
    for (size_t i = 0; buckets && i < BUCKET_COUNT; i++) {
        for (kept_name *kept = buckets[i], *next; kept; kept = next) {
            next = kept->next;
            dwki_release(&caches->memory, kept);
        }
    }
    dwki_release(&caches->memory, caches->kept_names);
}
