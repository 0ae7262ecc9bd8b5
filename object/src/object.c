/* Opening and closing an object of any format. */
#include "archive/universal.h"
#include "internal.h"

#include <dwarf/object/archive.h>

#include <limits.h>

/* An object and its caches are one allocation. */
typedef struct whole_object {
    dwki_object_caches caches; /* starts with the memory */
    dwk_object object;
} whole_object;

static dwk_object *create(const dwki_origin *origin, const dwki_settings *settings,
                          dwk_error *error)
{
    whole_object *whole =
        dwki_allocate_owner(&settings->allocator, settings->memory_limit, sizeof *whole, error);
    if (!whole)
        return NULL;
    dwki_object_caches *caches = &whole->caches;
    caches->symbol_names.memory = &caches->memory;
    caches->archive_lock = DWKI_LOCK_INIT;
    caches->kept_lock = DWKI_LOCK_INIT;
    caches->symbols_once = DWKI_ONCE_INIT;
    caches->spans_once = DWKI_ONCE_INIT;
    caches->by_name_once = DWKI_ONCE_INIT;
    caches->pointers_once = DWKI_ONCE_INIT;
    caches->map_once = DWKI_ONCE_INIT;
    /* A file that was read, not mapped, counts against the limit. */
    atomic_fetch_add(&caches->memory.used, origin->image->buffer_size);
    whole->object = (dwk_object){.info = {.bytes = origin->bytes},
                                 .settings = *settings,
                                 .image = dwki_image_share(origin->image),
                                 .caches = caches,
                                 .memory = &caches->memory,
                                 .arena = {.memory = &caches->memory}};
    return &whole->object;
}

void dwk_object_close(dwk_object *object)
{
    if (!object)
        return;
    dwki_memory *memory = object->memory;
    for (size_t i = 0; i < object->sections.count; i++) {
        dwki_section_copy *copy = object->sections.items[i].copy;
        if (copy) {
            dwki_release(memory, copy->data);
            dwki_release(memory, copy->index.items);
        }
    }
    dwki_object_caches *caches = object->caches;
    void *arrays[] = {
        object->sections.items,    object->by_address.items,      object->segments.items,
        object->code.items,        object->notes.items,           caches->symbols.items,
        caches->spans.items,       (void *)caches->by_name.items, caches->map.items,
        caches->map_symbols.items, caches->pointers.items,
    };
    for (size_t i = 0; i < DWKI_COUNT(arrays); i++)
        dwki_release(memory, arrays[i]);
    dwk_archive_close(caches->mapped_archive);
    dwki_release_kept_names(caches);
    dwki_arena_release(&caches->symbol_names);
    dwki_arena_release(&object->arena);
    dwki_image_release(object->image);
    dwki_release(memory, caches);
}

static dwk_status read_object(dwk_object *object, const dwki_origin *origin, dwk_error *error)
{
    object->info.name =
        dwki_arena_join(&object->arena, DWKI_PARTS(origin->name ? origin->name : "<input>"), error);
    if (origin->path)
        object->path = dwki_arena_join(&object->arena, DWKI_PARTS(origin->path), error);
    if (!object->info.name || (origin->path && !object->path))
        return DWK_E_NO_MEMORY;
    if (dwki_is_universal(object->info.bytes))
        DWKI_TRY(dwki_choose_slice(&object->info.bytes, object->settings.arch, error));
    DWKI_TRY(dwki_identify(object->info.bytes, &object->format, error));
    DWKI_TRY(object->format->read_headers(object, error));
    return dwki_finish_sections(object, error);
}

dwk_status dwki_object_open(const dwki_origin *origin, const dwki_settings *settings,
                            dwk_object **object, dwk_error *error)
{
    *object = create(origin, settings, error);
    dwk_status status = *object ? read_object(*object, origin, error) : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        return DWK_OK;
    dwk_object_close(*object);
    *object = NULL;
    if (error)
        error->section = NULL; /* its name has gone with the object */
    return dwki_in_file(origin->name, status, error);
}

/* Takes over the image. */
static dwk_status open_image(dwki_image *image, const char *name, const dwki_settings *settings,
                             dwk_object **object, dwk_error *error)
{
    dwki_origin origin = {image, image->bytes, name, name};
    dwk_status status = dwki_object_open(&origin, settings, object, error);
    dwki_image_release(image);
    return status;
}

dwk_status dwk_object_open(const char *path, const dwk_object_options *options, dwk_object **object,
                           dwk_error *error)
{
    *object = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    char file[PATH_MAX];
    dwki_image *image = NULL;
    const char *name = path;
    DWKI_TRY(dwki_in_file(path, dwki_image_open(&name, file, &settings, &image, error), error));
    return dwki_in_file(path, open_image(image, name, &settings, object, error), error);
}

dwk_status dwk_object_open_descriptor(int descriptor, const char *name,
                                      const dwk_object_options *options, dwk_object **object,
                                      dwk_error *error)
{
    *object = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    dwki_image *image = NULL;
    DWKI_TRY(dwki_in_file(name, dwki_image_from_descriptor(descriptor, &settings, &image, error),
                          error));
    return open_image(image, name, &settings, object, error);
}

dwk_status dwk_object_open_memory(dwk_bytes bytes, const char *name,
                                  const dwk_object_options *options, dwk_object **object,
                                  dwk_error *error)
{
    *object = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    dwki_image *image = NULL;
    DWKI_TRY(dwki_in_file(name, dwki_image_borrow(bytes, &settings, &image, error), error));
    return open_image(image, name, &settings, object, error);
}

const dwk_object_info *dwk_object_get_info(const dwk_object *object)
{
    return &object->info;
}

const char *dwk_unread_unwind_name(uint32_t bit)
{
    switch (bit) {
    case DWK_UNREAD_COMPACT_UNWIND: return "compact unwind";
    case DWK_UNREAD_PDATA: return ".pdata";
    case DWK_UNREAD_ARM_EXIDX: return ".ARM.exidx";
    default: return NULL;
    }
}
