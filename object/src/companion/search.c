#include "companion/search.h"

#include <errno.h>
#include <stdlib.h>

dwk_status dwki_link_reader(const dwk_object *object, const char *name, dwk_reader *reader,
                            dwk_error *error)
{
    const dwk_object_section *section = dwk_object_section_by_name(object, name, 0);
    if (!section || section->stored_size == 0)
        return DWK_NOT_FOUND;
    dwk_bytes data;
    DWKI_TRY(dwk_object_section_data(object, section->index, &data, error));
    *reader = dwk_reader_begin(data, object->info.big_endian);
    return DWK_OK;
}

dwk_status dwki_link_status(const dwk_object *object, const char *name, const dwk_reader *reader,
                            dwk_error *error)
{
    return dwki_in_section(object, dwk_object_section_by_name(object, name, 0),
                           dwki_check_reader(reader, "the link is cut short", error), error);
}

dwk_status dwki_read_link(const dwk_object *object, const char *name, dwki_link_parser *parse,
                          dwki_companion_link *link, dwk_error *error)
{
    dwk_reader reader;
    DWKI_TRY(dwki_link_reader(object, name, &reader, error));
    *link = parse(&reader);
    return dwki_link_status(object, name, &reader, error);
}

static void visit_place(void *search, const char *const *parts)
{
    dwki_search_try(search, parts);
}

static void find_places(dwki_search *search, const char *path)
{
    if (!path || !dwki_join_path(search->directory, PATH_MAX, DWKI_PARTS(path)))
        search->directory[0] = '\0';
    if (!path || !realpath(path, search->real_directory))
        search->real_directory[0] = '\0';
    dwki_join_path(search->real_name, sizeof search->real_name,
                   DWKI_PARTS(dwki_base_name(search->real_directory)));
    dwki_cut_to_directory(search->directory);
    dwki_cut_to_directory(search->real_directory);
    search->places = (dwki_places){.visit = visit_place,
                                   .user = search,
                                   .directory = path ? search->directory : NULL,
                                   .real_directory = search->real_directory,
                                   .real_name = search->real_name,
                                   .directories = search->options.directories,
                                   .directory_count = search->options.directory_count,
                                   .with_system = !(search->options.flags & DWK_SEARCH_NO_SYSTEM)};
}

static bool is_over(const dwki_search *search)
{
    return search->found || search->failure.status == DWK_E_NO_MEMORY;
}

static void ask_caller(dwki_search *search)
{
    char path[PATH_MAX] = "";
    if (search->options.find(search->options.user, &search->request, path, sizeof path))
        dwki_search_try(search, DWKI_PARTS(path));
}

bool dwki_search_begin(dwki_search *search, const dwk_search_options *options)
{
    dwki_options_copy(&search->options, sizeof search->options, options);
    if (search->options.flags & DWK_SEARCH_OFF)
        return false;
    if (search->options.find && !(search->options.flags & DWK_SEARCH_FIND_LAST)) {
        ask_caller(search);
        return false;
    }
    find_places(search, search->request.object->path);
    return true;
}

static dwk_status open_and_check(const dwki_search *search, const dwki_origin *origin,
                                 dwk_object **companion, dwk_error *error)
{
    const dwk_object *object = search->request.object;
    dwki_settings settings = object->settings;
    settings.arch = object->info.arch;
    DWKI_TRY(dwki_object_open(origin, &settings, companion, error));
    dwk_status status = search->check(search, *companion);
    if (status == DWK_OK)
        return DWK_OK;
    dwk_object_close(*companion);
    *companion = NULL;
    return status == DWK_E_NO_MEMORY ? dwki_fail(error, status, "out of memory") : status;
}

static dwk_status open_candidate(dwki_search *search, const char *path, dwk_error *error)
{
    dwki_origin origin = {.name = path, .path = path};
    DWKI_TRY(
        dwki_image_open_regular(path, &search->request.object->settings, &origin.image, error));
    origin.bytes = origin.image->bytes;
    dwk_status status =
        (search->open ? search->open : open_and_check)(search, &origin, &search->found, error);
    dwki_image_release(origin.image);
    return status;
}

static void try_path(dwki_search *search, const char *path)
{
    dwk_error error = {.status = DWK_OK};
    dwk_status status = open_candidate(search, path, &error);
    int cause = error.system_error;
    if (status == DWK_OK || status == DWK_END || cause == ENOENT || cause == ENOTDIR ||
        cause == ENAMETOOLONG)
        return;
    if (status == DWK_E_NO_MEMORY) {
        dwki_fail(&search->failure, status, error.what);
    } else if (search->failure.status == DWK_OK) {
        const dwki_search_messages *messages = search->messages;
        dwki_fail(&search->failure, DWK_E_MISSING,
                  status == DWK_NOT_FOUND ? messages->stale : messages->unreadable);
        search->failure.detail = dwki_keep_name(search->request.object, path);
        search->failure.system_error = cause;
        search->failure.flags |= status == DWK_NOT_FOUND ? DWK_ERROR_STALE : DWK_ERROR_UNREADABLE;
    }
}

void dwki_search_try(dwki_search *search, const char *const *parts)
{
    char path[PATH_MAX];
    char inner[PATH_MAX];
    if (is_over(search) || !dwki_join_path(path, sizeof path, parts))
        return;
    bool bundle = search->request.object->info.format == DWK_OBJECT_FORMAT_MACHO &&
                  dwki_bundle_file(path, search->real_name, inner, sizeof inner);
    try_path(search, bundle ? inner : path);
}

dwk_status dwki_search_end(dwki_search *search, bool required, dwk_object **companion,
                           dwk_error *error)
{
    const dwk_object *object = search->request.object;
    uint32_t when = search->options.flags & (DWK_SEARCH_OFF | DWK_SEARCH_FIND_LAST);
    if (search->options.find && when == DWK_SEARCH_FIND_LAST && !is_over(search))
        ask_caller(search);
    *companion = search->found;
    if (search->found)
        return DWK_OK;
    if (search->failure.status == DWK_OK) {
        if (!required)
            return DWK_NOT_FOUND;
        dwki_fail(&search->failure, DWK_E_MISSING, search->messages->absent);
        search->failure.detail = dwki_keep_name(object, search->request.name);
    }
    return dwki_in_file(object->info.name, dwki_fail_again(error, &search->failure), error);
}
