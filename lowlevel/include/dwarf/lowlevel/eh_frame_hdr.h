/* `.eh_frame_hdr` (LSB 5.0, 10.6.2): where `.eh_frame` is, and a sorted table of its FDEs. */
#ifndef DWK_LOWLEVEL_EH_FRAME_HDR_H
#define DWK_LOWLEVEL_EH_FRAME_HDR_H

#include <dwarf/lowlevel/pointer.h>

DWK_BEGIN_DECLS

typedef struct dwk_eh_frame_hdr {
    uint64_t eh_frame; /* its address */
    uint64_t count;    /* of the table's entries; 0 if there is no table */
    uint64_t table_offset;
    uint8_t eh_frame_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    uint8_t entry_size; /* 0 if there is no table */
    bool big_endian_;
    dwk_bytes bytes_;
    dwk_pointer_bases bases_;
    uint64_t reserved_[2];
} dwk_eh_frame_hdr;

typedef struct dwk_eh_frame_hdr_entry {
    uint64_t location; /* the first address that the FDE covers */
    uint64_t fde;      /* the FDE's own address */
} dwk_eh_frame_hdr_entry;

/* Reads the header of a section that is loaded at `address`, and checks that its table fits. */
DWK_API dwk_status dwk_eh_frame_hdr_read(dwk_bytes bytes, uint64_t address, uint8_t address_size,
                                         bool big_endian, dwk_eh_frame_hdr *hdr, dwk_error *error);

/* The entry at `index`, or DWK_END past the last. */
DWK_API dwk_status dwk_eh_frame_hdr_by_index(const dwk_eh_frame_hdr *hdr, uint64_t index,
                                             dwk_eh_frame_hdr_entry *entry);

/* The last entry that starts at or before `address`, or DWK_NOT_FOUND. The table has no lengths,
 * so the caller checks that the FDE reaches that far. */
DWK_API dwk_status dwk_eh_frame_hdr_find(const dwk_eh_frame_hdr *hdr, uint64_t address,
                                         dwk_eh_frame_hdr_entry *entry);

DWK_END_DECLS

#endif
