/* The parts of look-up by name. names.c asks the accelerator tables (name_tables.c) and an index
 * of its own (name_index.c) for a plain name, then sifts by the qualifiers (name_scopes.c). */
#ifndef DWKI_QUERY_NAMES_H
#define DWKI_QUERY_NAMES_H

#include "sections/context/services.h"

#include <dwarf/highlevel/names.h>

/* The DWK_NAME_* kind of a DIE with that tag, or 0 if name indexes leave such DIEs out. */
uint32_t dwki_name_kind(uint32_t tag);

/* Whether a location, or a variable's only one, is a fixed or thread-local address. */
bool dwki_name_is_fixed_place(const dwk_unit *unit, dwk_bytes expression);
bool dwki_name_is_static(const dwk_die *die);

/* Whether `text` is the DIE's name or linkage name. */
bool dwki_name_is_exact(const dwk_die *die, const char *text);

/* The same, or one of the names that producers derive: a template's without its arguments, an
 * Objective-C method's selector or class, or that of a namespace which has none. */
bool dwki_name_fits(const dwk_die *die, const char *text);

/* A walk over the definitions in a unit that belong in a name index (DWARF 5, 6.1.1.1). It stops
 * at the first status but DWK_OK from `visit`. */
typedef dwk_status dwki_name_visitor(void *user, const dwk_die *die, dwk_error *error);
dwk_status dwki_name_walk(const dwk_unit *unit, dwki_name_visitor *visit, void *user,
                          dwk_error *error);

enum {
    /* A flag of dwk_name_options for a name that a compiler wrote, so that a miss stays cheap. */
    DWKI_FIND_AS_SPACED = 1 << 30,
};

/* What an index of our own holds. */
typedef enum dwki_index_kind {
    DWKI_INDEX_UNCOVERED, /* the units that no table covers */
    DWKI_INDEX_WHOLE,
    DWKI_INDEX_TEMPLATES, /* each name that has a `<`, whatever its spacing */
    DWKI_INDEX_KINDS
} dwki_index_kind;

/* One look-up in progress. */
typedef struct dwki_name_search {
    dwk_name_options options;
    dwki_memory *memory;
    DWKI_ARRAY(dwk_die) found; /* for the plain name at hand, in any order and with repeats */
    dwk_error first_skipped;
} dwki_name_search;

/* Records that a part was passed over, and gives DWK_OK. Want of memory is passed on instead. */
dwk_status dwki_name_skip(dwki_name_search *search, const dwk_error *failure, dwk_error *error);

/* Whether the context's accelerator tables cover each of its units, by the unit's index. */
dwk_status dwki_name_tables_coverage(const dwk_context *context, const bool **covered,
                                     dwk_error *error);

/* Adds what the tables list for `text`. DWK_NOT_FOUND if they turn out to be wrong. */
dwk_status dwki_name_tables_find(dwki_name_search *search, const dwk_context *context,
                                 const char *text, dwk_error *error);

/* Adds the definitions of `text` in one of those indexes. */
dwk_status dwki_name_index_find(dwki_name_search *search, const dwk_context *context,
                                dwki_index_kind kind, const char *text, dwk_error *error);

/* A piece of a name as it was typed. */
typedef struct dwki_name_part {
    const char *text;
    size_t size;
} dwki_name_part;

static inline bool dwki_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

dwki_name_part dwki_name_trim(dwki_name_part name);

/* Splits `a::b::c` into `a::b` and `c`. False if it has no `::` outside brackets. */
bool dwki_name_split(dwki_name_part name, dwki_name_part *scopes, dwki_name_part *last);

/* Whether the DIE's own name, with any template arguments, is `name` but for spacing. */
bool dwki_name_is_spelled(const dwk_die *die, dwki_name_part name);

/* Whether the DIE is declared directly in `scopes`, which is empty for the global one. */
bool dwki_name_is_within(const dwk_die *die, dwki_name_part scopes);

#endif
