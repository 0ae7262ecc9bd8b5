/* The file into which dwz moves what several files share. */
#include "companion/search.h"

static const dwki_search_messages messages = {
    "cannot find the supplementary file",
    "the supplementary file is from another build",
    "cannot read the supplementary file",
};

static dwk_status check_supplement(const dwki_search *search, const dwk_object *candidate)
{
    if (dwki_same_bytes(search->request.build_id, candidate->info.build_id))
        return DWK_OK;
    dwki_companion_link own;
    DWKI_TRY(dwki_read_link(candidate, ".debug_sup", dwki_parse_debug_sup, &own, NULL));
    return own.is_supplement && dwki_same_bytes(search->request.build_id, own.id) ? DWK_OK
                                                                                  : DWK_NOT_FOUND;
}

dwk_status dwk_companion_open_supplement(const dwk_object *object, const dwk_search_options *search,
                                         dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    dwki_companion_link l;
    dwk_status status =
        dwki_read_link(object, ".gnu_debugaltlink", dwki_parse_gnu_debugaltlink, &l, error);
    if (status == DWK_NOT_FOUND)
        status = dwki_read_link(object, ".debug_sup", dwki_parse_debug_sup, &l, error);
    DWKI_TRY(status);
    if (l.is_supplement)
        return DWK_NOT_FOUND;
    dwki_search s = {.request = {.kind = DWK_COMPANION_SUPPLEMENT,
                                 .object = object,
                                 .name = l.name,
                                 .build_id = l.id},
                     .messages = &messages,
                     .check = check_supplement};
    if (dwki_search_begin(&s, search))
        dwki_places_of_supplement(&s.places, l.name, l.id);
    return dwki_search_end(&s, true, companion, error);
}
