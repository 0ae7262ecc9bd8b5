/* `.debug_aranges`: the addresses of each unit (DWARF 5, 6.1.2). It is a hint, often partial. */
#ifndef DWK_HIGHLEVEL_ARANGES_H
#define DWK_HIGHLEVEL_ARANGES_H

#include <dwarf/highlevel/section.h>

DWK_BEGIN_DECLS

/* One unit's set: its header, and a cursor over its entries. */
typedef struct dwk_arange_set {
    const dwk_section *section;
    uint64_t offset;
    uint64_t length; /* as the header gives it */
    uint64_t end_offset;
    uint64_t unit_offset; /* in `.debug_info` */
    dwk_encoding encoding;
    uint8_t segment_size;
    uint64_t next_;
    uint64_t reserved_[3];
} dwk_arange_set;

typedef struct dwk_arange {
    uint64_t offset;
    uint64_t segment;
    uint64_t address;
    uint64_t size;
    uint64_t reserved_[2];
} dwk_arange;

/* Reads the header at `offset`; DWK_END at the section's end. Even after a failure, `end_offset`
 * is where to go on: past `offset` in any case. */
DWK_API dwk_status dwk_arange_set_read(const dwk_section *section, uint64_t offset,
                                       dwk_arange_set *set, dwk_error *error);

/* The set's next entry, or DWK_END. Only the last pair of zeros ends the set: linkers leave
 * earlier ones for dropped code, and those are given as entries. */
DWK_API dwk_status dwk_arange_next(dwk_arange_set *set, dwk_arange *arange, dwk_error *error);

DWK_END_DECLS

#endif
