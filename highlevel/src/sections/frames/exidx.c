#include "sections/frames/exidx.h"

typedef struct exidx_lists {
    DWKI_ARRAY(dwki_exidx_span) spans;
    DWKI_ARRAY(dwk_section) tables;
} exidx_lists;

static void note_failure(dwki_exidx_index *index, const dwk_error *failure)
{
    if (index->failure.status == DWK_OK)
        index->failure = *failure;
}

static dwk_status add_entries(dwki_memory *memory, const dwk_section *section,
                              dwki_exidx_index *index, exidx_lists *lists, dwk_error *error)
{
    dwk_exidx_section bytes = dwki_exidx_bytes(section);
    dwk_exidx_entry entry;
    dwk_error failure;
    dwk_status status;
    for (uint64_t i = 0;
         (status = dwk_exidx_entry_by_index(&bytes, i, &entry, &failure)) != DWK_END; i++) {
        if (dwki_in_section(section, status, &failure) != DWK_OK)
            note_failure(index, &failure);
        else
            DWKI_TRY(DWKI_PUSH(memory, &lists->spans, error,
                               (dwki_exidx_span){{entry.function, 0}, section, entry.offset}));
    }
    return DWK_OK;
}

/* A section that fails to load ends the list of those with its name. */
static dwk_status collect(const dwk_context *context, dwk_section_id id, dwki_exidx_index *index,
                          exidx_lists *lists, dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(context);
    const dwk_section *section;
    dwk_error failure;
    dwk_status status;
    for (uint32_t i = 0;
         (status = dwk_context_section(context, id, i, &section, &failure)) == DWK_OK; i++)
        DWKI_TRY(id == DWK_SECTION_ARM_EXTAB ? DWKI_PUSH(memory, &lists->tables, error, *section)
                                             : add_entries(memory, section, index, lists, error));
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status < 0)
        note_failure(index, &failure);
    return DWK_OK;
}

static int compare_spans(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_exidx_span *)left)->range.begin,
                            ((const dwki_exidx_span *)right)->range.begin);
}

static int compare_tables(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_section *)left)->address,
                            ((const dwk_section *)right)->address);
}

/* At most `address`, if that is not in code. */
static uint64_t end_of_code(const dwk_context *context, uint64_t address)
{
    size_t count;
    const dwk_range *code = dwki_context_code(context, &count);
    if (count == 0)
        return (uint64_t)UINT32_MAX + 1;
    size_t before =
        dwki_count_up_to(code, count, sizeof *code, offsetof(dwk_range, begin), address);
    return before > 0 ? code[before - 1].end : 0;
}

/* Gives sorted spans their ends, and returns how many are left that are not empty. */
static size_t close_spans(const dwk_context *context, dwki_exidx_span *spans, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        dwki_exidx_span span = spans[i];
        span.range.end = end_of_code(context, span.range.begin);
        if (i + 1 < count && spans[i + 1].range.begin < span.range.end)
            span.range.end = spans[i + 1].range.begin;
        if (span.range.end > span.range.begin)
            spans[kept++] = span;
    }
    return kept;
}

static dwk_status fill_index(const dwk_context *context, dwki_exidx_index *index,
                             exidx_lists *lists, dwki_arena *arena, dwk_error *error)
{
    DWKI_TRY(collect(context, DWK_SECTION_ARM_EXIDX, index, lists, error));
    if (lists->spans.count == 0)
        return DWK_OK;
    DWKI_TRY(collect(context, DWK_SECTION_ARM_EXTAB, index, lists, error));
    DWKI_TRY(dwki_sort(arena->memory, lists->spans.items, lists->spans.count,
                       sizeof(dwki_exidx_span), compare_spans, error));
    DWKI_TRY(dwki_sort(arena->memory, lists->tables.items, lists->tables.count, sizeof(dwk_section),
                       compare_tables, error));
    index->count = close_spans(context, lists->spans.items, lists->spans.count);
    index->table_count = lists->tables.count;
    index->spans =
        dwki_arena_keep(arena, lists->spans.items, index->count, sizeof *index->spans, error);
    index->tables =
        dwki_arena_keep(arena, lists->tables.items, index->table_count, sizeof(dwk_section), error);
    return index->spans && index->tables ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status build_index(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    dwki_exidx_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    exidx_lists lists = {0};
    dwk_status status = fill_index(context, index, &lists, arena, error);
    dwki_release(arena->memory, lists.spans.items);
    dwki_release(arena->memory, lists.tables.items);
    return status;
}

dwk_status dwki_exidx_index_of(const dwk_context *context, const dwki_exidx_index **index,
                               dwk_error *error)
{
    static const dwki_cache cache = {build_index};
    void *cached;
    DWKI_TRY(dwki_context_cached(context, &cache, &cached, error));
    *index = cached;
    return DWK_OK;
}

const dwki_exidx_span *dwki_exidx_span_at(const dwki_exidx_index *index, uint64_t address)
{
    size_t before = dwki_count_up_to(index->spans, index->count, sizeof *index->spans,
                                     offsetof(dwki_exidx_span, range.begin), address);
    return before > 0 && address < index->spans[before - 1].range.end ? &index->spans[before - 1]
                                                                      : NULL;
}

/* A linker script may put the table in any section, and a file may have no section headers. */
static dwk_status find_holder(const dwk_context *context, const dwk_section *section,
                              dwki_exidx_record *record, dwk_error *error)
{
    const dwki_exidx_index *index;
    DWKI_TRY(dwki_exidx_index_of(context, &index, error));
    uint64_t address = record->entry.program;
    size_t before = dwki_count_up_to(index->tables, index->table_count, sizeof(dwk_section),
                                     offsetof(dwk_section, address), address);
    const dwk_section *table = before > 0 ? &index->tables[before - 1] : NULL;
    if (table && address - table->address < table->bytes.size) {
        record->holder = *table;
        return DWK_OK;
    }
    record->holder = (dwk_section){.address = address,
                                   .name = "segment",
                                   .file = section->file,
                                   .big_endian = section->big_endian};
    dwk_status status = dwki_context_bytes_at(context, address, &record->holder.bytes, error);
    if (status != DWK_NOT_FOUND)
        return status;
    return dwki_section_fail(section, DWK_E_MALFORMED,
                             "the entry's program is at an address that the file does not hold",
                             record->entry.offset, address, error);
}

dwk_status dwki_exidx_read(const dwk_context *context, const dwk_section *section, uint64_t offset,
                           dwki_exidx_record *record, dwk_error *error)
{
    *record = (dwki_exidx_record){.holder = *section};
    dwk_exidx_section bytes = dwki_exidx_bytes(section);
    DWKI_TRY(dwki_in_section(
        section,
        dwk_exidx_entry_by_index(&bytes, offset / DWK_EXIDX_ENTRY_SIZE, &record->entry, error),
        error));
    if (record->entry.kind == DWK_EXIDX_CANNOT_UNWIND)
        return DWK_OK;
    if (record->entry.kind == DWK_EXIDX_IN_TABLE)
        DWKI_TRY(find_holder(context, section, record, error));
    bytes = dwki_exidx_bytes(&record->holder);
    return dwki_in_section(&record->holder,
                           dwk_exidx_program_read(&bytes, &record->entry, &record->program, error),
                           error);
}

dwk_status dwki_exidx_record_row(const dwki_exidx_record *record, dwk_cfi_rule *storage,
                                 size_t capacity, dwk_cfi_row *row, dwk_error *error)
{
    if (record->entry.kind == DWK_EXIDX_CANNOT_UNWIND)
        return DWK_NOT_FOUND;
    return dwki_in_section(&record->holder,
                           dwk_exidx_row(&record->program, storage, capacity, row, error), error);
}
