#include "contents.h"

bool holds_code(const dwk_object *object)
{
    size_t count;
    const dwk_range *code = dwk_object_code_ranges(object, &count);
    for (size_t i = 0; i < count; i++) {
        dwk_bytes bytes;
        if (code[i].begin < code[i].end &&
            dwk_object_bytes_at(object, code[i].begin, &bytes, NULL) != DWK_NOT_FOUND)
            return true;
    }
    return false;
}

static bool ends_past(const dwk_object_info *info, uint64_t offset, uint64_t size)
{
    return size > 0 && (offset > info->bytes.size || size > info->bytes.size - offset);
}

bool is_cut_short(const dwk_object *object)
{
    /* One section alone is more likely to have a damaged header, which is a finding. */
    const dwk_object_info *info = dwk_object_get_info(object);
    size_t lost = 0;
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)); i++)
        lost += !(section->flags & DWK_OBJECT_SECTION_NO_BITS) &&
                ends_past(info, section->file_offset, section->stored_size);
    /* An ELF debug file keeps the segments of its program, but not their bytes. */
    if (lost > 1 || dwk_object_section_by_name(object, ".shstrtab", 0))
        return lost > 1;

    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)); i++) {
        if (ends_past(info, segment->file_offset, segment->file_size))
            return true;
    }
    const dwk_symbol *symbol;
    return info->format != DWK_OBJECT_FORMAT_ELF &&
           dwk_object_symbol_by_index(object, 0, &symbol, NULL) == DWK_E_TRUNCATED;
}
