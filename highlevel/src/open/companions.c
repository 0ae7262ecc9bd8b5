/* Opening a context's companion files, each on first need. */
#include "open/file_source.h"

/* Fills in the companion's object, and its context if it gets one. */
typedef dwk_status companion_opener(dwki_file_source *file, const dwk_object *holder,
                                    dwki_companion *companion);

/* The outcome is kept, unless memory ran out. */
static dwk_status open_once(dwki_file_source *file, const dwk_object *holder,
                            dwki_companion *companion, companion_opener *open, dwk_error *error)
{
    if (!atomic_load_explicit(&companion->searched, memory_order_acquire)) {
        dwki_lock_acquire(&file->search_lock);
        if (!atomic_load(&companion->searched)) {
            companion->status = open(file, holder, companion);
            atomic_store(&companion->searched, companion->status != DWK_E_NO_MEMORY);
        }
        bool out_of_memory = companion->status == DWK_E_NO_MEMORY;
        if (out_of_memory)
            dwki_fail_again(error, &companion->problem);
        dwki_lock_release(&file->search_lock);
        if (out_of_memory)
            return DWK_E_NO_MEMORY;
    }
    return companion->status < 0 ? dwki_fail_again(error, &companion->problem) : companion->status;
}

static dwk_status give_context(dwki_file_source *file, dwki_companion *companion)
{
    dwk_status status = dwki_file_context_open_child(file, companion->object, &companion->context,
                                                     &companion->problem);
    if (status == DWK_OK) {
        dwki_file_context_own(companion->context, companion->object);
    } else {
        dwk_object_close(companion->object);
        companion->object = NULL;
    }
    return status;
}

/* Line tables alone do not count: some builds keep them in the stripped file. */
static bool has_units(const dwk_object *object)
{
    static const char *const names[] = {".debug_info", ".debug_types", ".debug_info.dwo",
                                        ".debug_types.dwo"};
    for (size_t i = 0; i < DWKI_COUNT(names); i++) {
        const dwk_object_section *section = dwk_object_section_by_name(object, names[i], 0);
        if (section && section->stored_size > 0)
            return true;
    }
    return false;
}

static dwk_status open_debug_file(dwki_file_source *file, const dwk_object *holder,
                                  dwki_companion *companion)
{
    if (has_units(holder))
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_companion_open_debug_file(holder, &file->search, &companion->object,
                                           &companion->problem));
    companion->bias = dwki_code_bias(companion->object, holder);
    return DWK_OK;
}

static dwk_status open_embedded(dwki_file_source *file, const dwk_object *holder,
                                dwki_companion *companion)
{
    (void)file;
    DWKI_TRY(dwk_companion_open_embedded(holder, &companion->object, &companion->problem));
    companion->bias = dwki_code_bias(companion->object, holder);
    return DWK_OK;
}

static dwk_status open_supplement(dwki_file_source *file, const dwk_object *holder,
                                  dwki_companion *companion)
{
    DWKI_TRY(dwk_companion_open_supplement(holder, &file->search, &companion->object,
                                           &companion->problem));
    return give_context(file, companion);
}

/* A package may be named after the program or after its debug file. */
static dwk_status open_package(dwki_file_source *file, const dwk_object *holder,
                               dwki_companion *companion)
{
    dwk_status status = dwk_companion_open_package(file->object, &file->search, &companion->object,
                                                   &companion->problem);
    if (status == DWK_NOT_FOUND && holder != file->object)
        status = dwk_companion_open_package(holder, &file->search, &companion->object,
                                            &companion->problem);
    return status == DWK_OK ? give_context(file, companion) : status;
}

dwk_status dwki_file_debug_file(dwki_file_source *file, const dwk_object **object, dwk_error *error)
{
    DWKI_TRY(open_once(file, file->object, &file->debug_file, open_debug_file, error));
    *object = file->debug_file.object;
    return DWK_OK;
}

dwk_status dwki_file_embedded(dwki_file_source *file, const dwk_object **object, dwk_error *error)
{
    DWKI_TRY(open_once(file, file->object, &file->embedded, open_embedded, error));
    *object = file->embedded.object;
    return DWK_OK;
}

/* Opens a companion that the object with the DWARF names. */
static dwk_status open_named(dwki_file_source *file, dwki_companion *companion,
                             companion_opener *open, const dwk_context **context, dwk_error *error)
{
    const dwk_object *holder = file->object;
    dwk_error problem;
    if (!(file->flags & DWK_CONTEXT_OWN_SECTIONS) &&
        dwki_file_debug_file(file, &holder, &problem) == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    DWKI_TRY(open_once(file, holder, companion, open, error));
    *context = companion->context;
    return DWK_OK;
}

dwk_status dwki_file_supplement(void *state, const dwk_context **supplement, dwk_error *error)
{
    dwki_file_source *file = state;
    return open_named(file, &file->supplement, open_supplement, supplement, error);
}

dwk_status dwki_file_package(void *state, const dwk_context **package, dwk_error *error)
{
    dwki_file_source *file = state;
    return open_named(file, &file->package, open_package, package, error);
}
