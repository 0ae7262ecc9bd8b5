/* Trying one path after another for a companion file. */
#ifndef DWKI_OBJECT_SEARCH_H
#define DWKI_OBJECT_SEARCH_H

#include "internal.h"

#include <dwarf/object/companion.h>

#include <limits.h>

typedef struct dwki_search dwki_search;

/* Opens what a file holds, and checks it. DWK_NOT_FOUND means that it is stale. */
typedef dwk_status dwki_candidate_opener(const dwki_search *search, const dwki_origin *origin,
                                         dwk_object **companion, dwk_error *error);

/* What to say of one kind of file when a search fails. */
typedef struct dwki_search_messages {
    const char *absent;
    const char *stale;
    const char *unreadable;
} dwki_search_messages;

struct dwki_search {
    dwk_companion_request request;
    const dwki_search_messages *messages;
    /* DWK_OK if the candidate is the one wanted, DWK_NOT_FOUND if it is stale, and DWK_END if it
     * is to be passed over with no complaint. */
    dwk_status (*check)(const dwki_search *search, const dwk_object *candidate);
    dwki_candidate_opener *open; /* if set, it stands in for opening an object and checking it */
    const void *wanted;          /* for those two */

    /* The rest is the search's own. */
    dwk_search_options options;
    dwk_object *found;
    dwk_error failure; /* a lack of memory, or why the first file to be refused was */
    /* The object's directory as it was named, and with links resolved. Each ends in a slash or is
     * empty, and the second is empty if it is unknown. */
    char directory[PATH_MAX];
    char real_directory[PATH_MAX];
    char real_name[NAME_MAX + 1];
};

/* True if the caller is to go on and try paths: the search is neither off nor replaced. */
bool dwki_search_begin(dwki_search *search, const dwk_search_options *options);

/* Each of these does nothing once the search is over. */
void dwki_search_try(dwki_search *search, const char *const *parts);

/* `name`, with `suffix`, in the object's directory. */
void dwki_search_beside(dwki_search *search, const char *name, const char *suffix);

/* `name`, with `suffix`, in the caller's directories. */
void dwki_search_directories(dwki_search *search, const char *name, const char *suffix);

/* A tree that was moved keeps some tail of each path. Tries them in both places, longest first. */
void dwki_search_tails(dwki_search *search, const char *path);

/* `prefix` and `name`, under the caller's directories and then the system's. */
void dwki_search_roots(dwki_search *search, const char *prefix, const char *name);

/* The request's build id, under the same. */
void dwki_search_build_id(dwki_search *search);

/* With `required` false, finding no file at all gives DWK_NOT_FOUND. */
dwk_status dwki_search_end(dwki_search *search, bool required, dwk_object **companion,
                           dwk_error *error);

/* What follows the last slash or backslash. */
const char *dwki_base_name(const char *path);

/* A reader of the object's section of that name, or DWK_NOT_FOUND. */
dwk_status dwki_link_reader(const dwk_object *object, const char *name, dwk_reader *reader,
                            dwk_error *error);

/* DWK_OK, or the failure of a reader of that section. */
dwk_status dwki_link_status(const dwk_object *object, const char *name, const dwk_reader *reader,
                            dwk_error *error);

static inline bool dwki_same_bytes(dwk_bytes left, dwk_bytes right)
{
    return left.size == right.size &&
           (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

#endif
