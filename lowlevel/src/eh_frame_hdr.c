#include <dwarf/lowlevel/eh_frame_hdr.h>

#include <dwki/fail.h>

enum {
    ENCODINGS_OFFSET = 1,
    BASE_MASK = 0x70
};

/* Whether a pointer can be had from the section's bytes and address alone. */
static bool is_self_contained(uint8_t encoding)
{
    unsigned base = encoding & BASE_MASK;
    return dwk_pointer_encoding_is_valid(encoding) && !(encoding & DWK_EH_PE_indirect) &&
           base != DWK_EH_PE_textrel && base != DWK_EH_PE_funcrel;
}

dwk_status dwk_eh_frame_hdr_read(dwk_bytes bytes, uint64_t address, uint8_t address_size,
                                 bool big_endian, dwk_eh_frame_hdr *hdr, dwk_error *error)
{
    *hdr = (dwk_eh_frame_hdr){.big_endian_ = big_endian, .bytes_ = bytes};
    hdr->bases_ = (dwk_pointer_bases){
        .section = address, .data = address, .known = DWK_BASE_DATA, .address_size = address_size};
    dwk_reader reader = dwk_reader_begin(bytes, big_endian);
    uint8_t version = dwk_read_u8(&reader);
    hdr->eh_frame_encoding = dwk_read_u8(&reader);
    hdr->count_encoding = dwk_read_u8(&reader);
    hdr->table_encoding = dwk_read_u8(&reader);
    DWKI_TRY(dwk_reader_status(&reader, error));
    if (version != 1)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown version", 0, version);

    bool has_table = hdr->count_encoding != DWK_EH_PE_omit && hdr->table_encoding != DWK_EH_PE_omit;
    const uint8_t encodings[] = {hdr->eh_frame_encoding, hdr->count_encoding, hdr->table_encoding};
    for (size_t i = 0; i < (has_table ? DWKI_COUNT(encodings) : 1); i++)
        if (!is_self_contained(encodings[i]))
            return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unusable pointer encoding",
                                   ENCODINGS_OFFSET + i, encodings[i]);

    hdr->eh_frame = dwk_read_pointer(&reader, hdr->eh_frame_encoding, &hdr->bases_).value;
    uint64_t count_offset = dwk_reader_offset(&reader);
    uint64_t count =
        has_table ? dwk_read_pointer(&reader, hdr->count_encoding, &hdr->bases_).value : 0;
    DWKI_TRY(dwk_reader_status(&reader, error));
    hdr->table_offset = dwk_reader_offset(&reader);
    if (!has_table)
        return DWK_OK;

    size_t entry_size = 2 * dwk_pointer_size(hdr->table_encoding, address_size);
    if (entry_size == 0)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "the table's entries have no fixed size",
                               ENCODINGS_OFFSET + 2, hdr->table_encoding);
    if (count > dwk_reader_left(&reader) / entry_size)
        return dwki_fail_value(error, DWK_E_TRUNCATED, "the table runs past the section's end",
                               count_offset, count);
    hdr->entry_size = (uint8_t)entry_size;
    hdr->count = count;
    return DWK_OK;
}

/* Column 0 is an entry's location, and column 1 its FDE. */
static uint64_t read_cell(const dwk_eh_frame_hdr *hdr, uint64_t index, unsigned column)
{
    dwk_reader reader = dwk_reader_begin(hdr->bytes_, hdr->big_endian_);
    dwk_reader_seek(&reader, hdr->table_offset + (2 * index + column) * (hdr->entry_size / 2));
    if (DWKI_LIKELY(hdr->table_encoding == (DWK_EH_PE_datarel | DWK_EH_PE_sdata4)))
        return (hdr->bases_.data + (uint64_t)dwk_read_signed(&reader, 4)) &
               dwki_address_mask(hdr->bases_.address_size);
    return dwk_read_pointer(&reader, hdr->table_encoding, &hdr->bases_).value;
}

dwk_status dwk_eh_frame_hdr_by_index(const dwk_eh_frame_hdr *hdr, uint64_t index,
                                     dwk_eh_frame_hdr_entry *entry)
{
    if (index >= hdr->count)
        return DWK_END;
    *entry = (dwk_eh_frame_hdr_entry){read_cell(hdr, index, 0), read_cell(hdr, index, 1)};
    return DWK_OK;
}

dwk_status dwk_eh_frame_hdr_find(const dwk_eh_frame_hdr *hdr, uint64_t address,
                                 dwk_eh_frame_hdr_entry *entry)
{
    uint64_t low = 0, high = hdr->count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (read_cell(hdr, middle, 0) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low == 0 ? DWK_NOT_FOUND : dwk_eh_frame_hdr_by_index(hdr, low - 1, entry);
}
