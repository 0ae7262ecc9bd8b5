/* Frame data in a file whose section headers were removed, found as the runtime finds it. */
#include "elf/elf_file.h"

#include <dwarf/lowlevel/eh_frame_hdr.h>

static dwk_status add_synthetic(dwk_object *object, const char *name, uint64_t address,
                                uint64_t file_offset, uint64_t size, dwk_error *error)
{
    dwk_object_section section = {
        .name = name,
        .flags = DWK_OBJECT_SECTION_ALLOCATED | DWK_OBJECT_SECTION_SYNTHETIC,
        .address = address,
        .size = size,
        .stored_size = size,
        .file_offset = file_offset,
    };
    return dwki_add_section(object, (dwki_object_section){.public = section}, error);
}

/* Nothing states the size. The records end at a terminator or, since a file may have none, after
 * the last FDE that the header's table lists. */
static uint64_t frame_size(const dwk_eh_frame_hdr *hdr, dwk_reader records)
{
    uint64_t last = hdr->count > 0 ? 0 : UINT64_MAX;
    dwk_eh_frame_hdr_entry entry;
    for (uint64_t i = 0; dwk_eh_frame_hdr_by_index(hdr, i, &entry) == DWK_OK; i++)
        last = entry.fde - hdr->eh_frame > last ? entry.fde - hdr->eh_frame : last;
    for (;;) {
        uint64_t start = dwk_reader_offset(&records);
        uint8_t offset_size;
        uint64_t length = dwk_read_initial_length(&records, &offset_size);
        if (length == 0)
            return dwk_reader_offset(&records);
        if (start > last || !dwk_reader_skip(&records, length))
            return start;
    }
}

dwk_status dwki_elf_add_frame_sections(dwk_object *object, const dwk_segment *header,
                                       const dwk_segment *arm_index, dwk_error *error)
{
    const dwk_object_info *info = &object->info;
    if (arm_index->file_size > 0)
        DWKI_TRY(add_synthetic(object, ".ARM.exidx", arm_index->address, arm_index->file_offset,
                               arm_index->file_size, error));
    if (header->file_size == 0)
        return DWK_OK;
    DWKI_TRY(add_synthetic(object, ".eh_frame_hdr", header->address, header->file_offset,
                           header->file_size, error));
    dwk_eh_frame_hdr hdr;
    /* Whoever reads `.eh_frame_hdr` reports what is wrong with it. */
    if (dwk_eh_frame_hdr_read(dwki_clip(info->bytes, header->file_offset, header->file_size),
                              header->address, info->address_size, info->big_endian, &hdr,
                              NULL) != DWK_OK)
        return DWK_OK;
    for (size_t i = 0; i < object->segments.count; i++) {
        const dwk_segment *segment = &object->segments.items[i];
        uint64_t skipped = hdr.eh_frame - segment->address;
        if (skipped >= segment->file_size)
            continue;
        uint64_t offset = segment->file_offset + skipped;
        dwk_bytes rest = dwki_clip(info->bytes, offset, segment->file_size - skipped);
        return add_synthetic(object, ".eh_frame", hdr.eh_frame, offset,
                             frame_size(&hdr, dwk_reader_begin(rest, info->big_endian)), error);
    }
    return DWK_OK;
}
