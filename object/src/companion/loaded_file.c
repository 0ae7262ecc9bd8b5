/* A program or library of a core, when it is not at the path that the core records. */
#include "companion/search.h"

static const dwki_search_messages messages = {
    "cannot find the file",
    "the file is from another build",
    "cannot read the file",
};

static bool holds_code(const dwk_object *object)
{
    size_t count;
    const dwk_range *code = dwk_object_code_ranges(object, &count);
    dwk_bytes bytes;
    return count > 0 && dwk_object_bytes_at(object, code->begin, &bytes, NULL) == DWK_OK;
}

static dwk_status check_candidate(const dwki_search *search, const dwk_object *candidate)
{
    if (!dwki_same_bytes(search->request.build_id, candidate->info.build_id))
        return DWK_NOT_FOUND;
    return search->request.kind == DWK_COMPANION_DEBUG_FILE || holds_code(candidate) ? DWK_OK
                                                                                     : DWK_END;
}

static dwk_status find(dwk_companion_request request, const dwk_search_options *options,
                       dwk_object **companion, dwk_error *error)
{
    dwki_search search = {.request = request, .messages = &messages, .check = check_candidate};
    if (dwki_search_begin(&search, options)) {
        dwki_places_by_build_id(&search.places, request.build_id, "");
        dwki_places_by_build_id(&search.places, request.build_id, ".debug");
        dwki_places_in_directories(&search.places, dwki_base_name(request.name), "");
    }
    return dwki_search_end(&search, false, companion, error);
}

dwk_status dwk_companion_open_loaded_file(const dwk_object *core, const char *name,
                                          dwk_bytes build_id, const dwk_search_options *search,
                                          dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    if (build_id.size == 0)
        return DWK_NOT_FOUND;
    dwk_companion_request request = {
        .kind = DWK_COMPANION_LOADED_FILE, .object = core, .name = name, .build_id = build_id};
    dwk_status status = find(request, search, companion, error);
    if (status == DWK_OK || status == DWK_E_NO_MEMORY)
        return status;
    request.kind = DWK_COMPANION_DEBUG_FILE;
    dwk_status last = find(request, search, companion, error);
    return last == DWK_NOT_FOUND ? status : last;
}
