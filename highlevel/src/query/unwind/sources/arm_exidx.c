/* ARM's tables, whose entries have one row each, for the calls of their functions. */
#include "query/unwind/sources/source.h"
#include "sections/frames/exidx.h"

enum {
    LINK_REGISTER = 14,
    PROGRAM_COUNTER = 15,
};

/* DWK_NOT_FOUND if the entry has none. */
static dwk_status row_of(const dwk_unwind_entry *entry, const dwki_row_request *request,
                         dwk_error *error)
{
    dwki_exidx_record record;
    DWKI_TRY(dwki_exidx_read(entry->context_, entry->section, entry->offset, &record, error));
    DWKI_TRY(
        dwki_exidx_record_row(&record, request->storage, request->capacity, request->row, error));
    request->row->range = entry->range;
    return DWK_OK;
}

/* Only its row tells an entry's flags. */
static dwk_status describe(const dwk_context *context, const dwki_exidx_span *span,
                           const dwki_row_request *request, dwk_unwind_entry *entry,
                           dwk_error *error)
{
    *entry = (dwk_unwind_entry){.range = span->range,
                                .flags = DWK_UNWIND_ENTRY_AT_CALLS_ONLY,
                                .return_column = LINK_REGISTER,
                                .section = span->section,
                                .offset = span->offset,
                                .context_ = context};
    dwk_status status = row_of(entry, request, error);
    if (status == DWK_NOT_FOUND)
        entry->flags |= DWK_UNWIND_ENTRY_CANNOT_UNWIND;
    if (status == DWK_OK && dwk_cfi_row_rule(request->row, PROGRAM_COUNTER)) {
        entry->flags |= DWK_UNWIND_ENTRY_SIGNAL_FRAME;
        entry->return_column = PROGRAM_COUNTER;
    }
    return status < 0 ? status : DWK_OK;
}

/* Kept apart, so that a caller who lends storage does not pay for this stack. */
static DWKI_NOINLINE dwk_status describe_alone(const dwk_context *context,
                                               const dwki_exidx_span *span, dwk_unwind_entry *entry,
                                               dwk_error *error)
{
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    return describe(context, span, &(dwki_row_request){storage, DWKI_COUNT(storage), &row}, entry,
                    error);
}

/* The entries that have no place are told of once, after the rest. */
static dwk_status entry_next(dwk_section_id id, dwk_unwind_entry_iter *iter,
                             dwk_unwind_entry *entry, dwk_error *error)
{
    (void)id;
    const dwki_exidx_index *index;
    uint64_t position = iter->position_;
    if (position == UINT64_MAX)
        return DWK_END;
    iter->position_ = UINT64_MAX;
    DWKI_TRY(dwki_exidx_index_of(iter->context_, &index, error));
    if (position == index->count)
        return index->failure.status < 0 ? dwki_fail_again(error, &index->failure) : DWK_END;
    iter->position_ = position + 1;
    return describe_alone(iter->context_, &index->spans[position], entry, error);
}

static dwk_status entry_at(dwk_section_id id, const dwk_context *context, uint64_t address,
                           const dwki_row_request *request, dwk_unwind_entry *entry,
                           dwk_error *error)
{
    (void)id;
    const dwki_exidx_index *index;
    DWKI_TRY(dwki_exidx_index_of(context, &index, error));
    const dwki_exidx_span *span = dwki_exidx_span_at(index, address);
    if (!span)
        return index->failure.status < 0 ? dwki_fail_again(error, &index->failure) : DWK_NOT_FOUND;
    return request ? describe(context, span, request, entry, error)
                   : describe_alone(context, span, entry, error);
}

/* The state is how many rows are left. */
static dwk_status rows_begin(dwk_unwind_rows *rows, const dwk_unwind_entry *entry,
                             dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    dwk_status status = row_of(entry, &(dwki_row_request){storage, capacity, &rows->only_}, error);
    rows->state_ = status == DWK_OK;
    return status < 0 ? status : DWK_OK;
}

static dwk_status rows_next(dwk_unwind_rows *rows, const dwk_cfi_row **row, dwk_error *error)
{
    (void)error;
    if (rows->state_ == 0)
        return DWK_END;
    rows->state_--;
    *row = &rows->only_;
    return DWK_OK;
}

const dwki_rule_source dwki_arm_exidx_rules = {
    DWK_SECTION_ARM_EXIDX, true, entry_next, entry_at, rows_begin, rows_next};
