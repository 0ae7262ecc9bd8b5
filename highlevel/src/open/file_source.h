/* The source of a context that was opened on an object. */
#ifndef DWKI_OPEN_FILE_SOURCE_H
#define DWKI_OPEN_FILE_SOURCE_H

#include "sections/context/hash_set.h"
#include "sections/context/source.h"

#include <dwarf/highlevel/open.h>
#include <dwki/host.h>

/* A companion that is looked for once. */
typedef struct dwki_companion {
    atomic_bool searched;
    dwk_status status;
    dwk_error problem;
    dwk_object *object;
    dwk_context *context; /* if it has one, which then owns the object */
} dwki_companion;

typedef struct dwki_file_source {
    dwki_memory memory; /* of the context, its objects and its companions */
    dwk_context *context;
    const dwk_object *object;
    dwk_object *owned_object;
    uint32_t flags;
    dwk_search_options search;

    dwki_lock lock; /* guards the next three */
    dwki_arena arena;
    DWKI_ARRAY(dwk_context *) children; /* of .dwo files and mapped objects */
    dwki_hash_set split_searches;

    dwki_lock search_lock; /* held while one of these is looked for */
    dwki_companion debug_file, embedded, supplement, package;

    _Atomic(void *) debug_map;
    const dwk_debug_map_entry *map_entry; /* in a mapped object, its entry in the program's map */
} dwki_file_source;

/* NULL if the context was not opened on an object. */
dwki_file_source *dwki_file_of(const dwk_context *context);

/* Opens a context on a companion of `parent`. It opens no companions of its own, so that none
 * form a cycle. The object stays the caller's until it is given
 * to the context by dwki_file_context_own. */
dwk_status dwki_file_context_open_child(dwki_file_source *parent, const dwk_object *object,
                                        dwk_context **context, dwk_error *error);
void dwki_file_context_own(dwk_context *context, dwk_object *object);

/* Has `parent` close a child context. On failure, it is closed at once. */
dwk_status dwki_file_keep_child(dwki_file_source *parent, dwk_context *child, dwk_error *error);

/* The separate debug file, as dwk_context_debug_file gives it, and `.gnu_debugdata`. */
dwk_status dwki_file_debug_file(dwki_file_source *file, const dwk_object **object,
                                dwk_error *error);
dwk_status dwki_file_embedded(dwki_file_source *file, const dwk_object **object, dwk_error *error);

/* The parts of a dwki_source that lead to other files. */
dwk_status dwki_file_supplement(void *state, const dwk_context **supplement, dwk_error *error);
dwk_status dwki_file_package(void *state, const dwk_context **package, dwk_error *error);
dwk_status dwki_file_split(void *state, const char *directory, const char *name, uint64_t id,
                           const dwk_context **result, dwk_error *error);
dwk_status dwki_file_mapped_object(void *state, size_t index, const dwk_context **object,
                                   dwk_error *error);
dwk_status dwki_file_map_address(void *state, uint64_t address, const dwk_context **object,
                                 uint64_t *object_address, dwk_error *error);
dwk_status dwki_file_unmap_address(void *state, const dwk_context *object, uint64_t object_address,
                                   uint64_t *address, dwk_error *error);
dwk_status dwki_file_exports(void *state, dwki_arena *arena, struct dwki_export_table *table,
                             dwk_error *error);

#endif
