/* Finds the FDE for an address: sorted, disjoint spans under a table of address buckets. A look-up
 * in a large library is a chain of cache misses, so both are kept small. */
#include "sections/frames/frame_index.h"

typedef struct span {
    dwk_range range;
    dwki_fde_place fde;
} span;

typedef struct span_list {
    DWKI_ARRAY(span) spans;
    DWKI_ARRAY(const dwki_cached_cie *) cies; /* those of each section in turn */
    const dwki_frame_table *table;            /* the last of those sections */
} span_list;

static dwk_status add_span(dwki_memory *memory, span_list *list, const dwk_frame_record *record,
                           dwk_error *error)
{
    const dwki_cached_cie *cie = dwki_cached_cie_of(record->cie);
    const dwki_frame_table *table = cie->table;
    if (table != list->table) {
        DWKI_TRY(DWKI_RESERVE(memory, &list->spans, table->fde_count, error));
        for (size_t i = 0; i < table->cie_count; i++)
            DWKI_TRY(DWKI_PUSH(memory, &list->cies, error, &table->cies[i]));
        list->table = table;
    }
    if (record->entry.offset > UINT32_MAX || list->spans.count >= INT32_MAX ||
        list->cies.count > UINT32_MAX)
        return dwki_section_fail(record->section, DWK_E_LIMIT,
                                 "FDEs are indexed only in a section's first 4 GiB",
                                 record->entry.offset, UINT32_MAX, error);
    size_t index = list->cies.count - table->cie_count + (size_t)(cie - table->cies);
    span added = {record->fde.range, {(uint32_t)record->entry.offset, (uint32_t)index}};
    return DWKI_PUSH(memory, &list->spans, error, added);
}

static dwk_status collect_spans(const dwk_context *context, dwk_section_id id, span_list *spans,
                                dwk_error *first_failure, dwk_error *error)
{
    dwk_frames_iter iter = dwk_frames_begin(context, id);
    dwk_frame_record record;
    dwk_error failure;
    dwk_status status;
    const dwk_section *terminated = NULL; /* what follows a terminator need not be records */
    while ((status = dwk_frames_next(&iter, &record, &failure)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status != DWK_OK) {
            if (first_failure->status == DWK_OK && (!terminated || terminated != record.section))
                *first_failure = failure;
        } else if (record.entry.kind == DWK_FRAME_TERMINATOR) {
            terminated = record.section;
        } else if (dwk_frames_is_live(context, &record)) {
            DWKI_TRY(add_span(dwki_context_memory(context), spans, &record, error));
        }
    }
    return DWK_OK;
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    return a->range.begin != b->range.begin ? dwki_compare_u64(a->range.begin, b->range.begin)
                                            : dwki_compare_u64(b->range.end, a->range.end);
}

/* Cuts sorted spans into disjoint ones, in which the span that starts last wins. Returns how many
 * there are, and writes them unless `out` is NULL. `open` has room for `count` indexes. */
static size_t flatten(const span *spans, size_t count, size_t *open, dwki_frame_piece *out)
{
    size_t depth = 0, written = 0;
    uint64_t at = 0;
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? spans[i].range.begin : UINT64_MAX;
        while (depth > 0 && at < next) {
            const span *top = &spans[open[depth - 1]];
            if (top->range.end <= at) {
                depth--;
                continue;
            }
            if (out)
                out[written] = (dwki_frame_piece){at, top->fde};
            at = top->range.end;
            written++;
        }
        at = next;
        if (i < count)
            open[depth++] = i;
    }
    return written;
}

static dwk_status fill_buckets(dwki_frame_index *index, dwki_arena *arena, dwk_error *error)
{
    uint64_t extent = index->range.end - 1 - index->range.begin;
    while (extent >> index->shift > index->count / 4 + 1)
        index->shift++;
    size_t count = (size_t)(extent >> index->shift) + 1, before = 0, central = 0;
    index->buckets = dwki_arena_allocate(arena, count + 1, sizeof *index->buckets, error);
    if (!index->buckets)
        return DWK_E_NO_MEMORY;
    const dwki_frame_table *first = index->cies[0]->table;
    index->first_section = first->frames.bytes.data;
    for (size_t i = 0; i <= count; i++) {
        while (before < index->count &&
               (index->pieces[before].begin - index->range.begin) >> index->shift < i)
            before++;
        uint64_t middle = ((uint64_t)i << index->shift) + ((uint64_t)1 << index->shift) / 2;
        while (central + 1 < index->count &&
               index->pieces[central + 1].begin - index->range.begin <= middle)
            central++;
        dwki_fde_place likely = index->pieces[central].fde;
        index->buckets[i] = (dwki_frame_bucket){(uint32_t)before,
                                                likely.cie < first->cie_count ? likely.offset : 0};
    }
    return DWK_OK;
}

static dwk_status index_spans(dwki_frame_index *index, span_list *list, dwki_arena *arena,
                              dwk_error *error)
{
    span *spans = list->spans.items;
    size_t count = list->spans.count;
    DWKI_TRY(dwki_sort(arena->memory, spans, count, sizeof(span), compare_spans, error));
    index->range = spans[0].range;
    for (size_t i = 0; i < count; i++)
        if (spans[i].range.end > index->range.end)
            index->range.end = spans[i].range.end;
    index->cies = dwki_arena_allocate(arena, list->cies.count, sizeof(void *), error);
    if (!index->cies)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < list->cies.count; i++)
        index->cies[i] = list->cies.items[i];

    size_t *open = dwki_allocate_raw(arena->memory, count, sizeof *open, error);
    if (!open)
        return DWK_E_NO_MEMORY;
    index->count = flatten(spans, count, open, NULL);
    index->pieces = dwki_arena_allocate(arena, index->count, sizeof(dwki_frame_piece), error);
    if (index->pieces)
        flatten(spans, count, open, index->pieces);
    dwki_release(arena->memory, open);
    return index->pieces ? fill_buckets(index, arena, error) : DWK_E_NO_MEMORY;
}

static dwk_status build_index(const dwk_context *context, dwk_section_id id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    dwki_frame_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    span_list list = {0};
    dwk_status status = collect_spans(context, id, &list, &index->failure, error);
    if (status == DWK_OK && list.spans.count > 0)
        status = index_spans(index, &list, arena, error);
    dwki_release(arena->memory, list.spans.items);
    dwki_release(arena->memory, list.cies.items);
    return status;
}

static dwk_status build_eh_index(const void *context, dwki_arena *arena, void **result,
                                 dwk_error *error)
{
    return build_index(context, DWK_SECTION_EH_FRAME, arena, result, error);
}

static dwk_status build_debug_index(const void *context, dwki_arena *arena, void **result,
                                    dwk_error *error)
{
    return build_index(context, DWK_SECTION_FRAME, arena, result, error);
}

/* A record often runs on into the next cache line. */
static void prefetch(const uint8_t *bytes, uint32_t offset)
{
    dwki_prefetch(bytes, offset);
    dwki_prefetch(bytes, (int64_t)offset + 64);
}

dwk_status dwki_frame_index_read(const dwki_frame_index *index, dwki_fde_place place,
                                 dwk_frame_record *record, dwk_error *error)
{
    const dwki_frame_table *table = index->cies[place.cie]->table;
    prefetch(table->frames.bytes.data, place.offset);
    record->section = table->section;
    record->cie = &index->cies[place.cie]->cie;
    dwk_status status = dwk_frame_entry_read(&table->frames, place.offset, &record->entry, error);
    if (status == DWK_OK)
        status = dwki_read_fde(table, record, error);
    if (status == DWK_OK)
        dwki_place_fde(table, &record->fde);
    return dwki_in_section(table->section, status, error);
}

static dwk_status find_fde(const dwki_frame_index *index, uint64_t address,
                           dwk_frame_record *record, dwk_error *error)
{
    if (address < index->range.begin || address >= index->range.end)
        return DWK_NOT_FOUND;
    const dwki_frame_bucket *near = &index->buckets[(address - index->range.begin) >> index->shift];
    prefetch(index->first_section, near->likely_offset);
    const dwki_frame_piece *pieces = index->pieces + near->pieces_before;
    pieces +=
        dwki_count_up_to(pieces, near[1].pieces_before - near->pieces_before,
                         sizeof(dwki_frame_piece), offsetof(dwki_frame_piece, begin), address);
    DWKI_TRY(dwki_frame_index_read(index, pieces[-1].fde, record, error));
    return address < record->fde.range.end ? DWK_OK : DWK_NOT_FOUND;
}

/* In the order in which they are asked. */
static const dwki_cache indexes[] = {{build_eh_index}, {build_debug_index}};

dwk_status dwki_frames_find_in(const dwk_context *context, dwk_section_id id, uint64_t address,
                               dwk_frame_record *record, dwki_frame_index **holder,
                               dwk_error *error)
{
    void *cached;
    DWKI_TRY(dwki_context_cached(context, &indexes[id == DWK_SECTION_FRAME], &cached, error));
    const dwki_frame_index *index = *holder = cached;
    dwk_status status = find_fde(index, address, record, error);
    return status == DWK_NOT_FOUND && index->failure.status != DWK_OK
               ? dwki_fail_again(error, &index->failure)
               : status;
}

/* Damage in `.eh_frame` is told only if `.debug_frame` cannot stand in. */
static dwk_status find_in_indexes(const dwk_context *context, uint64_t address,
                                  dwk_frame_record *record, dwki_frame_index **holder,
                                  dwk_error *error)
{
    dwk_status first =
        dwki_frames_find_in(context, DWK_SECTION_EH_FRAME, address, record, holder, error);
    if (first == DWK_OK || first == DWK_E_NO_MEMORY)
        return first;
    dwk_error failure;
    dwk_status second =
        dwki_frames_find_in(context, DWK_SECTION_FRAME, address, record, holder, &failure);
    if (second == DWK_E_NO_MEMORY || (second < 0 && first >= 0))
        return dwki_fail_again(error, &failure);
    return second == DWK_OK ? DWK_OK : first;
}

dwk_status dwki_frames_row_of(const dwk_context *context, dwki_frame_index *holder,
                              const dwk_frame_record *record, uint64_t address,
                              dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                              dwk_error *error)
{
    if (dwki_row_table_find(holder, address, storage, capacity, row))
        return DWK_OK;
    dwki_row_table_note_miss(context, holder);
    const dwk_error *failure = dwki_cached_cie_of(record->cie)->failure;
    if (failure)
        return dwki_fail_again(error, failure);
    return dwki_in_section(
        record->section,
        dwk_cfi_row_at(record->cie, &record->fde, address, storage, capacity, row, error), error);
}

dwk_status dwk_frames_find(const dwk_context *context, uint64_t address, dwk_frame_record *record,
                           dwk_error *error)
{
    dwki_frame_index *holder;
    return find_in_indexes(context, address, record, &holder, error);
}

dwk_status dwk_frames_row_at(const dwk_context *context, uint64_t address, dwk_cfi_rule *storage,
                             size_t capacity, dwk_cfi_row *row, dwk_frame_record *record,
                             dwk_error *error)
{
    void *first;
    DWKI_TRY(dwki_context_cached(context, &indexes[0], &first, error));
    if (!record && dwki_row_table_find(first, address, storage, capacity, row))
        return DWK_OK;

    dwk_frame_record own;
    dwki_frame_index *holder;
    if (!record)
        record = &own;
    DWKI_TRY(find_in_indexes(context, address, record, &holder, error));
    return dwki_frames_row_of(context, holder, record, address, storage, capacity, row, error);
}
