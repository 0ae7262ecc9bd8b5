/* A section's bytes: borrowed from the file, or else inflated and relocated in a private copy. */
#include "relocation.h"

enum {
    /* Deflate spends at least two bits on a run of 258 bytes. */
    LARGEST_ZLIB_RATIO = 1032,
};

dwk_status dwki_stored_bytes(const dwk_object *object, const dwk_object_section *section,
                             dwk_bytes *bytes, dwk_error *error)
{
    *bytes = dwki_clip(object->info.bytes, section->file_offset, section->stored_size);
    if (bytes->size == section->stored_size)
        return DWK_OK;
    *bytes = (dwk_bytes){NULL, 0};
    dwki_fail(error, DWK_E_TRUNCATED, "the section runs past the end of the file");
    return dwki_in_section(object, section, DWK_E_TRUNCATED, error);
}

static dwk_status check_inflated_size(const dwk_object *object, const dwki_object_section *section,
                                      dwk_error *error)
{
    uint64_t size = section->public.size;
    if (section->compression == DWKI_UNKNOWN_COMPRESSION)
        return dwki_fail_at(error, DWK_E_UNSUPPORTED, "unknown kind of compression", 0);
    if (size > object->settings.inflated_limit)
        return dwki_fail_value(error, DWK_E_LIMIT, "the inflated size is past `inflated_limit`", 0,
                               size);
    if (section->compression == DWKI_ZLIB &&
        size / LARGEST_ZLIB_RATIO > section->public.stored_size)
        return dwki_fail_value(error, DWK_E_MALFORMED,
                               "the inflated size is more than the data can hold", 0, size);
    return DWK_OK;
}

dwk_status dwki_copy_section(const dwk_object *object, const dwki_object_section *section,
                             uint8_t **data, dwk_error *error)
{
    dwk_bytes stored;
    DWKI_TRY(dwki_stored_bytes(object, &section->public, &stored, error));
    if (section->compression != DWKI_STORED)
        DWKI_TRY(check_inflated_size(object, section, error));
    *data = dwki_allocate_raw(object->memory, section->public.size, 1, error);
    if (!*data)
        return DWK_E_NO_MEMORY;
    if (section->compression == DWKI_STORED) {
        memcpy(*data, stored.data, stored.size);
        return DWK_OK;
    }
    return dwki_inflate(section->compression,
                        dwki_clip(stored, section->compression_header_size, UINT64_MAX), *data,
                        (size_t)section->public.size, error);
}

static bool is_relocated(const dwk_object *object, const dwki_object_section *section)
{
    return section->relocatable && !(object->settings.flags & DWK_OBJECT_NO_RELOCATION);
}

static dwk_status load(const dwk_object *object, const dwki_object_section *section,
                       dwk_error *error)
{
    uint8_t *data = NULL;
    dwk_status status = is_relocated(object, section) ? dwki_load_symbols(object, error) : DWK_OK;
    if (status == DWK_OK)
        status = dwki_copy_section(object, section, &data, error);
    bool usable = status == DWK_OK;
    if (usable && is_relocated(object, section))
        status = dwki_relocate(object, section, data, error);
    if (usable && status != DWK_E_NO_MEMORY)
        section->copy->data = data;
    else
        dwki_release(object->memory, data);
    return dwki_in_section(object, &section->public, status, error);
}

dwk_status dwk_object_section_data(const dwk_object *object, size_t index, dwk_bytes *data,
                                   dwk_error *error)
{
    *data = (dwk_bytes){NULL, 0};
    if (index >= object->sections.count)
        return dwki_fail(error, DWK_E_ARGUMENT, "no section has that index");
    const dwki_object_section *section = &object->sections.items[index];
    if (section->public.stored_size == 0 ||
        (section->compression == DWKI_STORED && !is_relocated(object, section)))
        return dwki_stored_bytes(object, &section->public, data, error);

    dwki_section_copy *copy = section->copy;
    dwk_status status = DWKI_ONCE(&copy->once, load(object, section, &copy->once.outcome), error);
    if (status != DWK_E_NO_MEMORY && copy->data)
        *data = (dwk_bytes){copy->data, (size_t)section->public.size};
    return status;
}

dwk_bytes dwki_segment_bytes_at(const dwk_object *object, uint64_t address)
{
    size_t count = dwki_count_up_to(object->segments.items, object->segments.count,
                                    sizeof(dwk_segment), offsetof(dwk_segment, address), address);
    if (count == 0)
        return (dwk_bytes){NULL, 0};
    const dwk_segment *segment = &object->segments.items[count - 1];
    dwk_bytes stored = dwki_clip(object->info.bytes, segment->file_offset, segment->file_size);
    return dwki_clip(stored, address - segment->address, UINT64_MAX);
}

/* A separate debug file may keep its program's segments, which then describe other bytes. */
static bool has_own_code(const dwk_object *object)
{
    const dwk_object_section *first =
        object->code.count ? dwk_object_section_at(object, object->code.items[0].begin) : NULL;
    return !first || !(first->flags & DWK_OBJECT_SECTION_NO_BITS);
}

dwk_status dwk_object_bytes_at(const dwk_object *object, uint64_t address, dwk_bytes *bytes,
                               dwk_error *error)
{
    *bytes = (dwk_bytes){NULL, 0};
    const dwk_object_section *section = dwk_object_section_at(object, address);
    if (section && address - section->address < section->size) {
        dwk_bytes data;
        DWKI_TRY(dwk_object_section_data(object, section->index, &data, error));
        *bytes = dwki_clip(data, address - section->address, UINT64_MAX);
    } else if (has_own_code(object)) {
        *bytes = dwki_segment_bytes_at(object, address);
    }
    return bytes->size > 0 ? DWK_OK : DWK_NOT_FOUND;
}
