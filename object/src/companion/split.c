/* The `.dwo` and `.dwp` files of split DWARF. */
#include "companion/search.h"

static const dwki_search_messages package_messages = {
    "cannot find the .dwp file",
    "the .dwp file has no index of units",
    "cannot read the .dwp file",
};

static const dwki_search_messages split_messages = {
    "cannot find the .dwo file",
    "the .dwo file is from another build",
    "cannot read the .dwo file",
};

static dwk_status check_package(const dwki_search *search, const dwk_object *candidate)
{
    (void)search;
    return dwk_object_section_by_name(candidate, ".debug_cu_index", 0) ||
                   dwk_object_section_by_name(candidate, ".debug_tu_index", 0)
               ? DWK_OK
               : DWK_NOT_FOUND;
}

dwk_status dwk_companion_open_package(const dwk_object *object, const dwk_search_options *search,
                                      dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    char name[PATH_MAX];
    bool named = object->path && dwki_join_path(name, sizeof name,
                                                DWKI_PARTS(dwki_base_name(object->path), ".dwp"));
    dwki_search s = {
        .request = {.kind = DWK_COMPANION_PACKAGE, .object = object, .name = named ? name : NULL},
        .messages = &package_messages,
        .check = check_package};
    if (dwki_search_begin(&s, search) && named)
        dwki_places_of_package(&s.places, dwki_base_name(object->path));
    return dwki_search_end(&s, false, companion, error);
}

static dwk_status check_split_file(const dwki_search *search, const dwk_object *candidate)
{
    const dwk_split_file_query *query = search->wanted;
    return query->accept ? query->accept(query->user, candidate) : DWK_OK;
}

dwk_status dwk_companion_open_split_file(const dwk_object *object,
                                         const dwk_split_file_query *query,
                                         const dwk_search_options *search, dwk_object **companion,
                                         dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    dwki_search s = {.request = {.kind = DWK_COMPANION_SPLIT_FILE,
                                 .object = object,
                                 .name = query->name,
                                 .directory = query->directory},
                     .messages = &split_messages,
                     .check = check_split_file,
                     .wanted = query};
    bool relative = query->name[0] != '/' && query->directory && query->directory[0];
    char path[PATH_MAX];
    bool fits = dwki_join_path(
        path, sizeof path,
        DWKI_PARTS(relative ? query->directory : "", relative ? "/" : "", query->name));
    if (dwki_search_begin(&s, search) && fits)
        dwki_places_of_build_output(&s.places, query->directory, query->name);
    s.request.name = fits ? path : query->name;
    return dwki_search_end(&s, true, companion, error);
}
