#include "sections/info/abbrev_set.h"

#include "sections/info/value.h"

enum {
    MAX_GUESSES = 32,
    /* Bounds the search for two zero bytes, which padded numbers can keep apart. */
    WINDOW = 1024,
};

/* Hashes up to the first two zero bytes. They are at or before the declaration's end, so equal
 * declarations hash alike, with no need to parse them. Returns the size that was hashed, or 0 if
 * they are not near. */
DWKI_ALWAYS_INLINE size_t hash_declaration(dwk_bytes rest, uint64_t *hash)
{
    for (size_t i = 0; i + 8 <= rest.size && i < WINDOW; i += 7) {
        uint64_t word = dwki_load_le64(rest.data + i);
        uint64_t pairs = dwki_zero_bytes(word | word >> 8 | (uint64_t)0xff << 56);
        if (pairs) {
            *hash = dwki_hash_mix(*hash, word & (pairs ^ (pairs - 1)));
            return i + (unsigned)__builtin_ctzll(pairs) / 8 + 2;
        }
        *hash = dwki_hash_mix(*hash, word);
    }
    return 0;
}

static bool is_declared_at(const dwki_abbrev *abbrev, dwk_bytes rest, uint32_t encoding_key)
{
    return abbrev->encoding_key == encoding_key && abbrev->declaration.size <= rest.size &&
           memcmp(abbrev->declaration.data, rest.data, abbrev->declaration.size) == 0;
}

dwk_status dwki_abbrev_intern(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                              dwk_encoding encoding, uint64_t *code, const dwki_abbrev **abbrev,
                              dwk_error *error)
{
    uint64_t offset = dwk_reader_offset(r);
    *code = dwk_reader_left(r) > 0 ? dwk_read_uleb128(r) : 0;
    if (*code == 0)
        return dwk_reader_ok(r) ? DWK_END : dwki_section_status(section, r, error);
    dwk_bytes rest = dwk_reader_rest(r);
    uint32_t key = dwki_encoding_key(encoding);
    uint64_t hash = key;
    hash_declaration(rest, &hash);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&store->abbrevs, hash, &probe));) {
        if (is_declared_at(slot->item, rest, key)) {
            *abbrev = slot->item;
            dwk_reader_skip(r, (*abbrev)->declaration.size);
            return DWK_OK;
        }
    }
    DWKI_TRY(dwki_abbrev_compile(&store->arena, section, offset, encoding, abbrev, error));
    dwk_reader_skip(r, (*abbrev)->declaration.size);
    return dwki_hash_add(store->arena.memory, &store->abbrevs, hash, *abbrev, error);
}

/* What an abbreviation is likely to be, if each before it ends at its first two zero bytes. */
typedef struct guess {
    const uint8_t *start;
    const uint8_t *declaration;
    uint64_t hash;
    dwki_coded_abbrev coded;
} guess;

/* A look-up misses the cache twice, so many are made side by side. */
static size_t look_ahead(const dwki_hash_set *set, dwk_bytes rest, uint32_t key, guess *guesses)
{
    size_t count = 0;
    for (size_t at = 0; count < MAX_GUESSES && at < WINDOW && at + 2 < rest.size; count++) {
        guess *g = &guesses[count];
        g->start = rest.data + at;
        g->coded.code = rest.data[at++];
        if (g->coded.code >= 0x80) {
            if (rest.data[at] >= 0x80)
                break;
            g->coded.code = (g->coded.code & 0x7f) | (uint64_t)rest.data[at++] << 7;
        }
        g->declaration = rest.data + at;
        g->hash = key;
        size_t size = hash_declaration((dwk_bytes){g->declaration, rest.size - at}, &g->hash);
        if (size == 0 || g->coded.code == 0)
            break;
        at += size;
        dwki_prefetch(dwki_hash_probe(set, g->hash, 0), 0);
    }
    for (guess *g = guesses; g < guesses + count; g++) {
        size_t probe = 0;
        const dwki_hash_slot *slot = dwki_hash_next(set, g->hash, &probe);
        g->coded.abbrev = slot ? slot->item : NULL;
        if (slot) {
            dwki_prefetch(slot->item, -1);
            dwki_prefetch(slot->item, offsetof(dwki_abbrev, encoding_key));
        }
    }
    return count;
}

/* Moves the reader past the abbreviation if the guess is right. */
static bool confirm(const guess *g, dwk_reader *r, uint32_t key)
{
    dwk_bytes rest = dwk_reader_rest(r);
    size_t code_size = (size_t)(g->declaration - g->start);
    if (g->start != rest.data || !g->coded.abbrev ||
        !is_declared_at(g->coded.abbrev, (dwk_bytes){g->declaration, rest.size - code_size}, key))
        return false;
    dwk_reader_skip(r, code_size + g->coded.abbrev->declaration.size);
    return true;
}

dwk_status dwki_abbrev_intern_table(dwki_abbrev_store *store, const dwk_section *section,
                                    dwk_reader *r, dwk_encoding encoding, dwk_error *error)
{
    uint32_t key = dwki_encoding_key(encoding);
    guess guesses[MAX_GUESSES];
    const guess *g = guesses, *end = guesses;
    for (store->parsed.count = 0;;) {
        dwk_bytes rest = dwk_reader_rest(r);
        while (g < end && g->start < rest.data)
            g++;
        if (g == end && store->abbrevs.count > 0) {
            g = guesses;
            end = g + look_ahead(&store->abbrevs, rest, key, guesses);
        }
        dwki_coded_abbrev next;
        if (g < end && confirm(g, r, key)) {
            next = g->coded;
        } else {
            dwk_status status =
                dwki_abbrev_intern(store, section, r, encoding, &next.code, &next.abbrev, error);
            if (status != DWK_OK)
                return status == DWK_END ? DWK_OK : status;
        }
        DWKI_TRY(DWKI_PUSH(store->arena.memory, &store->parsed, error, next));
    }
}
