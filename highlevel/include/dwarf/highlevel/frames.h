/* A context's call frame information: its CIEs and FDEs, and the unwind row at an address.
 * To stream an FDE's rows or read them in batches, see <dwarf/lowlevel/cfi_row.h>. */
#ifndef DWK_HIGHLEVEL_FRAMES_H
#define DWK_HIGHLEVEL_FRAMES_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/cfi_row.h>

DWK_BEGIN_DECLS

/* A record, of the kind that `entry` says. */
typedef struct dwk_frame_record {
    const dwk_section *section;
    dwk_frame_entry entry;
    const dwk_cie *cie; /* the CIE itself, or the FDE's. The context owns it */
    dwk_fde fde;
    uint64_t reserved_[2];
} dwk_frame_record;

typedef struct dwk_frames_iter {
    const dwk_context *context_;
    const void *table_;
    const dwk_cie *cie_;
    uint64_t offset_;
    dwk_section_id id_;
    uint32_t instance_;
    uint32_t instance_end_;
    bool as_stored_;
    uint8_t reserved_[23];
} dwk_frames_iter;

/* Iterates over the records of DWK_SECTION_EH_FRAME or DWK_SECTION_FRAME, in every instance of
 * the section. Terminators are given too, and so is what follows them. An FDE's range is where
 * the code is: with no Thumb or microMIPS bit, and moved if the program has been. */
DWK_API dwk_frames_iter dwk_frames_begin(const dwk_context *context, dwk_section_id id);

/* The next record, or DWK_END. After a failure, the next call goes on with what can be read. */
DWK_API dwk_status dwk_frames_next(dwk_frames_iter *iter, dwk_frame_record *record,
                                   dwk_error *error);

/* Whether an FDE describes code that is in the program: not empty, and not dropped. */
DWK_API bool dwk_frames_is_live(const dwk_context *context, const dwk_frame_record *record);

/* The FDE that covers `address`, in `.eh_frame` or else in `.debug_frame`; of several, the one
 * that starts last. The first call indexes the FDEs themselves, so a missing, partial or wrong
 * `.eh_frame_hdr` changes nothing. If no FDE covers the address, this gives DWK_NOT_FOUND, or the
 * failure of one that cannot be read. */
DWK_API dwk_status dwk_frames_find(const dwk_context *context, uint64_t address,
                                   dwk_frame_record *record, dwk_error *error);

/* The row at `address`, with its rules in `storage`, and its FDE if `record` is not NULL. */
DWK_API dwk_status dwk_frames_row_at(const dwk_context *context, uint64_t address,
                                     dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                                     dwk_frame_record *record, dwk_error *error);

DWK_END_DECLS

#endif
