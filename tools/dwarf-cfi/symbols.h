/* The names that a source defines: constants and macros. */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include "common/text.h"

typedef struct symbol {
    const char *name;
    size_t length;
    unsigned assignments; /* how many statements set it */
    bool is_volatile;     /* a macro sets it */
    bool has_value;
    int64_t value;

    bool is_assembler_macro; /* then `name` is in lower case, since any case calls it */
    bool is_preprocessor_macro;
    tool_strings body; /* the statements of every definition, which it owns */
    bool is_studied;   /* `hides` has been worked out, or is being */
    unsigned hides;
} symbol;

/* Starts zeroed. */
typedef struct symbol_table {
    void *tree;
    /* A symbol that is set in several places has a passing value, which holds only as far as the
     * source runs straight. */
    symbol **passing;
    size_t passing_count;
    size_t passing_capacity;
} symbol_table;

/* NULL if there is none. `name` needs no terminator. */
symbol *symbol_find(const symbol_table *table, const char *name, size_t length);

/* The same, but makes one if there is none. */
symbol *symbol_add(symbol_table *table, const char *name, size_t length);

/* For a table that serves as a set of strings: adds one, and returns whether it is new. */
bool symbols_add_new(symbol_table *table, const char *name);

void symbol_set_passing(symbol_table *table, symbol *target, int64_t value);

/* Forgets the passing values that were set since `passing_count` was `count`. */
void symbols_forget_since(symbol_table *table, size_t count);

void symbols_free(symbol_table *table);

#endif
