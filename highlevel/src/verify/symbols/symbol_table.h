/* A program's symbols, by address and by name, and how they relate to the names in DIEs. */
#ifndef DWKI_VERIFY_SYMBOL_TABLE_H
#define DWKI_VERIFY_SYMBOL_TABLE_H

#include "verify/info/unit_state.h"

#include <dwarf/object/object.h>

typedef struct dwki_listed_symbol {
    uint64_t address;
    const dwk_symbol *symbol;
} dwki_listed_symbol;

/* Sorted by address. */
typedef struct dwki_symbol_list {
    const dwki_listed_symbol *items;
    size_t count;
} dwki_symbol_list;

typedef struct dwki_symbol_table {
    const dwk_context *program;
    const dwk_object *holder;
    dwki_symbol_list placed;        /* functions, variables and labels */
    dwki_symbol_list thread_locals; /* by offset */
    _Atomic(void *) names;          /* built on first need */
} dwki_symbol_table;

/* NULL if the unit's addresses cannot be compared with symbols. */
const dwki_symbol_table *dwki_unit_symbols(dwki_unit_state *s);

static inline bool dwki_is_tombstone(const dwki_unit_state *s, uint64_t address)
{
    return address <= 1 || address >= dwki_address_mask(s->info->encoding.address_size) - 1;
}

/* Some of a list: those at `address`, the few on either side of it too, or all from it on. */
dwki_symbol_list dwki_symbols_at(dwki_symbol_list all, uint64_t address);
dwki_symbol_list dwki_symbols_around(dwki_symbol_list all, uint64_t address);
dwki_symbol_list dwki_symbols_from(dwki_symbol_list all, uint64_t address);

/* A symbol of that kind with a size, which holds `address`, or NULL. */
const dwk_symbol *dwki_symbol_holding(dwki_symbol_list all, dwk_symbol_kind kind, uint64_t address);

/* The next symbol with just that name, or NULL. `*probe` starts at 0. */
const dwk_symbol *dwki_symbol_named(const dwki_symbol_table *table, const char *name,
                                    size_t *probe);

/* The name that a DIE's symbol is most likely to have, or NULL. */
const char *dwki_symbol_name_of(const dwk_die *die);

/* Whether a compiler would derive the symbol from `name`: as `f.cold`, `main.count` or `_ZL1fv`. */
bool dwki_symbol_is_of(const dwk_symbol *symbol, const char *name);

/* The first of the list that is, or that may have been renamed from it with a prefix. Or NULL. */
const dwk_symbol *dwki_symbol_matching(dwki_symbol_list list, const char *name);

#endif
