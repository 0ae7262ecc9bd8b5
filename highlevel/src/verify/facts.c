/* What any area may ask about a file: its sections, its DIEs and its code. */
#include "verify/info/die_starts.h"
#include "verify/info/tags.h"

const dwk_section *dwki_verify_section(dwki_verifier *v, dwk_section_id id, uint32_t instance)
{
    const dwk_section *section;
    dwk_status status = dwk_context_section(v->context, id, instance, &section, NULL);
    if (status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(v);
    if (status != DWK_OK)
        return NULL;
    v->summary.sections |= (uint64_t)1 << id;
    return section;
}

/* The word of a bitmap that is being filled. It is written whole each time, since reading it back
 * would wait for the last write. */
typedef struct open_word {
    uint64_t dies;
    uint64_t types;
    uint64_t nulls;
    uint64_t index;
} open_word;

DWKI_ALWAYS_INLINE void mark(dwki_die_starts starts, open_word *word, const dwk_die *entry)
{
    uint64_t position = entry->offset - starts.unit_offset, bit = (uint64_t)1 << (position % 64);
    uint64_t kept = -(uint64_t)(word->index == position / 64);
    uint64_t die_bit = bit & -(uint64_t)(entry->tag != 0);
    word->index = position / 64;
    starts.bits[word->index] = word->dies = (word->dies & kept) | die_bit;
    if (!starts.type_bits)
        return;
    uint64_t type_bit = die_bit & -(uint64_t)((dwki_tag_kind(entry->tag) & DWKI_TYPE) != 0);
    starts.type_bits[word->index] = word->types = (word->types & kept) | type_bit;
    starts.null_bits[word->index] = word->nulls = (word->nulls & kept) | (bit ^ die_bit);
}

dwk_status dwki_die_starts_fill(dwki_die_starts *starts, const dwk_unit *unit, dwk_die_iter *iter,
                                dwk_error *error)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    starts->unit_offset = info->offset;
    const dwki_die_starts arrays = *starts;
    open_word word = {0};
    uint64_t last = info->root_offset;
    dwk_die entries[128];
    size_t count;
    dwk_status status;
    *iter = dwk_die_begin(unit, DWK_WALK_NULLS);
    while ((status = dwk_die_next_batch(iter, entries, DWKI_COUNT(entries), &count, error)) ==
           DWK_OK) {
        for (size_t i = 0; i < count; i++)
            mark(arrays, &word, &entries[i]);
        last = entries[count - 1].offset;
    }
    starts->known_end = status == DWK_END ? info->end_offset : last;
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status build_die_starts(const void *unit, dwki_arena *arena, void **result,
                                   dwk_error *error)
{
    size_t words = dwki_die_starts_words(dwk_unit_get_info(unit));
    dwki_die_starts *starts = dwki_arena_allocate(arena, 1, sizeof *starts, error);
    if (!starts)
        return DWK_E_NO_MEMORY;
    starts->bits = dwki_arena_allocate(arena, words, sizeof *starts->bits, error);
    if (!starts->bits)
        return DWK_E_NO_MEMORY;
    *result = starts;
    dwk_die_iter iter;
    dwk_error failure;
    dwk_status status = dwki_die_starts_fill(starts, unit, &iter, &failure);
    return status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &failure) : DWK_OK;
}

dwk_status dwki_verify_die_at(dwki_verifier *v, const dwk_unit *unit, uint64_t offset, dwk_die *die)
{
    static const dwki_cache cache = {build_die_starts};
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    if (offset < info->root_offset || offset >= info->end_offset)
        return DWK_NOT_FOUND;
    void *starts;
    dwk_status status = dwki_unit_cached(unit, &cache, &starts, NULL);
    if (status == DWK_OK)
        status = dwki_die_starts_at(starts, offset);
    if (status == DWK_OK && die)
        status = dwk_unit_die_at(unit, offset, die, NULL);
    if (status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(v);
    return status;
}

bool dwki_verify_in_code(const dwk_context *context, dwk_range range)
{
    size_t count;
    const dwk_range *code = dwki_context_code(context, &count);
    if (count == 0)
        return true;
    size_t before =
        dwki_count_up_to(code, count, sizeof *code, offsetof(dwk_range, begin), range.begin);
    return before > 0 && range.end <= code[before - 1].end;
}
