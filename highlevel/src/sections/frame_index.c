/* Finds the FDE for an address: sorted, disjoint spans under a table of address buckets. */
#include "sections/frames.h"

typedef struct span {
    dwk_range range;
    uint64_t offset; /* of the FDE */
    const dwki_cached_cie *cie;
} span;

typedef DWKI_ARRAY(span) span_list;

typedef struct frame_index {
    span *spans;
    size_t count;
    /* Bucket i covers `1 << shift` addresses, and holds how many spans start before it. */
    size_t *buckets;
    size_t bucket_count;
    unsigned shift;
    dwk_error failure; /* of the first record that could not be read; its status is 0 if none */
} frame_index;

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
            span found = {record.fde.range, record.entry.offset, dwki_cached_cie_of(record.cie)};
            DWKI_TRY(DWKI_PUSH(dwki_context_memory(context), spans, error, found));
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
static size_t flatten(const span *spans, size_t count, size_t *open, span *out)
{
    size_t depth = 0, written = 0;
    uint64_t at = 0;
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? spans[i].range.begin : UINT64_MAX;
        while (depth > 0 && at < next) {
            span piece = spans[open[depth - 1]];
            if (piece.range.end <= at) {
                depth--;
                continue;
            }
            piece.range = (dwk_range){at, piece.range.end < next ? piece.range.end : next};
            at = piece.range.end;
            if (out)
                out[written] = piece;
            written++;
        }
        at = next;
        if (i < count)
            open[depth++] = i;
    }
    return written;
}

static dwk_status fill_buckets(frame_index *index, dwki_arena *arena, dwk_error *error)
{
    uint64_t first = index->spans[0].range.begin;
    uint64_t extent = index->spans[index->count - 1].range.end - 1 - first;
    while (extent >> index->shift > index->count)
        index->shift++;
    index->bucket_count = (size_t)(extent >> index->shift) + 1;
    index->buckets =
        dwki_arena_allocate(arena, index->bucket_count + 1, sizeof *index->buckets, error);
    if (!index->buckets)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < index->count; i++)
        index->buckets[((index->spans[i].range.begin - first) >> index->shift) + 1]++;
    for (size_t i = 0; i < index->bucket_count; i++)
        index->buckets[i + 1] += index->buckets[i];
    return DWK_OK;
}

static dwk_status index_spans(frame_index *index, span_list *spans, dwki_arena *arena,
                              dwk_error *error)
{
    DWKI_TRY(
        dwki_sort(arena->memory, spans->items, spans->count, sizeof(span), compare_spans, error));
    size_t *open = dwki_allocate_raw(arena->memory, spans->count, sizeof *open, error);
    if (!open)
        return DWK_E_NO_MEMORY;
    index->count = flatten(spans->items, spans->count, open, NULL);
    index->spans = dwki_arena_allocate(arena, index->count, sizeof(span), error);
    if (index->spans)
        flatten(spans->items, spans->count, open, index->spans);
    dwki_release(arena->memory, open);
    return index->spans ? fill_buckets(index, arena, error) : DWK_E_NO_MEMORY;
}

static dwk_status build_index(const dwk_context *context, dwk_section_id id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    frame_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    span_list spans = {0};
    dwk_status status = collect_spans(context, id, &spans, &index->failure, error);
    if (status == DWK_OK && spans.count > 0)
        status = index_spans(index, &spans, arena, error);
    dwki_release(arena->memory, spans.items);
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

static const span *find_span(const frame_index *index, uint64_t address)
{
    if (index->count == 0 || address < index->spans[0].range.begin)
        return NULL;
    uint64_t bucket = (address - index->spans[0].range.begin) >> index->shift;
    if (bucket >= index->bucket_count)
        return NULL;
    size_t before = index->buckets[bucket], within = index->buckets[bucket + 1] - before;
    size_t count = before + dwki_count_up_to(index->spans + before, within, sizeof(span),
                                             offsetof(span, range.begin), address);
    const span *found = &index->spans[count - 1];
    return address < found->range.end ? found : NULL;
}

static dwk_status read_span(const span *found, dwk_frame_record *record, dwk_error *error)
{
    const dwki_frame_table *table = found->cie->table;
    record->section = table->section;
    record->cie = &found->cie->cie;
    dwk_status status = dwk_frame_entry_read(&table->frames, found->offset, &record->entry, error);
    if (status == DWK_OK)
        status = dwk_fde_read(&table->frames, &record->entry, record->cie, &record->fde, error);
    return dwki_in_section(table->section, status, error);
}

dwk_status dwk_frames_find(const dwk_context *context, uint64_t address, dwk_frame_record *record,
                           dwk_error *error)
{
    static const dwki_cache indexes[] = {{build_eh_index}, {build_debug_index}};
    const dwk_error *failure = NULL;
    for (size_t i = 0; i < DWKI_COUNT(indexes); i++) {
        void *cached;
        DWKI_TRY(dwki_context_cached(context, &indexes[i], &cached, error));
        const frame_index *index = cached;
        const span *found = find_span(index, address);
        if (found)
            return read_span(found, record, error);
        if (!failure && index->failure.status != DWK_OK)
            failure = &index->failure;
    }
    return failure ? dwki_fail_again(error, failure) : DWK_NOT_FOUND;
}

dwk_status dwk_frames_row_at(const dwk_context *context, uint64_t address, dwk_cfi_rule *storage,
                             size_t capacity, dwk_cfi_row *row, dwk_frame_record *record,
                             dwk_error *error)
{
    dwk_frame_record own;
    if (!record)
        record = &own;
    DWKI_TRY(dwk_frames_find(context, address, record, error));
    const dwk_error *failure = dwki_cached_cie_of(record->cie)->failure;
    if (failure)
        return dwki_fail_again(error, failure);
    return dwki_in_section(
        record->section,
        dwk_cfi_row_at(record->cie, &record->fde, address, storage, capacity, row, error), error);
}
