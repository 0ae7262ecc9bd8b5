/* Opening `.dwo` files. After link-time optimisation many skeletons name one file, so the outcome
 * of each search is kept, and so is what each file holds. A file's units are read once, even if it
 * is stale or goes by many names. */
#include "open/file_source.h"

#include "sections/context/layout.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_identity {
    uint64_t device;
    uint64_t inode; /* 0 if it is not known */
} file_identity;

typedef struct seen_file {
    file_identity identity;
    const dwk_context *context; /* NULL if it was refused and closed, which leaves its ids */
    size_t id_count;
    uint64_t ids[]; /* sorted */
} seen_file;

typedef struct past_search {
    const char *directory;
    const char *name;
    const dwk_context *found;
    dwk_error problem; /* if none was found */
    size_t refused_count;
    const seen_file *refused[];
} past_search;

typedef struct split_search {
    dwki_file_source *file;
    const char *directory;
    const char *name;
    uint64_t hash; /* of those two */
    uint64_t id;
    const dwk_context *found;
    dwk_context *opened;    /* the same, unless an earlier search had opened it */
    file_identity identity; /* of the last candidate */
    DWKI_ARRAY(const seen_file *) refused;
} split_search;

typedef DWKI_ARRAY(uint64_t) id_array;

/* DWK_NOT_FOUND if it has no unit with that id. */
static dwk_status holds_unit(const seen_file *seen, uint64_t id, dwk_error *error)
{
    const dwk_unit *unit;
    if (seen->context)
        return dwki_context_split_unit(seen->context, id, &unit, error);
    size_t before = dwki_count_up_to(seen->ids, seen->id_count, sizeof *seen->ids, 0, id);
    return before > 0 && seen->ids[before - 1] == id ? DWK_OK : DWK_NOT_FOUND;
}

/* One set holds both kinds of record, and this bit of a hash marks a seen_file. */
#define SEEN_FILE_BIT ((uint64_t)1 << 63)

static uint64_t hash_identity(file_identity identity)
{
    return dwki_hash_mix(dwki_hash_mix(0, identity.device), identity.inode) | SEEN_FILE_BIT;
}

/* A file that was refused once and accepted later is there twice, and the open one is given. */
static const seen_file *find_seen(dwki_file_source *file, file_identity identity)
{
    const seen_file *found = NULL;
    const dwki_hash_slot *slot;
    size_t probe = 0;
    dwki_lock_acquire(&file->lock);
    while (identity.inode != 0 && !(found && found->context) &&
           (slot = dwki_hash_next(&file->split_searches, hash_identity(identity), &probe)) !=
               NULL) {
        const seen_file *seen = slot->item;
        if (seen->identity.device == identity.device && seen->identity.inode == identity.inode)
            found = seen;
    }
    dwki_lock_release(&file->lock);
    return found;
}

/* Of the search's last candidate. NULL if there is no memory. */
static const seen_file *add_seen(const split_search *search, const dwk_context *context,
                                 const id_array *ids, dwk_error *error)
{
    dwki_file_source *file = search->file;
    dwki_lock_acquire(&file->lock);
    seen_file *seen =
        dwki_arena_allocate(&file->arena, 1, sizeof *seen + ids->count * sizeof *seen->ids, error);
    if (seen) {
        seen->identity = search->identity;
        seen->context = context;
        for (; seen->id_count < ids->count; seen->id_count++)
            seen->ids[seen->id_count] = ids->items[seen->id_count];
        if (dwki_hash_add(&file->memory, &file->split_searches, hash_identity(seen->identity), seen,
                          error) != DWK_OK)
            seen = NULL;
    }
    dwki_lock_release(&file->lock);
    return seen;
}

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
    for (size_t i = 0; i < past->refused_count; i++) {
        if (holds_unit(past->refused[i], search->id, NULL) != DWK_NOT_FOUND)
            return DWK_NOT_FOUND;
    }
    return dwki_fail_again(error, &past->problem);
}

static dwk_status recall(const split_search *search, const dwk_context **result, dwk_error *error)
{
    dwki_file_source *file = search->file;
    dwk_status status = DWK_NOT_FOUND;
    const dwki_hash_slot *slot;
    size_t probe = 0;
    dwki_lock_acquire(&file->lock);
    while (status == DWK_NOT_FOUND &&
           (slot = dwki_hash_next(&file->split_searches, search->hash, &probe)) != NULL)
        status = outcome_of(slot->item, search, result, error);
    dwki_lock_release(&file->lock);
    return status;
}

/* `problem` is NULL if the search found a file. */
static dwk_status remember(split_search *search, const dwk_error *problem, dwk_error *error)
{
    dwki_file_source *file = search->file;
    size_t count = problem ? search->refused.count : 0;
    dwki_lock_acquire(&file->lock);
    dwk_status status = DWK_E_NO_MEMORY;
    past_search *past =
        dwki_arena_allocate(&file->arena, 1, sizeof *past + count * sizeof(void *), error);
    if (past) {
        past->directory = search->directory;
        past->name = search->name;
        if (problem)
            past->problem = *problem;
        else
            past->found = search->found;
        for (; past->refused_count < count; past->refused_count++)
            past->refused[past->refused_count] = search->refused.items[past->refused_count];
        status = dwki_hash_add(&file->memory, &file->split_searches, search->hash, past, error);
    }
    dwki_lock_release(&file->lock);
    return status;
}

static dwk_status list_ids(dwki_memory *memory, const dwk_context *refused, id_array *ids)
{
    dwk_unit_iter units = dwk_unit_begin(refused);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        uint64_t id = 0;
        if (status == DWK_OK)
            status = dwk_unit_dwo_id(unit, &id, NULL);
        if (status == DWK_OK)
            status = DWKI_PUSH(memory, ids, NULL, id);
        if (status == DWK_E_NO_MEMORY)
            return status;
    }
    return dwki_sort(memory, ids->items, ids->count, sizeof *ids->items, dwki_compare_first_words,
                     NULL);
}

/* DWK_NOT_FOUND, unless memory runs out. */
static dwk_status refuse(split_search *search, const seen_file *seen)
{
    if (!seen)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(DWKI_PUSH(&search->file->memory, &search->refused, NULL, seen));
    return DWK_NOT_FOUND;
}

static dwk_status accept_new_file(split_search *search, const dwk_object *candidate)
{
    dwk_context *context;
    const dwk_unit *unit;
    DWKI_TRY(dwki_file_context_open_child(search->file, candidate, &context, NULL));
    dwk_status status = dwki_context_split_unit(context, search->id, &unit, NULL);
    if (status == DWK_NOT_FOUND) {
        id_array ids = {0};
        bool listed = list_ids(&search->file->memory, context, &ids) == DWK_OK;
        status = refuse(search, listed ? add_seen(search, NULL, &ids, NULL) : NULL);
        dwki_release(&search->file->memory, ids.items);
    }
    if (status == DWK_OK)
        search->found = search->opened = context;
    else
        dwk_context_close(context);
    return status;
}

static dwk_status accept_file(void *user, const dwk_object *candidate)
{
    split_search *search = user;
    struct stat about;
    search->identity = stat(dwk_object_get_info(candidate)->name, &about) == 0
                           ? (file_identity){about.st_dev, about.st_ino}
                           : (file_identity){0};
    const seen_file *seen = find_seen(search->file, search->identity);
    dwk_status status = seen ? holds_unit(seen, search->id, NULL) : DWK_OK;
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? refuse(search, seen) : status;
    search->found = seen ? seen->context : NULL;
    return search->found ? DWK_OK : accept_new_file(search, candidate);
}

static dwk_status keep_found(split_search *search, dwk_object *object, dwk_error *error)
{
    if (!search->opened) {
        dwk_object_close(object);
        return DWK_OK;
    }
    dwki_file_context_own(search->opened, object);
    DWKI_TRY(dwki_file_keep_child(search->file, search->opened, error));
    return add_seen(search, search->opened, &(id_array){0}, error) ? DWK_OK : DWK_E_NO_MEMORY;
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
        DWKI_TRY(keep_found(search, object, error));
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
    search.hash = hash_name(hash_name(0, search.directory), name) & ~SEEN_FILE_BIT;
    dwk_status status = recall(&search, result, error);
    if (status != DWK_NOT_FOUND)
        return status;
    status = search_disk(&search, directory, error);
    dwki_release(&search.file->memory, (void *)search.refused.items);
    *result = status == DWK_OK ? search.found : NULL;
    return status;
}
