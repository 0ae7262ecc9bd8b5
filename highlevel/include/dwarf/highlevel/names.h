/* From a name to the DIEs that define it. */
#ifndef DWK_HIGHLEVEL_NAMES_H
#define DWK_HIGHLEVEL_NAMES_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

/* What to look for. Declarations are never found. */
enum {
    DWK_NAME_FUNCTION = 1,     /* one whose code is in the program */
    DWK_NAME_VARIABLE = 2,     /* one at a fixed or thread-local address, or a global constant */
    DWK_NAME_TYPE = 4,         /* a typedef too */
    DWK_NAME_INLINED = 8,      /* each inlined call of a function */
    DWK_NAME_NAMESPACE = 16,   /* each place that opens it */
    DWK_NAME_OTHER = 32,       /* labels, dropped code, and whatever else a table lists */
    DWK_NAME_ANY = 0x7fffffff, /* kinds that later versions add too */
};

enum {
    /* Read the DIEs even where an accelerator table covers the unit. */
    DWK_FIND_IGNORE_TABLES = 1,
};

typedef struct dwk_name_options {
    size_t struct_size;
    uint32_t kinds; /* by default, functions, variables and types */
    uint32_t flags;
    uint32_t jobs; /* threads that may build the index; by default, only the caller's */
    /* Told of each unit, table or companion file that the search had to pass over. */
    void (*skipped)(void *user, const dwk_error *error);
    void *user;
} dwk_name_options;

/* Finds the definitions of a plain name (`get`), a qualified one (`ns::W::get`, or its end
 * `W::get`; `::get` for the global one alone) or a linkage name. Spaces in a template's arguments
 * do not matter. Split units, type units, all of the supplementary file and a debug map's objects
 * are searched too. An accelerator table answers for the units that it covers, and the first search
 * indexes the others.
 *
 * `*count` gets the number of matches, and `dies` the first `capacity` of them in the order of the
 * files. With no match the status is DWK_NOT_FOUND or, if a part was passed over, why it was. */
DWK_API dwk_status dwk_name_find(const dwk_context *context, const char *name,
                                 const dwk_name_options *options, dwk_die *dies, size_t capacity,
                                 size_t *count, dwk_error *error);

DWK_END_DECLS

#endif
