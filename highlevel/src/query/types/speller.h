/* Spelling names as in C++ source: type_name.c has the declarators, template_name.c the
 * template arguments, and die_name.c what surrounds a function's name. */
#ifndef DWKI_QUERY_SPELLER_H
#define DWKI_QUERY_SPELLER_H

#include "query/names/nesting.h"

#include <dwki/text.h>

enum {
    /* A function's parameters come before its body, which may be of any length. So the search for
     * them ends after this many other children. */
    DWKI_MAX_BODY_SEARCHED = 256
};

/* One name being written. Throughout, a DIE with a NULL `unit` is `void`. */
typedef struct dwki_speller {
    dwki_text *text;
    bool as_llvm;                /* keep llvm-dwarfdump's spelling even where that is not C++ */
    bool as_c;                   /* with tags, and `(void)` */
    bool keeps_given_names;      /* of pointers, arrays and function types */
    bool after_word;             /* a `*` or `(` that comes next needs a space first */
    bool after_angle;            /* a `>` that comes next needs a space first */
    const dwki_nesting *nesting; /* may be NULL */
    unsigned depth;
    unsigned steps;
    unsigned words;    /* written so far, each of which allows more steps */
    dwk_status status; /* the first failure, after which nothing more is read */
    dwk_error *error;
} dwki_speller;

/* Writes a type as dwk_type_name_print does. */
dwk_status dwki_put_type_name(dwki_text *text, const dwk_die *type, bool as_llvm,
                              const dwki_nesting *nesting, dwk_error *error);

/* Records a failure. True for DWK_OK alone. */
static inline bool dwki_spell_check(dwki_speller *speller, dwk_status status)
{
    if (status < 0)
        speller->status = status;
    return status == DWK_OK;
}

/* Counts a visit to `die` against the limits. False once the name has failed. */
bool dwki_spell_step(dwki_speller *speller, const dwk_die *die);

/* Reading that gives false, NULL or `void` for what is absent, and after any failure. */
bool dwki_spell_attr(dwki_speller *speller, const dwk_die *die, uint32_t name, dwk_attr *attr);
const char *dwki_spell_string(dwki_speller *speller, const dwk_die *die, uint32_t name);
dwk_die dwki_spell_target(dwki_speller *speller, const dwk_die *die, uint32_t name);

/* The type that a stub stands for. With its type unit absent, the stub has to do. */
dwk_die dwki_spell_through_signature(dwki_speller *speller, const dwk_die *die);

/* The DIE whose place in the tree gives a definition its scope. */
dwk_die dwki_spell_declaration(dwki_speller *speller, const dwk_die *die);

/* Writes the namespaces and classes that enclose `die`, as in `ns::box<int>::`. */
void dwki_spell_scopes(dwki_speller *speller, const dwk_die *die);

/* Writes what follows a function's name, as in `(int, char *) const`. */
void dwki_spell_signature(dwki_speller *speller, const dwk_die *function);

void dwki_spell_type(dwki_speller *speller, const dwk_die *type);

/* Writes `name`, and the template arguments of `die` if the name lacks them. */
void dwki_spell_name(dwki_speller *speller, const dwk_die *die, const char *name);

#endif
