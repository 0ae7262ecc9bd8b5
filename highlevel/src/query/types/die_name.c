/* The name of a DIE, with as much around it as the caller asks for. */
#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/type_name.h>

#include "query/types/speller.h"
#include "sections/context/services.h"
#include "sections/info/language.h"

#include <string.h>

static void spell_entity(dwki_speller *speller, const dwk_die *die, const char *name,
                         uint32_t flags);

/* Its `unit` is NULL if there is none. */
static dwk_die parent_of(dwki_speller *speller, const dwk_die *die)
{
    dwk_die parent;
    return dwki_spell_step(speller, die) &&
                   dwki_spell_check(speller, dwk_die_parent(die, &parent, speller->error))
               ? parent
               : (dwk_die){0};
}

static bool is_class(const dwk_die *die)
{
    return die->tag == DWK_TAG_structure_type || die->tag == DWK_TAG_class_type ||
           die->tag == DWK_TAG_union_type;
}

/* Writes the function that a class is local to, if there is one. */
static void spell_holder(dwki_speller *speller, dwk_die scope, uint32_t flags)
{
    while (scope.unit && scope.tag != DWK_TAG_subprogram && scope.tag != DWK_TAG_inlined_subroutine)
        scope = parent_of(speller, &scope);
    const char *name;
    if (!scope.unit || !dwki_spell_check(speller, dwk_die_name(&scope, &name, speller->error)))
        return;
    speller->depth++;
    spell_entity(speller, &scope, name, flags);
    speller->depth--;
    DWKI_PUT(speller->text, "::");
}

/* The last two are what a lambda's conversion to a function pointer gives, in GCC and in Clang. */
static bool is_lambda(const dwk_die *class, const char *member)
{
    return !dwk_die_has_attr(class, DWK_AT_name) && !dwk_die_has_attr(class, DWK_AT_signature) &&
           (strncmp(member, "operator()", strlen("operator()")) == 0 ||
            strcmp(member, "_FUN") == 0 || strcmp(member, "__invoke") == 0);
}

static void spell_enclosing(dwki_speller *speller, const dwk_die *declaration, const char *name,
                            uint32_t flags)
{
    dwk_die parent = flags & DWK_PRINT_HOLDER ? parent_of(speller, declaration) : (dwk_die){0};
    if (is_class(&parent))
        spell_holder(speller, parent, flags);
    bool lambda = is_class(&parent) && is_lambda(&parent, name);
    dwki_spell_scopes(speller, lambda ? &parent : declaration);
    if (lambda)
        DWKI_PUT(speller->text, "{lambda}::");
}

/* With -g1 or -gline-tables-only, a function has no type, no scope and no parameters. */
static bool is_fully_described(dwki_speller *speller, const dwk_die *function,
                               const dwk_die *parent)
{
    if (dwk_die_has_attr(function, DWK_AT_type) || is_class(parent) ||
        parent->tag == DWK_TAG_namespace)
        return true;
    dwk_die child;
    dwk_status status = dwk_die_child(function, &child, speller->error);
    for (unsigned searched = 0;
         searched < DWKI_MAX_BODY_SEARCHED && dwki_spell_check(speller, status) &&
         dwki_spell_step(speller, &child);
         searched++) {
        if (child.tag == DWK_TAG_formal_parameter || child.tag == DWK_TAG_GNU_formal_parameter_pack)
            return true;
        status = dwk_die_sibling(&child, &child, speller->error);
    }
    return false;
}

static bool has_signature(dwki_speller *speller, const dwk_die *die, const dwk_die *declaration)
{
    if (declaration->tag != DWK_TAG_subprogram ||
        !(dwki_unit_language(die->unit).traits & DWKI_LANGUAGE_OVERLOADS))
        return false;
    dwk_die parent = parent_of(speller, declaration);
    const char *linkage_name;
    bool has_c_linkage = dwk_die_has_attr(declaration, DWK_AT_external) && !is_class(&parent) &&
                         dwk_die_linkage_name(die, &linkage_name, NULL) != DWK_OK;
    return !has_c_linkage && is_fully_described(speller, declaration, &parent);
}

static void spell_entity(dwki_speller *speller, const dwk_die *die, const char *name,
                         uint32_t flags)
{
    dwk_die declaration = dwki_spell_declaration(speller, die);
    if (flags & DWK_PRINT_QUALIFIED)
        spell_enclosing(speller, &declaration, name, flags);
    /* The template arguments are the children of the DIE that has the name. */
    dwki_spell_name(speller, dwk_die_has_attr(die, DWK_AT_name) ? die : &declaration, name);
    if (flags & DWK_PRINT_PARAMETERS && has_signature(speller, die, &declaration))
        dwki_spell_signature(speller, &declaration);
}

static dwk_status print_die_name(const dwk_die *die, uint32_t flags, dwk_sink sink,
                                 dwk_error *error)
{
    const char *name;
    DWKI_TRY(dwk_die_name(die, &name, error));
    char buffer[256];
    dwki_text text = dwki_text_begin(sink, buffer, sizeof buffer);
    dwki_speller speller = {.text = &text, .error = error};
    dwk_die full = dwki_spell_through_signature(&speller, die);
    spell_entity(&speller, &full, name, flags);
    DWKI_TRY(dwki_text_finish(&text, error));
    return speller.status;
}

dwk_status dwk_die_name_print(const dwk_die *die, uint32_t flags, dwk_sink sink, dwk_error *error)
{
    dwki_memory_watch watch = dwki_die_watch(die);
    return dwki_watch_end(watch, print_die_name(die, flags, sink, error), error);
}
