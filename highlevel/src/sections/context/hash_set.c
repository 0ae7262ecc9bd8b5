#include "sections/context/hash_set.h"

static void place(dwki_hash_set *set, dwki_hash_slot entry)
{
    for (size_t probe = 0; probe < DWKI_MAX_PROBES; probe++) {
        dwki_hash_slot *slot = dwki_hash_probe(set, entry.hash, probe);
        if (!slot->item) {
            *slot = entry;
            set->count++;
            return;
        }
    }
}

dwk_status dwki_hash_add(dwki_memory *memory, dwki_hash_set *set, uint64_t hash, const void *item,
                         dwk_error *error)
{
    if (set->count >= set->capacity / 2) {
        dwki_hash_set grown = {NULL, set->capacity ? set->capacity * 4 : 64, 0};
        grown.slots = dwki_allocate(memory, grown.capacity, sizeof *grown.slots, error);
        if (!grown.slots)
            return DWK_E_NO_MEMORY;
        for (size_t i = 0; i < set->capacity; i++) {
            if (set->slots[i].item)
                place(&grown, set->slots[i]);
        }
        dwki_release(memory, set->slots);
        *set = grown;
    }
    place(set, (dwki_hash_slot){hash, item});
    return DWK_OK;
}
