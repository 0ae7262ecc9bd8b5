/* The files that hold what was stripped from an object. */
#include "archive/archive.h"
#include "companion/search.h"

#include <libdeflate.h>

static const dwki_search_messages messages = {
    "cannot find the debug file",
    "the debug file is from another build",
    "cannot read the debug file",
};

/* Matching build ids settle it. They spare reading the whole file for its CRC, and still hold
 * after dwz or compression has changed that. */
static dwk_status check_debug_file(const dwki_search *search, const dwk_object *candidate)
{
    const dwk_object_info *own = &search->request.object->info;
    const dwk_object_info *found = &candidate->info;
    const uint32_t *crc = search->wanted;
    /* A link may have the stripped file's own name. */
    if (!dwk_object_section_by_name(candidate, ".debug_info", 0) &&
        dwki_same_bytes(own->bytes, found->bytes))
        return DWK_END;
    bool fits = own->format == found->format && own->machine == found->machine;
    if (own->build_id.size > 0 && (found->build_id.size > 0 || !crc))
        fits = fits && dwki_same_bytes(own->build_id, found->build_id);
    else if (crc)
        fits = fits && libdeflate_crc32(0, found->bytes.data, found->bytes.size) == *crc;
    return fits ? DWK_OK : DWK_NOT_FOUND;
}

/* Slices such as arm64 and arm64e have one architecture, so each is tried for its UUID. */
static dwk_status open_dsym(const dwki_search *search, const dwki_origin *origin,
                            dwk_object **companion, dwk_error *error)
{
    dwk_archive *slices = NULL;
    DWKI_TRY(dwki_archive_open(origin, &search->request.object->settings, &slices, error));
    dwk_status status = DWK_NOT_FOUND;
    for (size_t i = 0; status == DWK_NOT_FOUND && i < slices->members.count; i++) {
        status = dwk_archive_open_member(slices, i, companion, error);
        if (status == DWK_OK)
            status = check_debug_file(search, *companion);
        if (status != DWK_OK) {
            dwk_object_close(*companion);
            *companion = NULL;
        }
    }
    dwk_archive_close(slices);
    return status;
}

/* The dSYM of `X.app/Contents/MacOS/X` is `X.app.dSYM`. */
static void search_enclosing_bundles(dwki_search *search)
{
    char bundle[PATH_MAX];
    memcpy(bundle, search->real_directory, sizeof bundle);
    for (int level = 0; level < 4 && strrchr(bundle, '/'); level++) {
        *strrchr(bundle, '/') = '\0';
        if (strchr(dwki_base_name(bundle), '.'))
            dwki_search_try(search, DWKI_PARTS(bundle, ".dSYM"));
    }
}

static dwk_status find_dsym(dwki_search *search, const dwk_search_options *options,
                            dwk_object **companion, dwk_error *error)
{
    const dwk_object *object = search->request.object;
    if (object->info.kind == DWK_OBJECT_KIND_DSYM || object->info.build_id.size == 0)
        return DWK_NOT_FOUND;
    search->open = open_dsym;
    if (dwki_search_begin(search, options) && object->path) {
        const char *name = dwki_base_name(object->path);
        dwki_places_beside(&search->places, name, ".dSYM");
        dwki_places_beside(&search->places, search->real_name, ".dSYM");
        search_enclosing_bundles(search);
        dwki_places_in_directories(&search->places, name, ".dSYM");
    }
    return dwki_search_end(search, false, companion, error);
}

/* The link is a URL. Only a path is looked for, though the name at the end of any may be found. */
static dwk_status find_external_debug_info(dwki_search *search, dwk_reader link,
                                           const dwk_search_options *options,
                                           dwk_object **companion, dwk_error *error)
{
    dwk_bytes text = dwk_read_bytes(&link, dwk_read_uleb128(&link));
    DWKI_TRY(dwki_link_status(search->request.object, "external_debug_info", &link, error));
    char url[PATH_MAX] = "";
    memcpy(url, text.data, dwki_clip(text, 0, sizeof url - 1).size);
    search->request.name = url;
    if (dwki_search_begin(search, options)) {
        const char *path = dwki_starts_with(url, "file://") ? url + strlen("file://") : url;
        if (path[0] == '/')
            dwki_search_try(search, DWKI_PARTS(path));
        else if (!strstr(path, "://"))
            dwki_places_beside(&search->places, path, "");
        dwki_places_beside(&search->places, dwki_base_name(path), "");
        dwki_places_in_directories(&search->places, dwki_base_name(path), "");
        dwki_places_by_build_id(&search->places, search->request.build_id, ".debug");
    }
    dwk_status status = dwki_search_end(search, true, companion, error);
    search->request.name = NULL;
    return status;
}

dwk_status dwk_companion_open_debug_file(const dwk_object *object, const dwk_search_options *search,
                                         dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    dwki_search s = {.request = {.kind = DWK_COMPANION_DEBUG_FILE,
                                 .object = object,
                                 .build_id = object->info.build_id},
                     .messages = &messages,
                     .check = check_debug_file};
    if (object->info.format == DWK_OBJECT_FORMAT_MACHO)
        return find_dsym(&s, search, companion, error);
    dwk_reader link;
    if (object->info.format == DWK_OBJECT_FORMAT_WASM &&
        dwki_link_reader(object, "external_debug_info", &link, error) == DWK_OK)
        return find_external_debug_info(&s, link, search, companion, error);

    dwki_companion_link debug_link = {0};
    dwk_status status =
        dwki_read_link(object, ".gnu_debuglink", dwki_parse_gnu_debuglink, &debug_link, error);
    bool linked = status == DWK_OK;
    if (status < 0 || (!linked && object->info.build_id.size == 0))
        return status;
    s.request.name = debug_link.name;
    s.wanted = linked ? &debug_link.crc : NULL;
    if (dwki_search_begin(&s, search))
        dwki_places_of_debug_file(&s.places, s.request.build_id, debug_link.name);
    return dwki_search_end(&s, linked, companion, error);
}

static dwk_status open_embedded(const dwk_object *object, dwk_bytes packed, dwk_object **companion,
                                dwk_error *error)
{
    dwki_origin origin = {.name = object->info.name, .path = object->path};
    DWKI_TRY(dwki_inflate_xz(packed, &object->settings, &origin.image, error));
    origin.bytes = origin.image->bytes;
    dwk_status status = dwki_object_open(&origin, &object->settings, companion, error);
    dwki_image_release(origin.image);
    return status;
}

dwk_status dwk_companion_open_embedded(const dwk_object *object, dwk_object **companion,
                                       dwk_error *error)
{
    *companion = NULL;
    dwk_reader packed;
    DWKI_TRY(dwki_link_reader(object, ".gnu_debugdata", &packed, error));
    return dwki_in_section(object, dwk_object_section_by_name(object, ".gnu_debugdata", 0),
                           open_embedded(object, dwk_reader_rest(&packed), companion, error),
                           error);
}
