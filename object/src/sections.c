/* The table of sections: building it, and finding a section by name or by address. */
#include "internal.h"

enum {
    LARGEST_OVERLAP = 4,
    GNU_COMPRESSION_HEADER_SIZE = 12,
};

dwk_status dwki_add_section(dwk_object *object, dwki_object_section section, dwk_error *error)
{
    section.public.index = object->sections.count;
    return DWKI_PUSH(object->memory, &object->sections, error, section);
}

/* A `.zdebug` section starts with "ZLIB" and its size, unless compressing it did not pay. */
static void read_gnu_compression(const dwk_object *object, dwki_object_section *section)
{
    dwk_object_section *public = &section->public;
    if (!dwki_starts_with(public->name, ".zdebug_") && !dwki_starts_with(public->name, "__zdebug_"))
        return;
    dwk_bytes stored = dwki_clip(object->info.bytes, public->file_offset, public->stored_size);
    if (stored.size < GNU_COMPRESSION_HEADER_SIZE || !DWKI_BYTES_START(stored, "ZLIB"))
        return;
    dwk_reader reader = dwk_reader_begin(dwki_clip(stored, 4, 8), true);
    public->size = dwk_read_u64(&reader);
    section->compression = DWKI_ZLIB;
    section->compression_header_size = GNU_COMPRESSION_HEADER_SIZE;
}

static bool takes_relocations(const char *name)
{
    return dwki_starts_with(name, ".debug_") || dwki_starts_with(name, ".apple_") ||
           strcmp(name, ".eh_frame") == 0 || strcmp(name, ".gcc_except_table") == 0 ||
           strcmp(name, ".ARM.exidx") == 0 || strcmp(name, ".ARM.extab") == 0;
}

static void note_contents(dwk_object_info *info, const dwk_object_section *section)
{
    static const char *const dwarf[] = {".debug_info",     ".debug_types",     ".debug_line",
                                        ".debug_info.dwo", ".debug_types.dwo", ".debug_line.dwo"};
    const char *name = section->canonical_name;
    if (section->stored_size == 0)
        return;
    for (size_t i = 0; i < DWKI_COUNT(dwarf); i++)
        info->has_dwarf |= strcmp(name, dwarf[i]) == 0;
    if (strcmp(name, ".unwind_info") == 0 || strcmp(name, ".compact_unwind") == 0)
        info->unread_unwind |= DWK_UNREAD_COMPACT_UNWIND;
    if (strcmp(name, ".pdata") == 0)
        info->unread_unwind |= DWK_UNREAD_PDATA;
}

static dwk_status finish_section(dwk_object *object, dwki_object_section *section, dwk_error *error)
{
    dwk_object_section *public = &section->public;
    DWKI_TRY(dwki_name_section(object, section, error));
    if (public->flags & DWK_OBJECT_SECTION_NO_BITS)
        public->stored_size = 0;
    else if (section->compression == DWKI_STORED)
        read_gnu_compression(object, section);
    if (section->compression != DWKI_STORED)
        public->flags |= DWK_OBJECT_SECTION_COMPRESSED;
    note_contents(&object->info, public);

    bool relocated =
        (public->flags & DWK_OBJECT_SECTION_RELOCATED) && takes_relocations(public->canonical_name);
    if (!relocated && section->compression == DWKI_STORED)
        return DWK_OK;
    section->copy = dwki_arena_allocate(&object->arena, 1, sizeof *section->copy, error);
    if (!section->copy)
        return DWK_E_NO_MEMORY;
    section->copy->once = DWKI_ONCE_INIT;
    section->copy->index_once = DWKI_ONCE_INIT;
    section->relocatable = relocated;
    return DWK_OK;
}

static int compare_names(const void *left, const void *right)
{
    return dwki_compare_names((*(const dwk_object_section *const *)left)->canonical_name,
                              (*(const dwk_object_section *const *)right)->canonical_name);
}

static dwk_status index_names(dwk_object *object, dwk_error *error)
{
    size_t count = object->sections.count;
    dwk_object_section **sorted =
        (dwk_object_section **)dwki_arena_allocate(&object->arena, count, sizeof(void *), error);
    if (!sorted)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &object->sections.items[i].public;
    DWKI_TRY(
        dwki_sort(object->memory, (void *)sorted, count, sizeof(void *), compare_names, error));
    for (size_t i = 1; i < count; i++) {
        if (dwki_compare_names(sorted[i - 1]->canonical_name, sorted[i]->canonical_name) == 0)
            sorted[i]->instance = sorted[i - 1]->instance + 1;
    }
    object->by_name = (const dwk_object_section **)sorted;
    return DWK_OK;
}

#define SORT_BY_ADDRESS(object, array, error)                                                      \
    dwki_sort((object)->memory, (object)->array.items, (object)->array.count,                      \
              sizeof *(object)->array.items, dwki_compare_first_words, error)

static bool occupies_addresses(const dwk_object_section *section)
{
    const uint32_t thread_bss = DWK_OBJECT_SECTION_TLS | DWK_OBJECT_SECTION_NO_BITS;
    if (!(section->flags & DWK_OBJECT_SECTION_ALLOCATED))
        return false;
    return (section->flags & DWK_OBJECT_SECTION_MADE_UP) ||
           (section->size > 0 && (section->flags & thread_bss) != thread_bss);
}

static uint64_t end_of_section(const dwk_object_section *section)
{
    return dwki_end_of(section->address, section->size);
}

static void find_overlays(dwk_object *object)
{
    dwki_placed_section *placed = object->by_address.items;
    for (size_t i = 1; i < object->by_address.count; i++) {
        const dwk_object_section *section = placed[i].section, *earlier = placed[i - 1].furthest;
        if (section->address >= end_of_section(earlier))
            continue;
        object->sections.items[section->index].public.flags |= DWK_OBJECT_SECTION_OVERLAY;
        object->sections.items[earlier->index].public.flags |= DWK_OBJECT_SECTION_OVERLAY;
        if (end_of_section(earlier) > end_of_section(section))
            placed[i].furthest = earlier;
    }
}

static dwk_status index_addresses(dwk_object *object, dwk_error *error)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwk_object_section *section = &object->sections.items[i].public;
        if (occupies_addresses(section))
            DWKI_TRY(DWKI_PUSH(object->memory, &object->by_address, error,
                               (dwki_placed_section){section->address, section, section}));
    }
    DWKI_TRY(SORT_BY_ADDRESS(object, by_address, error));
    find_overlays(object);
    return SORT_BY_ADDRESS(object, segments, error);
}

/* Ranges come in order of their beginnings. */
static dwk_status add_code(dwk_object *object, uint64_t begin, uint64_t size, dwk_error *error)
{
    uint64_t end = dwki_end_of(begin, size);
    dwk_range *last = object->code.count ? &object->code.items[object->code.count - 1] : NULL;
    if (last && begin <= last->end)
        last->end = end > last->end ? end : last->end;
    else if (size > 0)
        return DWKI_PUSH(object->memory, &object->code, error, (dwk_range){begin, end});
    return DWK_OK;
}

static uint64_t first_address_above_zero(const dwk_object *object)
{
    for (size_t i = 0; i < object->by_address.count; i++) {
        if (object->by_address.items[i].section->address > 0)
            return object->by_address.items[i].section->address;
    }
    return UINT32_MAX;
}

/* Sections are preferred, since an executable segment may also hold the headers at address 0. */
static dwk_status find_code(dwk_object *object, dwk_error *error)
{
    /* WebAssembly's code section starts with a count, so its 0 is always a tombstone. */
    uint64_t lead = object->info.format == DWK_OBJECT_FORMAT_WASM ? 1 : 0;
    if (object->info.made_up_addresses && (object->settings.flags & DWK_OBJECT_CODE_AT_ZERO))
        DWKI_TRY(add_code(object, 0, first_address_above_zero(object), error));
    for (size_t i = 0; i < object->by_address.count; i++) {
        const dwk_object_section *section = object->by_address.items[i].section;
        if (section->flags & DWK_OBJECT_SECTION_CODE)
            DWKI_TRY(add_code(object, section->address + lead, section->size - lead, error));
    }
    if (object->code.count > 0)
        return DWK_OK;
    for (size_t i = 0; i < object->segments.count; i++) {
        const dwk_segment *segment = &object->segments.items[i];
        if (segment->flags & DWK_SEGMENT_EXECUTABLE)
            DWKI_TRY(add_code(object, segment->address, segment->size, error));
    }
    return DWK_OK;
}

/* Many headers for the same bytes would multiply the work of copying and relocating. */
static dwk_status check_overlap(const dwk_object *object, dwk_error *error)
{
    dwk_bytes file = object->info.bytes;
    bool unlinked = object->info.kind == DWK_OBJECT_KIND_RELOCATABLE;
    uint64_t total = 0;
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwki_object_section *section = &object->sections.items[i];
        if (unlinked || section->copy)
            total += dwki_clip(file, section->public.file_offset, section->public.stored_size).size;
        if (section->relocatable && object->info.format != DWK_OBJECT_FORMAT_ELF)
            total += dwki_clip(file, section->relocations.offset, section->relocations.count).size;
        if (total / LARGEST_OVERLAP > file.size)
            return dwki_fail(error, DWK_E_LIMIT,
                             "the sections overlap, and add up to over 4 times the file's size");
    }
    return DWK_OK;
}

dwk_status dwki_finish_sections(dwk_object *object, dwk_error *error)
{
    for (size_t i = 0; i < object->sections.count; i++)
        DWKI_TRY(finish_section(object, &object->sections.items[i], error));
    DWKI_TRY(check_overlap(object, error));
    dwki_place_sections(object);
    DWKI_TRY(index_names(object, error));
    DWKI_TRY(index_addresses(object, error));
    return find_code(object, error);
}

size_t dwk_object_section_count(const dwk_object *object)
{
    return object->sections.count;
}

const dwk_object_section *dwk_object_section_by_index(const dwk_object *object, size_t index)
{
    return index < object->sections.count ? &object->sections.items[index].public : NULL;
}

const dwk_object_section *dwk_object_section_by_name(const dwk_object *object,
                                                     const char *canonical_name, uint32_t instance)
{
    size_t low = 0;
    size_t high = object->sections.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const dwk_object_section *section = object->by_name[middle];
        int order = dwki_compare_names(section->canonical_name, canonical_name);
        if (order == 0)
            order = dwki_compare_u64(section->instance, instance);
        if (order == 0)
            return section;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const dwk_object_section *dwki_section_from(const dwk_object *object, uint64_t address)
{
    size_t count = dwki_count_up_to(object->by_address.items, object->by_address.count,
                                    sizeof(dwki_placed_section), 0, address);
    if (count == 0)
        return NULL;
    const dwki_placed_section *last = &object->by_address.items[count - 1];
    return address < end_of_section(last->section) ? last->section : last->furthest;
}

const dwk_object_section *dwk_object_section_at(const dwk_object *object, uint64_t address)
{
    const dwk_object_section *section = dwki_section_from(object, address);
    return section && address - section->address <= section->size ? section : NULL;
}

const dwk_range *dwk_object_code_ranges(const dwk_object *object, size_t *count)
{
    *count = object->code.count;
    return object->code.items;
}

const dwk_segment *dwk_object_segment_by_index(const dwk_object *object, size_t index)
{
    return index < object->segments.count ? &object->segments.items[index] : NULL;
}
