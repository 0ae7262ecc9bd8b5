/* A module's own symbols, chosen among as LLVM does, so that a sanitizer's reports and the
 * suppressions that match them stay the same. */
#ifndef SYMBOLIZER_SYMBOLS_H
#define SYMBOLIZER_SYMBOLS_H

#include <dwarf/object/object.h>

typedef struct listed_symbol {
    uint64_t address;
    uint64_t end; /* of what it covers */
    const dwk_symbol *symbol;
    const char *name;
    const char *file; /* that the table gives for a local symbol, or NULL */
} listed_symbol;

typedef struct symbol_list {
    listed_symbol *items; /* to be freed */
    size_t count;
} symbol_list;

/* After a failure, it has those that could be read. */
dwk_status symbolizer_list_symbols(const dwk_object *object, bool untag, symbol_list *list,
                                   dwk_error *error);

/* The last symbol that starts at or before the address, if it covers that. */
const listed_symbol *symbolizer_symbol_at(const symbol_list *list, uint64_t address);

#endif
