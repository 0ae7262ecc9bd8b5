/* Opening `.dwo` files. After link-time optimisation many skeletons name one file, so the outcome
 * of each search is kept: the file is read once, even if it is stale. */
#include "open/file_source.h"

#include "sections/core.h"

#include <limits.h>
#include <string.h>

typedef struct past_search {
    const char *directory;
    const char *name;
    const dwk_context *found;
    dwk_error problem; /* if none was found */
    size_t id_count;
    uint64_t ids[]; /* of the units in the files that were refused, sorted */
} past_search;

typedef struct split_search {
    dwki_file_source *file;
    const char *directory;
    const char *name;
    uint64_t hash; /* of those two */
    uint64_t id;
    dwk_context *found;
    DWKI_ARRAY(uint64_t) refused_ids;
} split_search;

/* Longer names open no file, so they need not be told apart. */
static uint64_t hash_name(uint64_t hash, const char *name)
{
    for (size_t i = 0; i < PATH_MAX && name[i]; i++)
        hash = dwki_hash_mix(hash, (uint8_t)name[i]);
    return hash;
}

/* What an earlier search says of this one, or DWK_NOT_FOUND if it does not settle it. */
static dwk_status outcome_of(const past_search *past, const split_search *search,
                             const dwk_context **result, dwk_error *error)
{
    if (strncmp(past->name, search->name, PATH_MAX) != 0 ||
        strncmp(past->directory, search->directory, PATH_MAX) != 0)
        return DWK_NOT_FOUND;
    const dwk_unit *unit;
    *result = past->found;
    if (past->found)
        return dwki_context_split_unit(past->found, search->id, &unit, error);
    size_t before = dwki_count_up_to(past->ids, past->id_count, sizeof *past->ids, 0, search->id);
    bool was_offered = before > 0 && past->ids[before - 1] == search->id;
    return was_offered ? DWK_NOT_FOUND : dwki_fail_again(error, &past->problem);
}

static dwk_status recall(const split_search *search, const dwk_context **result, dwk_error *error)
{
    dwki_file_source *file = search->file;
    dwk_status status = DWK_NOT_FOUND;
    const dwki_hash_slot *slot;
    size_t probe = 0;
    pthread_mutex_lock(&file->lock);
    while (status == DWK_NOT_FOUND &&
           (slot = dwki_hash_next(&file->split_searches, search->hash, &probe)) != NULL)
        status = outcome_of(slot->item, search, result, error);
    pthread_mutex_unlock(&file->lock);
    return status;
}

static int compare_ids(const void *left, const void *right)
{
    return dwki_compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* `problem` is NULL if the search found a file. */
static dwk_status remember(split_search *search, const dwk_error *problem, dwk_error *error)
{
    dwki_file_source *file = search->file;
    uint64_t *ids = search->refused_ids.items;
    size_t count = problem ? search->refused_ids.count : 0;
    DWKI_TRY(dwki_sort(&file->memory, ids, count, sizeof *ids, compare_ids, error));

    pthread_mutex_lock(&file->lock);
    dwk_status status = DWK_E_NO_MEMORY;
    past_search *past =
        dwki_arena_allocate(&file->arena, 1, sizeof *past + count * sizeof *ids, error);
    if (past) {
        past->directory = search->directory;
        past->name = search->name;
        if (problem)
            past->problem = *problem;
        else
            past->found = search->found;
        for (; past->id_count < count; past->id_count++)
            past->ids[past->id_count] = ids[past->id_count];
        status = dwki_hash_add(&file->memory, &file->split_searches, search->hash, past, error);
    }
    pthread_mutex_unlock(&file->lock);
    return status;
}

static dwk_status note_ids(split_search *search, const dwk_context *refused)
{
    dwk_unit_iter units = dwk_unit_begin(refused);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        uint64_t id = 0;
        if (status == DWK_OK)
            status = dwk_unit_dwo_id(unit, &id, NULL);
        if (status == DWK_OK)
            status = DWKI_PUSH(&search->file->memory, &search->refused_ids, NULL, id);
        if (status == DWK_E_NO_MEMORY)
            return status;
    }
    return DWK_OK;
}

static dwk_status accept_file(void *user, const dwk_object *candidate)
{
    split_search *search = user;
    const dwk_unit *unit;
    DWKI_TRY(dwki_file_context_open_child(search->file, candidate, &search->found, NULL));
    dwk_status status = dwki_context_split_unit(search->found, search->id, &unit, NULL);
    if (status == DWK_NOT_FOUND && note_ids(search, search->found) != DWK_OK)
        status = DWK_E_NO_MEMORY;
    if (status != DWK_OK)
        dwk_context_close(search->found);
    return status;
}

static dwk_status search_disk(split_search *search, const char *directory, dwk_error *error)
{
    dwki_file_source *file = search->file;
    dwk_split_file_query query = {
        .directory = directory, .name = search->name, .accept = accept_file, .user = search};
    dwk_object *object;
    dwk_error problem;
    dwk_status status =
        dwk_companion_open_split_file(file->object, &query, &file->search, &object, &problem);
    if (status == DWK_OK) {
        dwki_file_context_own(search->found, object);
        DWKI_TRY(dwki_file_keep_child(file, search->found, error));
        return remember(search, NULL, error);
    }
    if (status == DWK_E_MISSING)
        DWKI_TRY(remember(search, &problem, error));
    return status < 0 ? dwki_fail_again(error, &problem) : status;
}

dwk_status dwki_file_split(void *state, const char *directory, const char *name, uint64_t id,
                           const dwk_context **result, dwk_error *error)
{
    split_search search = {
        .file = state, .directory = directory ? directory : "", .name = name, .id = id};
    search.hash = hash_name(hash_name(0, search.directory), name);
    dwk_status status = recall(&search, result, error);
    if (status != DWK_NOT_FOUND)
        return status;
    status = search_disk(&search, directory, error);
    dwki_release(&search.file->memory, search.refused_ids.items);
    *result = status == DWK_OK ? search.found : NULL;
    return status;
}
