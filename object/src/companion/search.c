#include "companion/search.h"

#include <errno.h>
#include <stdlib.h>

#define SYSTEM_ROOT "/usr/lib/debug"

enum {
    LONGEST_BUILD_ID = 64,
    MOST_TAILS = 16,
};

const char *dwki_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}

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

static void cut_to_directory(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash + 1 : path) = '\0';
}

static void find_directories(dwki_search *search, const char *path)
{
    if (!path || !dwki_join_path(search->directory, PATH_MAX, DWKI_PARTS(path)))
        search->directory[0] = '\0';
    if (!path || !realpath(path, search->real_directory))
        search->real_directory[0] = '\0';
    dwki_join_path(search->real_name, sizeof search->real_name,
                   DWKI_PARTS(dwki_base_name(search->real_directory)));
    cut_to_directory(search->directory);
    cut_to_directory(search->real_directory);
}

bool dwki_search_begin(dwki_search *search, const dwk_search_options *options)
{
    dwki_options_copy(&search->options, sizeof search->options, options);
    if (search->options.flags & DWK_SEARCH_OFF)
        return false;
    if (!search->options.find) {
        find_directories(search, search->request.object->path);
        return true;
    }
    char path[PATH_MAX] = "";
    if (search->options.find(search->options.user, &search->request, path, sizeof path))
        dwki_search_try(search, DWKI_PARTS(path));
    return false;
}

static bool is_over(const dwki_search *search)
{
    return search->found || search->failure.status == DWK_E_NO_MEMORY;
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

void dwki_search_beside(dwki_search *search, const char *name, const char *suffix)
{
    if (search->request.object->path)
        dwki_search_try(search, DWKI_PARTS(search->directory, name, suffix));
    if (search->real_directory[0] && strcmp(search->directory, search->real_directory) != 0)
        dwki_search_try(search, DWKI_PARTS(search->real_directory, name, suffix));
}

void dwki_search_directories(dwki_search *search, const char *name, const char *suffix)
{
    for (size_t i = 0; i < search->options.directory_count; i++)
        dwki_search_try(search, DWKI_PARTS(search->options.directories[i], "/", name, suffix));
}

void dwki_search_tails(dwki_search *search, const char *path)
{
    const char *tail = path + strspn(path, "/");
    for (unsigned tried = 0; tried < MOST_TAILS && strchr(tail, '/'); tried++) {
        dwki_search_beside(search, tail, "");
        dwki_search_directories(search, tail, "");
        tail = strchr(tail, '/') + 1;
    }
    dwki_search_beside(search, dwki_base_name(path), "");
    dwki_search_directories(search, dwki_base_name(path), "");
}

void dwki_search_roots(dwki_search *search, const char *prefix, const char *name)
{
    for (size_t i = 0; i < search->options.directory_count; i++)
        dwki_search_try(search, DWKI_PARTS(search->options.directories[i], prefix, name));
    if (!(search->options.flags & DWK_SEARCH_NO_SYSTEM))
        dwki_search_try(search, DWKI_PARTS(SYSTEM_ROOT, prefix, name));
}

void dwki_search_build_id(dwki_search *search)
{
    dwk_bytes id = search->request.build_id;
    if (id.size < 2 || id.size > LONGEST_BUILD_ID)
        return;
    char name[2 * LONGEST_BUILD_ID + sizeof "/.debug"];
    char *end = name;
    for (size_t i = 0; i < id.size; i++) {
        *end++ = "0123456789abcdef"[id.data[i] >> 4];
        *end++ = "0123456789abcdef"[id.data[i] & 15];
        if (i == 0)
            *end++ = '/';
    }
    memcpy(end, ".debug", sizeof ".debug");
    dwki_search_roots(search, "/.build-id/", name);
}

dwk_status dwki_search_end(dwki_search *search, bool required, dwk_object **companion,
                           dwk_error *error)
{
    const dwk_object *object = search->request.object;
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
