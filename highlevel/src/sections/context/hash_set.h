/* An open-addressed set of pointers, each with its hash. */
#ifndef DWKI_SECTIONS_HASH_SET_H
#define DWKI_SECTIONS_HASH_SET_H

#include <dwki/memory.h>

/* The sets only save work. So a search gives up after this many slots, and crafted collisions
 * cannot make it slow. */
#define DWKI_MAX_PROBES 64

typedef struct dwki_hash_slot {
    uint64_t hash;
    const void *item;
} dwki_hash_slot;

typedef struct dwki_hash_set {
    dwki_hash_slot *slots;
    size_t capacity;
    size_t count;
} dwki_hash_set;

static inline uint64_t dwki_hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static inline dwki_hash_slot *dwki_hash_probe(const dwki_hash_set *set, uint64_t hash, size_t probe)
{
    return &set->slots[(hash + probe) & (set->capacity - 1)];
}

/* The next slot with that hash, or NULL where the search ends. */
static inline const dwki_hash_slot *dwki_hash_next(const dwki_hash_set *set, uint64_t hash,
                                                   size_t *probe)
{
    while (set->count > 0 && *probe < DWKI_MAX_PROBES) {
        const dwki_hash_slot *slot = dwki_hash_probe(set, hash, (*probe)++);
        if (!slot->item || slot->hash == hash)
            return slot->item ? slot : NULL;
    }
    return NULL;
}

dwk_status dwki_hash_add(dwki_memory *memory, dwki_hash_set *set, uint64_t hash, const void *item,
                         dwk_error *error);

#endif
