/* The file into which dwz moves what several files share. */
#include "companion/search.h"

static const dwki_search_messages messages = {
    "cannot find the supplementary file",
    "the supplementary file is from another build",
    "cannot read the supplementary file",
};

typedef struct link {
    bool is_supplement;
    const char *name;
    dwk_bytes id;
} link;

/* DWARF 5, 7.3.6. */
static dwk_status read_standard_link(const dwk_object *object, link *l, dwk_error *error)
{
    dwk_reader r;
    DWKI_TRY(dwki_link_reader(object, ".debug_sup", &r, error));
    dwk_read_u16(&r); /* the version */
    l->is_supplement = dwk_read_u8(&r) != 0;
    l->name = dwk_read_string(&r);
    l->id = dwk_read_bytes(&r, dwk_read_uleb128(&r));
    return dwki_link_status(object, ".debug_sup", &r, error);
}

static dwk_status read_gnu_link(const dwk_object *object, link *l, dwk_error *error)
{
    dwk_reader r;
    DWKI_TRY(dwki_link_reader(object, ".gnu_debugaltlink", &r, error));
    l->is_supplement = false;
    l->name = dwk_read_string(&r);
    l->id = dwk_reader_rest(&r);
    return dwki_link_status(object, ".gnu_debugaltlink", &r, error);
}

static dwk_status check_supplement(const dwki_search *search, const dwk_object *candidate)
{
    if (dwki_same_bytes(search->request.build_id, candidate->info.build_id))
        return DWK_OK;
    link own;
    DWKI_TRY(read_standard_link(candidate, &own, NULL));
    return own.is_supplement && dwki_same_bytes(search->request.build_id, own.id) ? DWK_OK
                                                                                  : DWK_NOT_FOUND;
}

dwk_status dwk_companion_open_supplement(const dwk_object *object, const dwk_search_options *search,
                                         dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    link l;
    dwk_status status = read_gnu_link(object, &l, error);
    DWKI_TRY(status == DWK_NOT_FOUND ? read_standard_link(object, &l, error) : status);
    if (l.is_supplement)
        return DWK_NOT_FOUND;
    dwki_search s = {.request = {.kind = DWK_COMPANION_SUPPLEMENT,
                                 .object = object,
                                 .name = l.name,
                                 .build_id = l.id},
                     .messages = &messages,
                     .check = check_supplement};
    if (dwki_search_begin(&s, search)) {
        if (l.name[0] == '/')
            dwki_search_try(&s, DWKI_PARTS(l.name));
        else
            dwki_search_beside(&s, l.name, "");
        dwki_search_build_id(&s);
        const char *shared = strstr(l.name, "/.dwz/");
        if (shared)
            dwki_search_roots(&s, "", shared);
        dwki_search_beside(&s, dwki_base_name(l.name), "");
        dwki_search_directories(&s, dwki_base_name(l.name), "");
    }
    return dwki_search_end(&s, true, companion, error);
}
