/* Walks frame sections, and keeps their CIEs. */
#include "sections/frames/frames.h"

#include "sections/context/layout.h"

enum {
    RECORDS_TRIED = 4096, /* many, since any number may be those of dropped code */
    READ_AHEAD = 1024,    /* bytes */
};

typedef struct table_request {
    const dwk_context *context;
    const dwk_section *section;
} table_request;

/* A slot for the table of each instance of a section. */
typedef struct table_slots {
    uint32_t count;
    _Atomic(void *) *slots;
} table_slots;

static dwk_status keep_failure(dwki_cached_cie *cached, dwk_error failure, dwki_arena *arena,
                               dwk_error *error)
{
    dwk_error *kept = dwki_arena_allocate(arena, 1, sizeof *kept, error);
    if (!kept)
        return DWK_E_NO_MEMORY;
    dwki_in_section(cached->table->section, failure.status, &failure);
    *kept = failure;
    cached->failure = kept;
    return DWK_OK;
}

static dwk_status read_cie(dwki_cached_cie *cached, dwk_cfi_rule *storage, dwki_arena *arena,
                           dwk_error *error)
{
    dwk_error failure;
    dwk_cfi_state state;
    cached->readable =
        dwk_cie_read(&cached->table->frames, cached->offset, &cached->cie, &failure) == DWK_OK;
    if (!cached->readable || dwk_cfi_state_from_cie(&state, &cached->cie, storage,
                                                    DWKI_CFI_RULE_LIMIT, &failure) != DWK_OK)
        return keep_failure(cached, failure, arena, error);

    size_t count = state.row.rule_count;
    dwk_cfi_row *row = dwki_arena_allocate(arena, 1, sizeof *row, error);
    dwk_cfi_rule *rules = dwki_arena_keep(arena, state.row.rules, count, sizeof *rules, error);
    if (!row || !rules)
        return DWK_E_NO_MEMORY;
    *row = state.row;
    row->rules = rules;
    cached->cie.initial_row = row;
    return DWK_OK;
}

static dwk_status read_cies(dwki_frame_table *table, const uint64_t *offsets, size_t count,
                            dwki_arena *arena, dwk_error *error)
{
    table->cies = dwki_arena_allocate(arena, count + 1, sizeof *table->cies, error);
    table->cie_count = count;
    dwk_cfi_rule *storage =
        dwki_allocate_raw(arena->memory, DWKI_CFI_RULE_LIMIT, sizeof *storage, error);
    dwk_status status = table->cies && storage ? DWK_OK : DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count && status == DWK_OK; i++) {
        table->cies[i].table = table;
        table->cies[i].offset = offsets[i];
        status = read_cie(&table->cies[i], storage, arena, error);
    }
    dwki_release(arena->memory, storage);
    return status;
}

/* Whether any of the first FDEs, read with that size of address, lies in the code. */
static bool has_fde_in_code(const dwk_context *context, dwk_frame_section frames, uint8_t size)
{
    frames.bases.address_size = size;
    dwk_frame_entry entry = {0};
    for (unsigned tried = 0;
         tried < RECORDS_TRIED && dwk_frame_entry_read(&frames, entry.end, &entry, NULL) == DWK_OK;
         tried++) {
        dwk_cie cie;
        dwk_fde fde;
        if (entry.kind == DWK_FRAME_FDE &&
            dwk_fde_read_with_cie(&frames, entry.offset, &cie, &fde, NULL) == DWK_OK &&
            fde.range.begin < fde.range.end && dwk_context_is_live(context, fde.range.begin) &&
            dwk_context_is_live(context, fde.range.end - 1))
            return true;
    }
    return false;
}

/* A CIE before version 4 does not give the size of an address. That is the container's for most
 * producers, and the units' for some, such as MSP430's older GCC. */
static uint8_t implied_address_size(const dwk_context *context, const dwk_frame_section *frames)
{
    uint8_t size = frames->bases.address_size;
    const dwk_unit *unit;
    if (frames->eh || has_fde_in_code(context, *frames, size) ||
        dwk_unit_by_index(context, 0, &unit, NULL) != DWK_OK)
        return size;
    uint8_t of_units = unit->info.encoding.address_size;
    return has_fde_in_code(context, *frames, of_units) ? of_units : size;
}

/* Each record is found from the one before, so a walk would wait for each cache line in turn. */
static dwk_status walk_to_entry(const dwki_frame_table *table, uint64_t offset,
                                dwk_frame_entry *entry, dwk_error *error)
{
    dwki_prefetch(table->frames.bytes.data, (int64_t)(offset + READ_AHEAD));
    return dwk_frame_entry_read(&table->frames, offset, entry, error);
}

static dwk_status build_table(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const table_request *request = owner;
    const dwk_section *section = request->section;
    const dwk_target *target = dwk_context_target(request->context);
    dwki_frame_table *table = *result = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    table->section = section;
    table->frames = (dwk_frame_section){
        .bytes = section->bytes,
        .bases = {.section = section->address, .address_size = target->address_size},
        .arch = target->arch,
        .eh = section->id == DWK_SECTION_EH_FRAME,
        .big_endian = section->big_endian};
    table->frames.bases.text = request->context->layout.text_base;
    table->frames.bases.known = table->frames.bases.text != 0 ? DWK_BASE_TEXT : 0;
    table->frames.bases.address_size = implied_address_size(request->context, &table->frames);
    table->bias = ((const dwki_section *)section)->bias;
    table->mode_bits = request->context->mode_bits;

    DWKI_ARRAY(uint64_t) offsets = {0};
    dwk_status status = DWK_OK;
    dwk_frame_entry entry = {0};
    while (status == DWK_OK && walk_to_entry(table, entry.end, &entry, NULL) != DWK_END) {
        table->fde_count += entry.kind == DWK_FRAME_FDE;
        if (entry.kind == DWK_FRAME_CIE)
            status = DWKI_PUSH(arena->memory, &offsets, error, entry.offset);
    }
    if (status == DWK_OK)
        status = read_cies(table, offsets.items, offsets.count, arena, error);
    dwki_release(arena->memory, offsets.items);
    return status;
}

static dwk_status build_slots(const dwk_context *context, dwk_section_id id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    table_slots *slots = *result = dwki_arena_allocate(arena, 1, sizeof *slots, error);
    if (!slots)
        return DWK_E_NO_MEMORY;
    /* An instance that fails to load counts, and the iterator reports it. Should the next fail
     * too, the fault may be the whole file's, so counting stops. */
    dwk_status status, previous = DWK_OK;
    const dwk_section *section;
    dwk_error failure;
    while ((status = dwk_context_section(context, id, slots->count, &section, &failure)) <=
           DWK_OK) {
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status < 0 && previous < 0)
            break;
        previous = status;
        slots->count++;
    }
    slots->slots = dwki_arena_allocate(arena, slots->count + 1, sizeof *slots->slots, error);
    return slots->slots ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status build_eh_slots(const void *context, dwki_arena *arena, void **result,
                                 dwk_error *error)
{
    return build_slots(context, DWK_SECTION_EH_FRAME, arena, result, error);
}

static dwk_status build_debug_slots(const void *context, dwki_arena *arena, void **result,
                                    dwk_error *error)
{
    return build_slots(context, DWK_SECTION_FRAME, arena, result, error);
}

/* Moves to the start of the section's next instance. DWK_END if there is none. */
static DWKI_NOINLINE dwk_status open_next_table(dwk_frames_iter *iter, dwk_error *error)
{
    static const dwki_cache eh_slots = {build_eh_slots}, debug_slots = {build_debug_slots},
                            tables = {build_table};
    iter->table_ = NULL;
    if (iter->instance_ >= iter->instance_end_)
        return DWK_END;
    uint32_t instance = iter->instance_++, end = iter->instance_end_;
    iter->instance_end_ = 0; /* so that a failure of the whole section ends the walk */
    if (iter->id_ != DWK_SECTION_EH_FRAME && iter->id_ != DWK_SECTION_FRAME)
        return dwki_fail(error, DWK_E_ARGUMENT, "not a frame section");
    void *cached;
    DWKI_TRY(dwki_context_cached(iter->context_,
                                 iter->id_ == DWK_SECTION_EH_FRAME ? &eh_slots : &debug_slots,
                                 &cached, error));
    const table_slots *slots = cached;
    if (instance >= slots->count)
        return DWK_END;
    iter->instance_end_ = end;

    table_request request = {iter->context_, NULL};
    DWKI_TRY(dwk_context_section(iter->context_, iter->id_, instance, &request.section, error));
    DWKI_TRY(dwki_slot_cached(iter->context_, &slots->slots[instance], &tables, &request, &cached,
                              error));
    iter->table_ = cached;
    iter->cie_ = NULL;
    iter->offset_ = 0;
    return DWK_OK;
}

dwk_frames_iter dwk_frames_begin(const dwk_context *context, dwk_section_id id)
{
    return (dwk_frames_iter){.context_ = context, .id_ = id, .instance_end_ = UINT32_MAX};
}

dwk_frames_iter dwki_frames_begin_section(const dwk_context *context, const dwk_section *section)
{
    return (dwk_frames_iter){.context_ = context,
                             .id_ = section->id,
                             .instance_ = section->instance,
                             .instance_end_ = section->instance + 1,
                             .as_stored_ = true};
}

static const dwki_cached_cie *find_cie(dwk_frames_iter *iter, uint64_t offset)
{
    if (iter->cie_ && dwki_cached_cie_of(iter->cie_)->offset == offset)
        return dwki_cached_cie_of(iter->cie_);
    const dwki_frame_table *table = iter->table_;
    size_t count = dwki_count_up_to(table->cies, table->cie_count, sizeof *table->cies,
                                    offsetof(dwki_cached_cie, offset), offset);
    if (count == 0 || table->cies[count - 1].offset != offset)
        return NULL;
    iter->cie_ = &table->cies[count - 1].cie;
    return &table->cies[count - 1];
}

/* Whether an FDE should be just a 4-byte length, a 4-byte pointer and two 8-byte numbers. */
static bool has_plain_header(const dwk_cie *cie, const dwk_fde *fde)
{
    return fde->entry.offset_size == 4 && cie->params.address_size == 8 && cie->version < 4 &&
           cie->augmentation[0] == '\0';
}

void dwki_reread_wide_fde(const dwki_frame_table *table, const dwk_cie *cie, dwk_fde *fde)
{
    /* Read 4 bytes early, little-endian code seems to start at a multiple of 4 GiB and to be at
     * least that long. */
    if ((uint32_t)fde->range.begin != 0 || fde->range.end - fde->range.begin <= UINT32_MAX ||
        table->frames.big_endian || !has_plain_header(cie, fde))
        return;
    dwk_frame_entry shifted = fde->entry;
    shifted.length -= 4; /* fields are found from the record's end and length */
    dwk_fde wide;
    if (dwk_fde_read(&table->frames, &shifted, cie, &wide, NULL) != DWK_OK ||
        wide.range.end - wide.range.begin > UINT32_MAX)
        return;
    wide.entry = fde->entry;
    *fde = wide;
}

bool dwki_has_wide_cie_pointer(const dwk_cie *cie, const dwk_fde *fde)
{
    return has_plain_header(cie, fde) && fde->instructions_offset - fde->entry.offset == 4 + 3 * 8;
}

static dwk_status read_record(dwk_frames_iter *iter, dwk_frame_record *record, dwk_error *error)
{
    const dwki_frame_table *table = iter->table_;
    dwk_frame_entry *entry = &record->entry;
    dwk_status status = walk_to_entry(table, iter->offset_, entry, error);
    iter->offset_ = entry->end;
    if (status != DWK_OK || entry->kind == DWK_FRAME_TERMINATOR)
        return status;

    bool is_cie = entry->kind == DWK_FRAME_CIE;
    const dwki_cached_cie *cached = find_cie(iter, is_cie ? entry->offset : entry->cie_offset);
    if (!cached)
        return dwki_fail_value(error, DWK_E_MALFORMED, "an FDE points to no CIE", entry->offset,
                               entry->cie_offset);
    if (!cached->readable)
        return is_cie ? dwki_fail_again(error, cached->failure)
                      : dwki_fail_value(error, DWK_E_MISSING, "an FDE's CIE cannot be read",
                                        entry->offset, entry->cie_offset);
    record->cie = &cached->cie;
    if (is_cie)
        return DWK_OK;
    DWKI_TRY(dwki_read_fde(table, record, error));
    if (!iter->as_stored_)
        dwki_place_fde(table, &record->fde);
    return DWK_OK;
}

dwk_status dwk_frames_next(dwk_frames_iter *iter, dwk_frame_record *record, dwk_error *error)
{
    record->section = NULL;
    record->cie = NULL;
    record->entry.kind = 0;
    const dwki_frame_table *table;
    while (!(table = iter->table_) || iter->offset_ == table->frames.bytes.size)
        DWKI_TRY(open_next_table(iter, error));
    record->section = table->section;
    return dwki_in_section(table->section, read_record(iter, record, error), error);
}

bool dwk_frames_is_live(const dwk_context *context, const dwk_frame_record *record)
{
    const dwk_fde *fde = &record->fde;
    if (record->entry.kind != DWK_FRAME_FDE || fde->range.end <= fde->range.begin)
        return false;
    /* A stored zero with a base added is no address. Without one, it may be firmware's. */
    return !(fde->null_address && fde->range.begin != 0) &&
           dwki_frame_is_live(context, dwki_without_mode_bits(context, fde->range));
}
