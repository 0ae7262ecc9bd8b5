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
    /* A type's name starts with `struct`, `union` or `enum`, and `(void)` is no parameters. */
    DWKI_LANGUAGE_TAGGED_TYPES = 1 << 4,
    /* Wide strings and characters are written as `L"..."`, `u"..."` and `U"..."`. */
    DWKI_LANGUAGE_WIDE_PREFIXES = 1 << 5,
    /* The first index of an array varies fastest. */
    DWKI_LANGUAGE_BY_COLUMN = 1 << 6,
    /* The source names a pointer to mean what it points to. */
    DWKI_LANGUAGE_HIDDEN_POINTERS = 1 << 7,
    /* Letter case does not matter, and compilers write names in lower case. */
    DWKI_LANGUAGE_IGNORES_CASE = 1 << 8,
    /* `Pack.Item` is written as `pack__item`. */
    DWKI_LANGUAGE_FLAT_NAMES = 1 << 9,
    /* Each variant is one named structure, and the members of a tuple are `__0`, `__1`... */
    DWKI_LANGUAGE_SUM_TYPES = 1 << 10,
    /* A pointer type whose name starts with `&` is a reference. */
    DWKI_LANGUAGE_NAMED_REFERENCES = 1 << 11,
    /* A variable `x` that moved to the heap is described as a pointer named `&x`. */
    DWKI_LANGUAGE_ESCAPED_VARIABLES = 1 << 12,
    /* A structure that exists only while compiling has members, and the size 0. */
    DWKI_LANGUAGE_COMPILE_TIME_TYPES = 1 << 13,
    /* Strings of bytes are UTF-8. */
    DWKI_LANGUAGE_UTF8 = 1 << 14,
    /* An array indexed by an enumeration has one element for each enumerator, whatever its value.
     */
    DWKI_LANGUAGE_INDEXES_BY_POSITION = 1 << 15,
};

/* All zero for a unit whose language cannot be told. */
typedef struct dwki_language {
    uint16_t name;        /* DWK_LNAME_*, or 0 if the language has none */
    uint16_t code;        /* DWK_LANG_* */
    uint16_t lower_bound; /* of an array that states none (DWARF 5, table 7.17) */
    uint32_t traits;      /* DWKI_LANGUAGE_* */
} dwki_language;

/* As dwk_unit_language. It may run out of memory, so work that must be right needs a watch. */
dwki_language dwki_unit_language(const dwk_unit *unit);

/* False only if no unit of the file can be in the language with that DWK_LNAME_*. */
bool dwki_file_may_have_language(const dwk_context *file, uint16_t name);

#endif
