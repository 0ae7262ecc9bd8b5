/* A module's unwind rows, whichever table holds them: for unwinders, and for profilers that export
 * them.
 *
 * The tables are asked in this order: `.eh_frame`, `.debug_frame`, and ARM's `.ARM.exidx`. The
 * first that describes an address has the say there. For the records of DWARF's two, see
 * <dwarf/highlevel/frames.h>. */
#ifndef DWK_HIGHLEVEL_UNWIND_TABLE_H
#define DWK_HIGHLEVEL_UNWIND_TABLE_H

#include <dwarf/highlevel/frames.h>

DWK_BEGIN_DECLS

enum {
    /* Its format describes no prologue or epilogue, so its row holds only where a call returns. */
    DWK_UNWIND_ENTRY_AT_CALLS_ONLY = 1,
    /* The caller that it leads to was interrupted, and made no call. */
    DWK_UNWIND_ENTRY_SIGNAL_FRAME = 2,
    /* It has no rows: it only says that the code cannot be unwound. */
    DWK_UNWIND_ENTRY_CANNOT_UNWIND = 4,
};

/* An FDE, or an entry of ARM's index, which a linker may stretch over several functions. */
typedef struct dwk_unwind_entry {
    dwk_range range;
    uint32_t flags;             /* DWK_UNWIND_ENTRY_* */
    uint32_t return_column;     /* the register whose rule gives the return address */
    const dwk_section *section; /* its `id` tells the format */
    uint64_t offset;
    dwk_frame_record record; /* for an FDE. Otherwise its `cie` is NULL */
    const dwk_context *context_;
    uint64_t reserved_[4];
} dwk_unwind_entry;

typedef struct dwk_unwind_entry_iter {
    const dwk_context *context_;
    uint32_t source_;
    bool loaded_only_;
    uint64_t position_;
    dwk_frames_iter frames_;
    uint64_t reserved_[4];
} dwk_unwind_entry_iter;

/* Iterates over the entries of code that is in the program, table by table in that order. */
DWK_API dwk_unwind_entry_iter dwk_unwind_entries_begin(const dwk_context *context);

/* The next entry, or DWK_END. After a failure, the next call goes on with what can be read. */
DWK_API dwk_status dwk_unwind_entry_next(dwk_unwind_entry_iter *iter, dwk_unwind_entry *entry,
                                         dwk_error *error);

/* The entry that has the say at `address`. If there is none, this gives DWK_NOT_FOUND, or the
 * failure of one that cannot be read. */
DWK_API dwk_status dwk_unwind_entry_at(const dwk_context *context, uint64_t address,
                                       dwk_unwind_entry *entry, dwk_error *error);

/* That entry and its row at `address`, which lives in `storage`. DWK_NOT_FOUND if it has none. */
DWK_API dwk_status dwk_unwind_row_at(const dwk_context *context, uint64_t address,
                                     dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                                     dwk_unwind_entry *entry, dwk_error *error);

typedef struct dwk_unwind_rows {
    const dwk_section *section_;
    uint32_t state_;
    dwk_cfi_rows rows_;
    dwk_cfi_row only_;
    uint64_t reserved_[4];
} dwk_unwind_rows;

/* Starts on an entry's rows. DWK_CFI_RULES_ADVISED is a good capacity. */
DWK_API dwk_status dwk_unwind_rows_begin(dwk_unwind_rows *rows, const dwk_unwind_entry *entry,
                                         dwk_cfi_rule *storage, size_t capacity, dwk_error *error);

/* The next row that is not empty, valid until the next call, or DWK_END. A failure is final. */
DWK_API dwk_status dwk_unwind_rows_next(dwk_unwind_rows *rows, const dwk_cfi_row **row,
                                        dwk_error *error);

DWK_END_DECLS

#endif
