#include "archive/archive.h"
#include "archive/universal.h"

#include <limits.h>

static dwk_status list_file(dwk_archive *archive, const dwki_member *whole, dwk_error *error)
{
    if (dwki_is_ar(whole->bytes))
        return dwki_list_ar(archive, whole, error);
    return DWKI_PUSH(&archive->memory, &archive->members, error, *whole);
}

static dwk_status list_slices(dwk_archive *archive, dwk_bytes file, dwk_error *error)
{
    dwki_slice slice;
    dwk_status status;
    for (uint32_t i = 0; (status = dwki_slice_at(file, i, &slice, error)) == DWK_OK; i++) {
        dwki_member whole = {.public = {.slice = slice.cpu->name, .arch = slice.cpu->arch},
                             .bytes = slice.bytes};
        whole.public.full_name = dwki_arena_join(
            &archive->arena, DWKI_PARTS(archive->name, "(", slice.cpu->name, ")"), error);
        if (!whole.public.full_name)
            return DWK_E_NO_MEMORY;
        DWKI_TRY(list_file(archive, &whole, error));
    }
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status list_members(dwk_archive *archive, const dwki_origin *origin, dwk_error *error)
{
    archive->name = dwki_arena_join(&archive->arena,
                                    DWKI_PARTS(origin->name ? origin->name : "<input>"), error);
    if (!archive->name)
        return DWK_E_NO_MEMORY;
    archive->path = origin->name ? archive->name : NULL;
    dwki_member whole = {.public = {.full_name = archive->name}, .bytes = origin->bytes};
    dwk_status status = dwki_is_universal(origin->bytes)
                            ? list_slices(archive, origin->bytes, &archive->damage)
                            : list_file(archive, &whole, &archive->damage);
    archive->damage.file = archive->name;
    return status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &archive->damage) : DWK_OK;
}

dwk_status dwki_archive_open(const dwki_origin *origin, const dwki_settings *settings,
                             dwk_archive **archive, dwk_error *error)
{
    dwk_archive *made =
        dwki_allocate_owner(&settings->allocator, settings->memory_limit, sizeof *made, error);
    if (!made)
        return dwki_in_file(origin->name, DWK_E_NO_MEMORY, error);
    made->settings = *settings;
    made->image = dwki_image_share(origin->image);
    made->arena.memory = &made->memory;
    dwk_status status = list_members(made, origin, error);
    if (status == DWK_OK)
        *archive = made;
    else
        dwk_archive_close(made);
    return dwki_in_file(origin->name, status, error);
}

/* Takes over the image. */
static dwk_status open_image(dwki_image *image, const char *name, const dwki_settings *settings,
                             dwk_archive **archive, dwk_error *error)
{
    dwki_origin origin = {image, image->bytes, name, name};
    dwk_status status = dwki_archive_open(&origin, settings, archive, error);
    dwki_image_release(image);
    return status;
}

dwk_status dwk_archive_open(const char *path, const dwk_object_options *options,
                            dwk_archive **archive, dwk_error *error)
{
    *archive = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    char file[PATH_MAX];
    dwki_image *image = NULL;
    const char *name = path;
    DWKI_TRY(dwki_in_file(path, dwki_image_open(&name, file, &settings, &image, error), error));
    return dwki_in_file(path, open_image(image, name, &settings, archive, error), error);
}

dwk_status dwk_archive_open_descriptor(int descriptor, const char *name,
                                       const dwk_object_options *options, dwk_archive **archive,
                                       dwk_error *error)
{
    *archive = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    dwki_image *image = NULL;
    DWKI_TRY(dwki_in_file(name, dwki_image_from_descriptor(descriptor, &settings, &image, error),
                          error));
    return open_image(image, name, &settings, archive, error);
}

dwk_status dwk_archive_open_memory(dwk_bytes bytes, const char *name,
                                   const dwk_object_options *options, dwk_archive **archive,
                                   dwk_error *error)
{
    *archive = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwki_settings settings = dwki_settings_from(options);
    dwki_image *image = NULL;
    DWKI_TRY(dwki_in_file(name, dwki_image_borrow(bytes, &settings, &image, error), error));
    return open_image(image, name, &settings, archive, error);
}

void dwk_archive_close(dwk_archive *archive)
{
    if (!archive)
        return;
    dwki_release(&archive->memory, archive->members.items);
    dwki_arena_release(&archive->arena);
    dwki_image_release(archive->image);
    dwki_release(&archive->memory, archive);
}

dwk_status dwk_archive_member_by_index(const dwk_archive *archive, size_t index,
                                       const dwk_archive_entry **member, dwk_error *error)
{
    if (index >= archive->members.count)
        return archive->damage.status == DWK_OK ? DWK_END
                                                : dwki_fail_again(error, &archive->damage);
    *member = &archive->members.items[index].public;
    return DWK_OK;
}

static dwk_status open_thin_member(const dwk_archive *archive, const dwki_member *member,
                                   dwk_object **object, dwk_error *error)
{
    dwki_origin origin = {.name = member->public.full_name, .path = member->path};
    DWKI_TRY(dwki_image_open_regular(member->path, &archive->settings, &origin.image, error));
    origin.bytes = origin.image->bytes;
    dwk_status status = DWK_OK;
    if (member->nested_offset != 0)
        status = dwki_ar_contents_at(origin.bytes, member->nested_offset, &origin.bytes, error);
    if (status == DWK_OK)
        status = dwki_object_open(&origin, &archive->settings, object, error);
    dwki_image_release(origin.image);
    return status;
}

dwk_status dwk_archive_open_member(const dwk_archive *archive, size_t index, dwk_object **object,
                                   dwk_error *error)
{
    *object = NULL;
    if (index >= archive->members.count)
        return dwki_fail(error, DWK_E_ARGUMENT, "no member has that index");
    const dwki_member *member = &archive->members.items[index];
    const char *name = member->public.full_name;
    if (member->path)
        return dwki_in_file(name, open_thin_member(archive, member, object, error), error);
    dwki_origin origin = {archive->image, member->bytes, name, archive->path};
    return dwki_object_open(&origin, &archive->settings, object, error);
}
