/* What the frame iterator, the FDE index, dumps and checks share. */
#ifndef DWKI_SECTIONS_FRAMES_H
#define DWKI_SECTIONS_FRAMES_H

#include "sections/context/services.h"

#include <dwarf/highlevel/frames.h>

/* How many rules and remembered states the library's own readers make room for. */
#define DWKI_CFI_RULE_LIMIT 1024

/* One instance of a frame section, with its CIEs in order of offset. */
typedef struct dwki_frame_table {
    const dwk_section *section;
    dwk_frame_section frames;
    struct dwki_cached_cie *cies;
    size_t cie_count;
    size_t fde_count;
    uint64_t bias; /* of the section */
    uint64_t mode_bits;
} dwki_frame_table;

/* Turns the range that an FDE stores into that of its code. */
static inline void dwki_place_fde(const dwki_frame_table *table, dwk_fde *fde)
{
    if (DWKI_LIKELY((table->bias | table->mode_bits) == 0) || fde->null_address)
        return;
    fde->range.begin = (fde->range.begin & ~table->mode_bits) + table->bias;
    fde->range.end = (fde->range.end & ~table->mode_bits) + table->bias;
}

/* Free Pascal gives the FDEs of a 64-bit `.debug_frame` an 8-byte CIE pointer after a 4-byte
 * length. This reads `fde` again in that layout, if it has the signs of it. */
void dwki_reread_wide_fde(const dwki_frame_table *table, const dwk_cie *cie, dwk_fde *fde);

/* Whether the FDE was read in that layout. */
bool dwki_has_wide_cie_pointer(const dwk_cie *cie, const dwk_fde *fde);

static inline dwk_status dwki_read_fde(const dwki_frame_table *table, dwk_frame_record *record,
                                       dwk_error *error)
{
    dwk_fde *fde = &record->fde;
    dwk_status status = dwk_fde_read(&table->frames, &record->entry, record->cie, fde, error);
    if (!table->frames.eh && status == DWK_OK)
        dwki_reread_wide_fde(table, record->cie, fde);
    return status;
}

/* Every dwk_cie that a context gives is one of these. */
typedef struct dwki_cached_cie {
    dwk_cie cie; /* with no `initial_row` if its instructions fail */
    uint64_t offset;
    bool readable;
    const dwk_error *failure; /* of its header or else its instructions, or NULL */
    const dwki_frame_table *table;
} dwki_cached_cie;

static inline const dwki_cached_cie *dwki_cached_cie_of(const dwk_cie *cie)
{
    return (const dwki_cached_cie *)cie;
}

/* Iterates over one instance of a frame section alone, and gives FDEs' ranges as they are stored.
 */
dwk_frames_iter dwki_frames_begin_section(const dwk_context *context, const dwk_section *section);

#endif
