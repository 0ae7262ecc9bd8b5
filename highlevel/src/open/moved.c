/* A debug file whose sections lie elsewhere than its program's, as after prelink or rebase. Queries
 * see it as the one object of a debug map, whose addresses move section by section. */
#include "open/file_source.h"

static const dwk_object_section *twin_in(const dwk_object *other, const dwk_object_section *section)
{
    const dwk_object_section *twin =
        dwk_object_section_by_name(other, section->canonical_name, section->instance);
    return twin && (twin->flags & DWK_OBJECT_SECTION_ALLOCATED) ? twin : NULL;
}

uint64_t dwki_code_bias(const dwk_object *from, const dwk_object *to)
{
    for (size_t i = 0; i < dwk_object_section_count(from); i++) {
        const dwk_object_section *section = dwk_object_section_by_index(from, i);
        bool has_code = (section->flags & DWK_OBJECT_SECTION_CODE) && section->size > 0;
        const dwk_object_section *twin = has_code ? twin_in(to, section) : NULL;
        if (twin)
            return twin->address - section->address;
    }
    /* The program may have lost its section headers. */
    const dwk_segment *first = dwk_object_segment_by_index(from, 0);
    const dwk_segment *moved = dwk_object_segment_by_index(to, 0);
    return first && moved ? moved->address - first->address : 0;
}

uint64_t dwki_moved_address(const dwk_object *from, const dwk_object *to, uint64_t bias,
                            uint64_t address)
{
    const dwk_object_section *section = bias != 0 ? dwk_object_section_at(from, address) : NULL;
    const dwk_object_section *twin = section ? twin_in(to, section) : NULL;
    return address + (twin ? twin->address - section->address : bias);
}

static dwk_status build_moved(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    (void)arena;
    dwki_file_source *file = (dwki_file_source *)owner;
    return dwki_file_open_view(file, file->debug_file.object, DWK_CONTEXT_OWN_SECTIONS, NULL,
                               (const dwk_context **)result, error);
}

dwk_status dwki_file_moved_context(dwki_file_source *file, const dwk_context **moved,
                                   dwk_error *error)
{
    static const dwki_cache cache = {build_moved};
    return dwki_slot_cached(file->context, &file->moved, &cache, file, (void **)moved, error);
}

static dwk_status build_unmoved(const void *context, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    (void)arena;
    dwki_file_source *file = dwki_file_of(context);
    return dwki_file_open_view(file, file->object, DWK_CONTEXT_OWN_SECTIONS, NULL,
                               (const dwk_context **)result, error);
}

dwk_status dwki_context_without_moved_units(const dwk_context *context, const dwk_context **own,
                                            dwk_error *error)
{
    static const dwki_cache cache = {build_unmoved};
    *own = context;
    return dwki_context_is_moved(context)
               ? dwki_context_cached(context, &cache, (void **)own, error)
               : DWK_OK;
}
