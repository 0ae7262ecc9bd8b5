/* Finds a symbol by a name that people use for it. */
#ifndef ADDR2LINE_SYMBOL_NAMES_H
#define ADDR2LINE_SYMBOL_NAMES_H

#include <dwarf/highlevel/context.h>

/* The other names of all symbols, made on first need. Starts zeroed; free `items`. */
typedef struct other_names {
    struct other_name *items;
    size_t count;
    size_t capacity;
} other_names;

typedef enum name_outcome {
    NAME_UNKNOWN,
    NAME_FOUND,
    NAME_AMBIGUOUS
} name_outcome;

typedef struct symbol_place {
    uint64_t address;
    const dwk_context *context; /* to ask about it */
} symbol_place;

/* The name is as stored, with or without a version, or demangled, with or without parameters. */
name_outcome find_symbol_named(const dwk_context *context, other_names *names, int demangling,
                               const char *name, symbol_place *place);

#endif
