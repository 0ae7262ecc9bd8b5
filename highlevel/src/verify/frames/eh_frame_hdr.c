/* Checks `.eh_frame_hdr` against the FDEs of `.eh_frame`. */
#include "verify/frames/frames.h"
#include "verify/symbols/symbols.h"

#include "sections/context/record.h"

#include <dwarf/lowlevel/eh_frame_hdr.h>

typedef struct hdr_check {
    dwki_verifier *v;
    const dwk_section *section;
    dwk_eh_frame_hdr hdr;
    uint64_t eh_frame; /* its true address */
    const dwki_seen_fde *fdes;
    size_t count;
    uint64_t first_covered; /* the offset in `.eh_frame` from which the table must be complete */
    dwk_range unknown;      /* the offsets in `.eh_frame` that a bad length hides */
} hdr_check;

/* False if the entry is wrong. */
static bool check_entry(const hdr_check *c, const dwk_eh_frame_hdr_entry *entry, uint64_t place)
{
    uint64_t offset = entry->fde - c->eh_frame;
    if (offset >= c->unknown.begin && offset < c->unknown.end)
        return true;
    size_t index = dwki_count_up_to(c->fdes, c->count, sizeof *c->fdes,
                                    offsetof(dwki_seen_fde, offset), offset);
    const dwki_seen_fde *fde = index > 0 ? &c->fdes[index - 1] : NULL;
    if (!fde || fde->offset != offset) {
        dwki_report(c->v, DWKI_CHECK_EH_HDR_ENTRY, c->section, place,
                    "the entry for " DWKI_HEX " points to " DWKI_HEX ", where no FDE starts",
                    entry->location, entry->fde);
        return false;
    }
    if (fde->readable && fde->range.begin != entry->location) {
        dwki_report(c->v, DWKI_CHECK_EH_HDR_ENTRY, c->section, place,
                    "the entry for " DWKI_HEX " points to the FDE for " DWKI_HEX, entry->location,
                    fde->range.begin);
        return false;
    }
    if (fde->readable && fde->range.begin == fde->range.end)
        dwki_check_empty_fde(c->v, c->section, &c->hdr, entry, place);
    return true;
}

/* False if the table has a fault. */
static bool check_entries(const hdr_check *c)
{
    bool sound = true;
    uint64_t previous = 0;
    dwk_eh_frame_hdr_entry entry;
    for (uint64_t i = 0; !c->v->stopped && dwk_eh_frame_hdr_by_index(&c->hdr, i, &entry) == DWK_OK;
         i++) {
        uint64_t place = c->hdr.table_offset + i * c->hdr.entry_size;
        if (!check_entry(c, &entry, place)) {
            sound = false;
            continue;
        }
        if (entry.location < previous) {
            dwki_report(c->v, DWKI_CHECK_EH_HDR_ORDER, c->section, place,
                        "the entry for " DWKI_HEX " follows that for " DWKI_HEX, entry.location,
                        previous);
            sound = false;
        }
        previous = entry.location;
    }
    return sound;
}

/* Of FDEs with one address, a linker may list just one. */
static void check_completeness(const hdr_check *c)
{
    dwki_verifier *v = c->v;
    for (size_t i = 0; i < c->count && !v->stopped; i++) {
        const dwki_seen_fde *fde = &c->fdes[i];
        dwk_eh_frame_hdr_entry entry;
        if (!fde->live || fde->after_terminator || fde->offset < c->first_covered ||
            (dwk_eh_frame_hdr_find(&c->hdr, fde->range.begin, &entry) == DWK_OK &&
             entry.location == fde->range.begin))
            continue;
        v->address = fde->range.begin;
        v->has_address = true;
        dwki_report(v, DWKI_CHECK_EH_HDR_MISSING, c->section, c->hdr.table_offset,
                    "the table has no entry for " DWKI_HEX ", whose FDE is at .eh_frame+" DWKI_HEX,
                    fde->range.begin, fde->offset);
    }
    v->has_address = false;
}

static void check_tail(const hdr_check *c)
{
    dwk_bytes bytes = c->section->bytes;
    uint64_t offset = c->hdr.table_offset + c->hdr.count * c->hdr.entry_size;
    while (offset < bytes.size && bytes.data[offset] == 0)
        offset++;
    if (offset < bytes.size)
        dwki_report(c->v, DWKI_CHECK_EH_HDR_STRAY_BYTES, c->section, offset,
                    "stray bytes follow the table of " DWKI_DEC " entries", c->hdr.count);
}

static void check_pointer(hdr_check *c, const dwk_section *eh_frame)
{
    uint64_t offset = c->hdr.eh_frame - eh_frame->address;
    if (offset == 0)
        return;
    /* A length, the id 0 and the version 1. */
    bool is_at_cie = offset < eh_frame->bytes.size && eh_frame->bytes.size - offset > 8 &&
                     dwki_section_number(eh_frame, offset, 4) != 0 &&
                     dwki_section_number(eh_frame, offset + 4, 4) == 0 &&
                     dwki_section_number(eh_frame, offset + 8, 1) == 1;
    c->first_covered = is_at_cie ? offset : 0;
    dwki_report(c->v, is_at_cie ? DWKI_CHECK_EH_HDR_PARTIAL : DWKI_CHECK_EH_HDR_POINTER, c->section,
                4, "the header puts .eh_frame at " DWKI_HEX ", but it is at " DWKI_HEX,
                c->hdr.eh_frame, eh_frame->address);
}

void dwki_verify_eh_frame_hdr(dwki_verifier *v, const dwk_section *eh_frame,
                              const dwki_seen_fde *fdes, size_t count, uint64_t walked)
{
    const dwk_section *section = dwki_verify_section(v, DWK_SECTION_EH_FRAME_HDR, 0);
    if (!section || section->bytes.size == 0)
        return;
    hdr_check c = {.v = v, .section = section, .fdes = fdes, .count = count};
    dwk_error error;
    if (dwk_eh_frame_hdr_read(section->bytes, section->address,
                              dwk_context_target(v->context)->address_size, section->big_endian,
                              &c.hdr, &error) != DWK_OK) {
        dwki_in_section(section, error.status, &error);
        dwki_report_error(v, DWKI_CHECK_EH_HDR_HEADER, section, 0, &error);
        return;
    }
    if (!eh_frame) {
        if (c.hdr.count > 0)
            dwki_report(v, DWKI_CHECK_EH_HDR_POINTER, section, 0, "the file has no .eh_frame");
        return;
    }
    c.eh_frame = eh_frame->address;
    c.unknown = (dwk_range){walked, eh_frame->bytes.size};
    check_pointer(&c, eh_frame);
    v->summary.index_entries += c.hdr.count;
    if (c.hdr.entry_size > 0 && check_entries(&c))
        check_completeness(&c);
    check_tail(&c);
}
