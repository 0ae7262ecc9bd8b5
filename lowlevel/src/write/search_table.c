/* Writes `.eh_frame_hdr` (LSB 5.0, 10.6.2). With no memory of its own, it sorts the table where it
 * lies in the caller's buffer. */
#include <dwarf/lowlevel/frame_writer.h>

#include "pointers.h"

enum {
    PAIR_SIZE = 8, /* where the code and its FDE are, from the start of `.eh_frame_hdr` */
    FROM_HEADER = DWK_EH_PE_datarel | DWK_EH_PE_sdata4,
};

typedef struct search_table {
    const dwk_writer *out;
    uint8_t *pairs;
} search_table;

static uint64_t pair_address(search_table table, size_t index, size_t half)
{
    dwk_bytes field = {table.pairs + index * PAIR_SIZE + half * 4, 4};
    dwk_reader reader = dwk_reader_begin(field, table.out->encoding.big_endian);
    return (table.out->address + (uint64_t)dwk_read_signed(&reader, 4)) &
           dwki_address_mask(table.out->encoding.address_size);
}

static void swap_pairs(search_table table, size_t left, size_t right)
{
    uint8_t kept[PAIR_SIZE];
    memcpy(kept, table.pairs + left * PAIR_SIZE, PAIR_SIZE);
    memmove(table.pairs + left * PAIR_SIZE, table.pairs + right * PAIR_SIZE, PAIR_SIZE);
    memcpy(table.pairs + right * PAIR_SIZE, kept, PAIR_SIZE);
}

static void sift_down(search_table table, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && pair_address(table, child + 1, 0) > pair_address(table, child, 0))
            child++;
        if (pair_address(table, parent, 0) >= pair_address(table, child, 0))
            return;
        swap_pairs(table, parent, child);
    }
}

static void heap_sort(search_table table, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_down(table, i, count);
    while (count-- > 1) {
        swap_pairs(table, 0, count);
        sift_down(table, 0, count);
    }
}

static void write_from_header(dwk_writer *out, uint64_t address)
{
    uint64_t distance = address - out->address;
    if (out->encoding.address_size > 4 && distance + 0x80000000 > UINT32_MAX)
        dwki_writer_fail(out, DWK_E_OVERFLOW, "an address is over 2 GiB from .eh_frame_hdr",
                         address);
    dwki_write_unsigned(out, distance, 4);
}

static dwk_status write_pairs(dwk_writer *out, const dwk_frame_section *eh_frame, dwk_error *error)
{
    dwk_frame_entry entry = {.end = 0};
    dwk_status status;
    while ((status = dwk_frame_entry_read(eh_frame, entry.end, &entry, error)) == DWK_OK &&
           entry.kind != DWK_FRAME_TERMINATOR) {
        dwk_cie cie;
        dwk_fde fde;
        if (entry.kind != DWK_FRAME_FDE)
            continue;
        DWKI_TRY(dwk_fde_read_with_cie(eh_frame, entry.offset, &cie, &fde, error));
        if (fde.range.begin < fde.range.end && !fde.null_address) {
            write_from_header(out, fde.range.begin);
            write_from_header(out, eh_frame->bases.section + entry.offset);
        }
    }
    return status < 0 ? status : DWK_OK;
}

static void refuse_overlaps(dwk_writer *out, search_table table, size_t count,
                            const dwk_frame_section *eh_frame)
{
    for (size_t i = 1; i < count; i++) {
        dwk_cie cie;
        dwk_fde fde;
        uint64_t offset = pair_address(table, i - 1, 1) - eh_frame->bases.section;
        if (dwk_fde_read_with_cie(eh_frame, offset, &cie, &fde, NULL) == DWK_OK &&
            fde.range.end > pair_address(table, i, 0))
            dwki_misuse(out, "two FDEs cover one address", pair_address(table, i, 0));
    }
}

dwk_status dwk_eh_frame_hdr_write(dwk_writer *out, const dwk_frame_section *eh_frame,
                                  dwk_error *error)
{
    if (out->size != 0 || !eh_frame->eh)
        dwki_misuse(out, ".eh_frame_hdr needs an empty writer and an .eh_frame", out->size);
    const uint8_t header[] = {1, DWK_EH_PE_pcrel | DWK_EH_PE_sdata4, DWK_EH_PE_udata4, FROM_HEADER};
    dwki_write_bytes(out, header, sizeof header);
    dwki_write_pointer(out, header[1], (dwk_address){eh_frame->bases.section, NULL});
    dwki_write_unsigned(out, 0, 4);

    size_t start = out->size;
    dwk_error unreadable;
    if (write_pairs(out, eh_frame, &unreadable) != DWK_OK)
        dwki_writer_fail(out, unreadable.status, unreadable.what, unreadable.offset);
    size_t count = (out->size - start) / PAIR_SIZE;
    dwki_patch_unsigned(out, start - 4, count, 4);
    search_table table = {out, dwki_writer_at(out, start, count * PAIR_SIZE)};
    if (table.pairs && dwki_writer_ok(out)) {
        heap_sort(table, count);
        refuse_overlaps(out, table, count, eh_frame);
    }
    return dwk_writer_status(out, error);
}
