/* The objects that a Mach-O debug map names. */
#include "archive/archive.h"
#include "companion/search.h"

static const dwki_search_messages messages = {
    "cannot find an object of the debug map",
    "an object of the debug map has changed since linking",
    "cannot read an object of the debug map",
};

typedef struct wanted_object {
    const dwk_debug_map_entry *entry;
    const char *member; /* its name in an archive, or NULL */
} wanted_object;

/* Copying a file changes its time, so one with another time passes if it has the same functions
 * with the same sizes. */
static dwk_status check_functions(const dwk_debug_map_entry *entry, const dwk_object *candidate,
                                  dwk_error *error)
{
    for (size_t i = 0; i < entry->symbol_count; i++) {
        const dwk_debug_map_symbol *mapped = &entry->symbols[i];
        if (mapped->size == 0)
            continue;
        const dwk_symbol *first;
        const dwk_symbol *own;
        const dwk_symbol *other;
        DWKI_TRY(dwk_object_symbol_by_name(candidate, mapped->name, &own, error));
        DWKI_TRY(dwk_object_symbol_at(candidate, own->address, &first, error));
        DWKI_TRY(dwk_object_symbol_at(candidate, own->address + mapped->size - 1, &other, error));
        if (other != first)
            return DWK_NOT_FOUND;
        dwk_status status =
            dwk_object_symbol_at(candidate, own->address + mapped->size, &other, error);
        if (status < 0 || (status == DWK_OK && other == first))
            return status < 0 ? status : DWK_NOT_FOUND;
    }
    return DWK_OK;
}

static dwk_status open_member(const dwki_search *search, const dwk_archive *archive, size_t index,
                              dwk_object **companion, dwk_error *error)
{
    const wanted_object *wanted = search->wanted;
    const dwk_archive_entry *member = &archive->members.items[index].public;
    if (!wanted->member != !member->name ||
        (member->name && strcmp(member->name, wanted->member) != 0))
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_archive_open_member(archive, index, companion, error));
    uint64_t modified = member->name ? member->modified : archive->image->modified;
    dwk_status status = DWK_OK;
    if ((*companion)->info.machine != search->request.object->info.machine)
        status = DWK_NOT_FOUND;
    else if (modified == 0 || modified != wanted->entry->modified)
        status = check_functions(wanted->entry, *companion, error);
    if (status != DWK_OK) {
        dwk_object_close(*companion);
        *companion = NULL;
    }
    return status;
}

/* The caller holds the lock. */
static dwk_status list_archive(const dwk_object *object, const dwki_origin *origin,
                               dwk_error *error)
{
    dwk_archive **archive = &object->caches->mapped_archive;
    if (*archive && strcmp((*archive)->name, origin->name) == 0)
        return DWK_OK;
    dwk_archive_close(*archive);
    *archive = NULL;
    return dwki_archive_open(origin, &object->settings, archive, error);
}

static dwk_status open_mapped(const dwki_search *search, const dwki_origin *origin,
                              dwk_object **companion, dwk_error *error)
{
    dwki_object_caches *caches = search->request.object->caches;
    dwki_lock_acquire(&caches->archive_lock);
    dwk_status status = list_archive(search->request.object, origin, error);
    status = status == DWK_OK ? DWK_NOT_FOUND : status;
    for (size_t i = 0; status == DWK_NOT_FOUND && i < caches->mapped_archive->members.count; i++)
        status = open_member(search, caches->mapped_archive, i, companion, error);
    dwki_lock_release(&caches->archive_lock);
    return status;
}

/* Cuts `lib.a(x.o)` down to `lib.a`, and returns `x.o`. NULL for a plain path. */
static const char *split_member(char *path)
{
    char *open = strrchr(path, '(');
    size_t size = strlen(path);
    if (!open || path[size - 1] != ')')
        return NULL;
    *open = path[size - 1] = '\0';
    return open + 1;
}

dwk_status dwk_companion_open_mapped_object(const dwk_object *object, size_t index,
                                            const dwk_search_options *search,
                                            dwk_object **companion, dwk_error *error)
{
    *companion = NULL;
    DWKI_TRY(dwki_options_check(search, error));
    wanted_object wanted = {NULL, NULL};
    DWKI_TRY(dwk_object_debug_map_by_index(object, index, &wanted.entry, error));
    char path[PATH_MAX];
    bool fits = dwki_join_path(path, sizeof path, DWKI_PARTS(wanted.entry->path));
    wanted.member = fits ? split_member(path) : NULL;
    dwki_search s = {.request = {.kind = DWK_COMPANION_MAPPED_OBJECT,
                                 .object = object,
                                 .name = fits ? path : wanted.entry->path},
                     .messages = &messages,
                     .open = open_mapped,
                     .wanted = &wanted};
    if (dwki_search_begin(&s, search) && fits)
        dwki_places_of_build_output(&s.places, NULL, path);
    return dwki_search_end(&s, true, companion, error);
}
