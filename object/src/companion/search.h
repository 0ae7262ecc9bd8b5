/* Trying one path after another for a companion file. */
#ifndef DWKI_OBJECT_SEARCH_H
#define DWKI_OBJECT_SEARCH_H

#include "internal.h"

#include <dwarf/object/companion.h>
#include <dwki/companion_links.h>
#include <dwki/companion_places.h>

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
    dwk_error failure;  /* a lack of memory, or why the first file to be refused was */
    dwki_places places; /* tries each path that it is given; its names are the next three */
    char directory[PATH_MAX];
    char real_directory[PATH_MAX];
    char real_name[NAME_MAX + 1];
};

/* True if the caller is to go on and try paths: the search is neither off nor replaced. */
bool dwki_search_begin(dwki_search *search, const dwk_search_options *options);

/* Does nothing once the search is over. */
void dwki_search_try(dwki_search *search, const char *const *parts);

/* With `required` false, finding no file at all gives DWK_NOT_FOUND. */
dwk_status dwki_search_end(dwki_search *search, bool required, dwk_object **companion,
                           dwk_error *error);

/* A reader of the object's section of that name, or DWK_NOT_FOUND. */
dwk_status dwki_link_reader(const dwk_object *object, const char *name, dwk_reader *reader,
                            dwk_error *error);

/* DWK_OK, or the failure of a reader of that section. */
dwk_status dwki_link_status(const dwk_object *object, const char *name, const dwk_reader *reader,
                            dwk_error *error);

/* Both of those, around a parser. */
dwk_status dwki_read_link(const dwk_object *object, const char *name, dwki_link_parser *parse,
                          dwki_companion_link *link, dwk_error *error);

#endif
