/* A table that unwind rows come from. To add one, fill in this record and name it in `list.c`. */
#ifndef DWKI_QUERY_UNWIND_SOURCE_H
#define DWKI_QUERY_UNWIND_SOURCE_H

#include "sections/context/services.h"

#include <dwarf/highlevel/unwind_table.h>

/* Where a look-up puts its row. */
typedef struct dwki_row_request {
    dwk_cfi_rule *storage;
    size_t capacity;
    dwk_cfi_row *row;
} dwki_row_request;

/* Each function is as its public namesake, for this table alone. */
typedef struct dwki_rule_source {
    dwk_section_id section;
    bool is_loaded; /* a running program has it, so it may lead to exception tables */
    /* The iterator's `position_` is 0 at first. */
    dwk_status (*entry_next)(dwk_section_id id, dwk_unwind_entry_iter *iter,
                             dwk_unwind_entry *entry, dwk_error *error);
    /* Also gives the row, unless `request` is NULL or the entry has none. */
    dwk_status (*entry_at)(dwk_section_id id, const dwk_context *context, uint64_t address,
                           const dwki_row_request *request, dwk_unwind_entry *entry,
                           dwk_error *error);
    dwk_status (*rows_begin)(dwk_unwind_rows *rows, const dwk_unwind_entry *entry,
                             dwk_cfi_rule *storage, size_t capacity, dwk_error *error);
    dwk_status (*rows_next)(dwk_unwind_rows *rows, const dwk_cfi_row **row, dwk_error *error);
} dwki_rule_source;

/* Iterates over the entries of the tables that are loaded. */
static inline dwk_unwind_entry_iter dwki_loaded_entries_begin(const dwk_context *context)
{
    return (dwk_unwind_entry_iter){.context_ = context, .loaded_only_ = true};
}

extern const dwki_rule_source dwki_eh_frame_rules, dwki_debug_frame_rules, dwki_arm_exidx_rules;

#endif
