/* Where a context gets its sections, symbols and companions: from a file, from the caller's
 * bytes, or from a loaded module in a crash. Every function but `section` may be NULL. */
#ifndef DWKI_SECTIONS_SOURCE_H
#define DWKI_SECTIONS_SOURCE_H

#include "sections/context/services.h"

/* A section with what its source knows of it. Every dwk_section of a context is one of these. */
typedef struct dwki_section {
    dwk_section public;
    const dwk_context *context;
    size_t strings_end; /* just past the last zero byte */
    uint64_t bias;      /* how far the code has moved since the addresses in it were written */
    const void *holder; /* the source's own */
    size_t index;       /* the source's own */
} dwki_section;

struct dwki_export_table;

typedef struct dwki_source {
    /* Sets `bytes`, `address` and `file`, or gives DWK_NOT_FOUND. The bytes live until `close`.
     * Threads may ask for the same section at once. */
    dwk_status (*section)(void *state, dwk_section_id id, uint32_t instance, dwki_section *section,
                          dwk_error *error);
    dwk_status (*symbol_at)(void *state, uint64_t address, dwk_symbol_match *symbol,
                            dwk_error *error);
    dwk_status (*symbol_named)(void *state, const char *name, dwk_symbol_match *symbol,
                               dwk_error *error);
    dwk_status (*bytes_at)(void *state, uint64_t address, dwk_bytes *bytes, dwk_error *error);
    /* The section that a relocation points into, or DWK_NOT_FOUND. */
    dwk_status (*follow)(void *state, const dwki_section *section, uint64_t offset,
                         dwk_section_id *id, uint32_t *instance, dwk_error *error);
    dwk_status (*supplement)(void *state, const dwk_context **supplement, dwk_error *error);
    /* The `.dwp` file, or DWK_NOT_FOUND. */
    dwk_status (*package)(void *state, const dwk_context **package, dwk_error *error);
    /* A `.dwo` file that has a unit with that id. `directory` may be NULL. */
    dwk_status (*split_file)(void *state, const char *directory, const char *name, uint64_t id,
                             const dwk_context **file, dwk_error *error);
    /* The debug map, for dwk_context_mapped_object_by_index and to map addresses both ways. */
    dwk_status (*mapped_object)(void *state, size_t index, const dwk_context **object,
                                dwk_error *error);
    dwk_status (*map_address)(void *state, uint64_t address, const dwk_context **object,
                              uint64_t *object_address, dwk_error *error);
    dwk_status (*unmap_address)(void *state, const dwk_context *object, uint64_t object_address,
                                uint64_t *address, dwk_error *error);
    /* Fills an empty table from `arena`, in any order. */
    dwk_status (*exports)(void *state, dwki_arena *arena, struct dwki_export_table *table,
                          dwk_error *error);
    /* Called after the context is gone, so the source may own the context's allocator. */
    void (*close)(void *state);
    /* The context has one user at a time, which may be a signal handler. It takes no lock. */
    bool is_unshared;
} dwki_source;

/* Copies ranges to `arena`, sorted and merged, and updates `*count`. */
dwk_status dwki_keep_ranges(dwki_arena *arena, const dwk_range *ranges, size_t *count,
                            const dwk_range **result, dwk_error *error);

/* Once this succeeds, closing the context closes the source. */
dwk_status dwki_context_open_source(const dwki_source *source, void *state,
                                    const dwk_target *target, const dwk_sections_options *given,
                                    dwk_context **result, dwk_error *error);

/* Makes a context that was just opened a companion of `program`. */
void dwki_context_set_program(dwk_context *companion, const dwk_context *program);

/* The state given with `source`, or NULL if the context has another source. */
void *dwki_context_source_state(const dwk_context *context, const dwki_source *source);

#endif
