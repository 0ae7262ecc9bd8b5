/* Where the DIEs of a unit start, as a bit for each of its bytes. */
#ifndef DWKI_VERIFY_DIE_STARTS_H
#define DWKI_VERIFY_DIE_STARTS_H

#include "verify/verifier.h"

typedef struct dwki_die_starts {
    uint64_t *bits;
    uint64_t *type_bits; /* the same for types alone; may be NULL */
    uint64_t *null_bits; /* the same for null entries; NULL if `type_bits` is */
    uint64_t unit_offset;
    uint64_t known_end; /* the unit's end, or where it stops being readable */
} dwki_die_starts;

static inline size_t dwki_die_starts_words(const dwk_unit_info *info)
{
    return (size_t)((info->end_offset - info->offset) / 64 + 1);
}

/* Walks a unit, and leaves `iter` where that ended. Each array of `starts` has
 * dwki_die_starts_words words, all zero. After a failure they hold the entries before it. */
dwk_status dwki_die_starts_fill(dwki_die_starts *starts, const dwk_unit *unit, dwk_die_iter *iter,
                                dwk_error *error);

/* Answers as dwki_verify_die_at does, for an offset inside the unit. */
static inline dwk_status dwki_die_starts_at(const dwki_die_starts *starts, uint64_t offset)
{
    uint64_t position = offset - starts->unit_offset;
    if (starts->bits[position / 64] >> (position % 64) & 1)
        return DWK_OK;
    return offset < starts->known_end ? DWK_NOT_FOUND : DWK_E_MALFORMED;
}

#endif
