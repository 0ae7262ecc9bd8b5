/* The hash of Apple's tables and of `.debug_names` (DWARF 5, 7.33). */
#ifndef DWKI_SECTIONS_NAME_HASH_H
#define DWKI_SECTIONS_NAME_HASH_H

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t dwki_name_hash(const char *name)
{
    uint32_t hash = 5381;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        hash = hash * 33 + *c;
    return hash;
}

/* `.debug_names` folds case first. False for a name that is not ASCII, whose hash depends on the
 * producer's version of Unicode. */
static inline bool dwki_folded_name_hash(const char *name, uint32_t *hash)
{
    *hash = 5381;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        if (*c >= 0x80)
            return false;
        *hash = *hash * 33 + (*c >= 'A' && *c <= 'Z' ? *c | 0x20U : *c);
    }
    return true;
}

#endif
