/* Tells things apart by a 64-bit hash of what names them. Unlike a dwki_hash_set, it never forgets
 * one: crafted collisions are charged to a limit instead. */
#ifndef DWKI_DUMP_KEY_SET_H
#define DWKI_DUMP_KEY_SET_H

#include "dump/output_limit.h"
#include "sections/context/hash_set.h"

/* Starts zeroed. `slots` comes from the memory of the limit's context. */
typedef struct dwki_key_set {
    struct dwki_key_slot {
        uint64_t key;
        size_t number; /* from 1, in order of arrival; 0 in a free slot */
    } *slots;
    size_t capacity;
    size_t count;
} dwki_key_set;

/* Adds a key if it is new, and gives its number. 0 if there is no memory for it. */
size_t dwki_key_number(dwki_output_limit *work, dwki_key_set *set, uint64_t key);

/* Starts to load what dwki_key_number will need for this key. */
static inline void dwki_key_prefetch(const dwki_key_set *set, uint64_t key)
{
    if (set->slots)
        dwki_prefetch(set->slots, (int64_t)((key & (set->capacity - 1)) * sizeof *set->slots));
}

/* Mixes a string, which may be NULL, into a key. */
uint64_t dwki_key_mix_text(dwki_output_limit *work, uint64_t key, const char *text);

#endif
