/* Whoever needs rows asks this list, and never a format. */
#include "query/unwind/sources/source.h"

static const dwki_rule_source *const sources[] = {
    &dwki_eh_frame_rules,
    &dwki_debug_frame_rules,
    &dwki_arm_exidx_rules,
};

dwk_unwind_entry_iter dwk_unwind_entries_begin(const dwk_context *context)
{
    return (dwk_unwind_entry_iter){.context_ = context};
}

dwk_status dwk_unwind_entry_next(dwk_unwind_entry_iter *iter, dwk_unwind_entry *entry,
                                 dwk_error *error)
{
    for (; iter->source_ < DWKI_COUNT(sources); iter->source_++, iter->position_ = 0) {
        const dwki_rule_source *source = sources[iter->source_];
        if (iter->loaded_only_ && !source->is_loaded)
            continue;
        dwk_status status = source->entry_next(source->section, iter, entry, error);
        if (status != DWK_END)
            return status;
    }
    return DWK_END;
}

/* A table that is damaged at the address leaves the say to the next. */
static dwk_status ask_in_turn(const dwk_context *context, uint64_t address,
                              const dwki_row_request *request, dwk_unwind_entry *entry,
                              dwk_error *error)
{
    dwk_status outcome = DWK_NOT_FOUND;
    for (size_t i = 0; i < DWKI_COUNT(sources); i++) {
        dwk_error failure;
        dwk_status status =
            sources[i]->entry_at(sources[i]->section, context, address, request, entry, &failure);
        if (status == DWK_OK && (outcome >= 0 || !(entry->flags & DWK_UNWIND_ENTRY_CANNOT_UNWIND)))
            return DWK_OK;
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status < 0 && outcome >= 0)
            outcome = dwki_fail_again(error, &failure);
    }
    return outcome;
}

dwk_status dwk_unwind_entry_at(const dwk_context *context, uint64_t address,
                               dwk_unwind_entry *entry, dwk_error *error)
{
    return ask_in_turn(context, address, NULL, entry, error);
}

dwk_status dwk_unwind_row_at(const dwk_context *context, uint64_t address, dwk_cfi_rule *storage,
                             size_t capacity, dwk_cfi_row *row, dwk_unwind_entry *entry,
                             dwk_error *error)
{
    DWKI_TRY(
        ask_in_turn(context, address, &(dwki_row_request){storage, capacity, row}, entry, error));
    return entry->flags & DWK_UNWIND_ENTRY_CANNOT_UNWIND ? DWK_NOT_FOUND : DWK_OK;
}

static const dwki_rule_source *source_of(const dwk_section *section)
{
    size_t i = 0;
    while (i + 1 < DWKI_COUNT(sources) && sources[i]->section != section->id)
        i++;
    return sources[i];
}

dwk_status dwk_unwind_rows_begin(dwk_unwind_rows *rows, const dwk_unwind_entry *entry,
                                 dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    rows->section_ = entry->section;
    return source_of(entry->section)->rows_begin(rows, entry, storage, capacity, error);
}

dwk_status dwk_unwind_rows_next(dwk_unwind_rows *rows, const dwk_cfi_row **row, dwk_error *error)
{
    return source_of(rows->section_)->rows_next(rows, row, error);
}
