/* The source of a context that was opened on an object. */
#ifndef DWKI_OPEN_FILE_SOURCE_H
#define DWKI_OPEN_FILE_SOURCE_H

#include "sections/context/hash_set.h"
#include "sections/context/live.h"
#include "sections/context/source.h"

#include <dwarf/highlevel/open.h>
#include <dwki/host.h>

/* A companion that is looked for once. */
typedef struct dwki_companion {
    atomic_bool searched;
    dwk_status status;
    dwk_error problem;
    dwk_object *object;
    uint64_t bias;        /* how far the code has moved since it was made */
    dwk_context *context; /* if it has one, which then owns the object */
} dwki_companion;

typedef struct dwki_file_source {
    dwki_memory memory; /* of the context, its objects and its companions */
    dwk_context *context;
    const dwk_object *object;
    dwk_object *owned_object;
    uint32_t flags;
    dwk_search_options search;
    const dwk_object_section *overlay; /* the one that the context is for, or NULL */

    dwki_lock lock; /* guards the next three */
    dwki_arena arena;
    DWKI_ARRAY(dwk_context *) children; /* of .dwo files, mapped objects and views */
    dwki_hash_set split_searches;

    dwki_lock search_lock; /* held while one of these is looked for */
    dwki_companion debug_file, embedded, supplement, package;

    _Atomic(void *) moved; /* the context of a debug file with a bias */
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

/* Opens another context on the file or its debug file, which looks for companions as `parent` does
 * and is closed with it. `overlay` may be NULL. */
dwk_status dwki_file_open_view(dwki_file_source *parent, const dwk_object *object, uint32_t flags,
                               const dwk_object_section *overlay, const dwk_context **view,
                               dwk_error *error);

/* Has `parent` close a child context. On failure, it is closed at once. */
dwk_status dwki_file_keep_child(dwki_file_source *parent, dwk_context *child, dwk_error *error);

/* The separate debug file, as dwk_context_debug_file gives it, and `.gnu_debugdata`. */
dwk_status dwki_file_debug_file(dwki_file_source *file, const dwk_object **object,
                                dwk_error *error);
dwk_status dwki_file_embedded(dwki_file_source *file, const dwk_object **object, dwk_error *error);

/* symbols.c */
dwk_status dwki_file_symbol_at(void *state, uint64_t address, dwk_symbol_match *match,
                               dwk_error *error);
dwk_status dwki_file_symbol_named(void *state, const char *name, dwk_symbol_match *match,
                                  dwk_error *error);

/* The object with the fullest symbol table: the debug file that lends its sections, or the file. */
const dwk_object *dwki_file_symbol_holder(dwki_file_source *file);

/* overlays.c. The merged ranges of the sections that have all of `flags`, less the rivals of the
 * file's overlay. With none, the results are left alone. Call it only while opening. */
dwk_status dwki_file_section_ranges(dwki_file_source *file, uint32_t flags,
                                    const dwk_range **ranges, size_t *count, dwk_error *error);
dwk_status dwki_overlay_symbol_at(dwki_file_source *file, uint64_t address,
                                  const dwk_symbol **symbol, dwk_error *error);

/* Whether a symbol of `holder` is in a rival of the file's overlay. */
bool dwki_overlay_hides(const dwki_file_source *file, const dwk_object *holder,
                        const dwk_symbol *symbol);

/* moved.c. What to add to an address of code in `from` to find it in `to`. */
uint64_t dwki_code_bias(const dwk_object *from, const dwk_object *to);

/* Where any address of `from` is in `to`, given that bias. */
uint64_t dwki_moved_address(const dwk_object *from, const dwk_object *to, uint64_t bias,
                            uint64_t address);

/* The context of the debug file of a program that has moved. */
dwk_status dwki_file_moved_context(dwki_file_source *file, const dwk_context **moved,
                                   dwk_error *error);

/* For a program that has moved, a context with its own sections alone. Otherwise `context`. */
dwk_status dwki_context_without_moved_units(const dwk_context *context, const dwk_context **own,
                                            dwk_error *error);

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
