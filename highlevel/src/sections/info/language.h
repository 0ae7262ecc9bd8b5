/* A unit's source language, and all that the library needs to know of it.
 *
 * To add a language, give its codes a row in lowlevel/tables/lang.def and lname.def, and add a row
 * to the table in language.c. Code that treats languages differently asks for a trait. */
#ifndef DWKI_SECTIONS_LANGUAGE_H
#define DWKI_SECTIONS_LANGUAGE_H

#include <dwarf/highlevel/unit.h>

enum {
    /* Each instruction has a line, and code need not lie in a function. */
    DWKI_LANGUAGE_IS_ASSEMBLY = 1 << 0,
    /* No two members of a structure share a byte. */
    DWKI_LANGUAGE_DISJOINT_MEMBERS = 1 << 1,
    /* A type can lead back to itself only through a structure. Go's `type T *T` does not. */
    DWKI_LANGUAGE_NO_POINTER_CYCLES = 1 << 2,
    /* Functions may share a name, and are told apart by parameter types as C++ spells them. */
    DWKI_LANGUAGE_OVERLOADS = 1 << 3,
};

/* All zero for a unit whose language cannot be told. */
typedef struct dwki_language {
    uint16_t name;        /* DWK_LNAME_*, or 0 if the language has none */
    uint16_t code;        /* DWK_LANG_* */
    uint16_t lower_bound; /* of an array that states none (DWARF 5, table 7.17) */
    uint16_t traits;      /* DWKI_LANGUAGE_* */
} dwki_language;

/* As dwk_unit_language. It may run out of memory, so work that must be right needs a watch. */
dwki_language dwki_unit_language(const dwk_unit *unit);

#endif
