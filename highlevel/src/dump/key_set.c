#include "dump/key_set.h"

#include <string.h>

enum {
    FREE_PROBES = 16
};

static struct dwki_key_slot *slot_for(dwki_output_limit *work, const dwki_key_set *set,
                                      uint64_t key)
{
    for (size_t probe = 0;; probe++) {
        struct dwki_key_slot *slot = &set->slots[(key + probe) & (set->capacity - 1)];
        if (slot->number != 0 && slot->key != key)
            continue;
        if (probe > FREE_PROBES)
            dwki_output_limit_charge(work, probe);
        return slot;
    }
}

static bool grow(dwki_output_limit *work, dwki_key_set *set)
{
    dwki_memory *memory = dwki_context_memory(work->context);
    dwki_key_set grown = {NULL, set->capacity ? set->capacity * 2 : 256, set->count};
    grown.slots = dwki_allocate(memory, grown.capacity, sizeof *grown.slots, NULL);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].number != 0)
            *slot_for(work, &grown, set->slots[i].key) = set->slots[i];
    dwki_release(memory, set->slots);
    *set = grown;
    return true;
}

size_t dwki_key_number(dwki_output_limit *work, dwki_key_set *set, uint64_t key)
{
    if (set->count >= set->capacity / 2 && !grow(work, set))
        return 0;
    struct dwki_key_slot *slot = slot_for(work, set, key);
    if (slot->number == 0)
        *slot = (struct dwki_key_slot){key, ++set->count};
    return slot->number;
}

uint64_t dwki_key_mix_text(dwki_output_limit *work, uint64_t key, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    dwki_output_limit_charge(work, size);
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, text + done, sizeof word);
        else
            for (size_t i = size; i > done; i--)
                word = word << 8 | (uint8_t)text[i - 1];
        key = dwki_hash_mix(dwki_hash_mix(key, word), done);
    }
    return dwki_hash_mix(key, size + 1);
}
