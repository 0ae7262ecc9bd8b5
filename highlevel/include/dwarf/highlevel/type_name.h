/* The names of types and other entities, spelled as in C++ source.
 *
 * These calls allocate nothing themselves. Types that nest more than 128 deep, or whose name
 * takes more than 100,000 DIEs to spell, fail with DWK_E_LIMIT; a cycle ends that way too. After
 * a failure the sink holds the part of the name that could be written. Text from the file is
 * escaped as by dwk_text_print. */
#ifndef DWK_HIGHLEVEL_TYPE_NAME_H
#define DWK_HIGHLEVEL_TYPE_NAME_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

/* Writes a type, such as `const ns::box<int> *(*)[3]`. NULL stands for `void`. */
DWK_API dwk_status dwk_type_name_print(const dwk_die *type, dwk_sink sink, dwk_error *error);

enum {
    /* Put the enclosing namespaces and classes first, as in `ns::box<int>::get`. */
    DWK_PRINT_QUALIFIED = 1,
    /* With that, put the function that holds a lambda or a local class before its members, as in
     * `app::parse::{lambda}::operator()`. */
    DWK_PRINT_HOLDER = 2,
    /* Tell C++ overloads apart, as in `box::get(int) const`, where the DWARF has their types. */
    DWK_PRINT_PARAMETERS = 4,
    /* Name a type as its unit's language does. C has `struct in *` and `void (*)(void)`. The
     * pointers and arrays of Rust, Go and others keep the names that their compilers gave them. */
    DWK_PRINT_OWN_LANGUAGE = 8,
};

/* dwk_type_name_print with flags, of which only DWK_PRINT_OWN_LANGUAGE counts. */
DWK_API dwk_status dwk_type_name_print_with(const dwk_die *type, uint32_t flags, dwk_sink sink,
                                            dwk_error *error);

/* Writes the name of any DIE, looking through DW_AT_specification and DW_AT_abstract_origin.
 * DWK_NOT_FOUND, with nothing written, if it has none.
 *
 * Clang's -gsimple-template-names leaves template arguments out of names; they are rebuilt here
 * from the DIE's children. So are those of a name `_STN|base|<arguments>`, which keeps the
 * original in order that a verifier can compare the two. */
DWK_API dwk_status dwk_die_name_print(const dwk_die *die, uint32_t flags, dwk_sink sink,
                                      dwk_error *error);

DWK_END_DECLS

#endif
