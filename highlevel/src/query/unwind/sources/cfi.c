/* `.eh_frame` and `.debug_frame`, whose rows hold at every instruction. */
#include "query/unwind/sources/source.h"
#include "sections/frames/frame_index.h"

/* Fills in an entry from its `record`. */
static dwk_status describe(const dwk_context *context, dwk_unwind_entry *entry)
{
    const dwk_frame_record *record = &entry->record;
    entry->range = record->fde.range;
    entry->flags = record->cie->flags & DWK_CIE_SIGNAL_FRAME ? DWK_UNWIND_ENTRY_SIGNAL_FRAME : 0;
    entry->return_column = record->cie->return_column;
    entry->section = record->section;
    entry->offset = record->entry.offset;
    entry->context_ = context;
    return DWK_OK;
}

static dwk_status entry_next(dwk_section_id id, dwk_unwind_entry_iter *iter,
                             dwk_unwind_entry *entry, dwk_error *error)
{
    if (iter->position_++ == 0)
        iter->frames_ = dwk_frames_begin(iter->context_, id);
    do
        DWKI_TRY(dwk_frames_next(&iter->frames_, &entry->record, error));
    while (!dwk_frames_is_live(iter->context_, &entry->record));
    return describe(iter->context_, entry);
}

static dwk_status entry_at(dwk_section_id id, const dwk_context *context, uint64_t address,
                           const dwki_row_request *request, dwk_unwind_entry *entry,
                           dwk_error *error)
{
    dwki_frame_index *index;
    DWKI_TRY(dwki_frames_find_in(context, id, address, &entry->record, &index, error));
    if (request)
        DWKI_TRY(dwki_frames_row_of(context, index, &entry->record, address, request->storage,
                                    request->capacity, request->row, error));
    return describe(context, entry);
}

static dwk_status rows_begin(dwk_unwind_rows *rows, const dwk_unwind_entry *entry,
                             dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    const dwk_frame_record *record = &entry->record;
    return dwki_in_section(
        entry->section,
        dwk_cfi_rows_begin(&rows->rows_, record->cie, &record->fde, storage, capacity, error),
        error);
}

static dwk_status rows_next(dwk_unwind_rows *rows, const dwk_cfi_row **row, dwk_error *error)
{
    do
        DWKI_TRY(
            dwki_in_section(rows->section_, dwk_cfi_rows_next(&rows->rows_, row, error), error));
    while ((*row)->range.begin >= (*row)->range.end);
    return DWK_OK;
}

const dwki_rule_source dwki_eh_frame_rules = {DWK_SECTION_EH_FRAME, true,     entry_next, entry_at,
                                              rows_begin,           rows_next};
const dwki_rule_source dwki_debug_frame_rules = {DWK_SECTION_FRAME, false,      entry_next,
                                                 entry_at,          rows_begin, rows_next};
