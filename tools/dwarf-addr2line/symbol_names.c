#include "symbol_names.h"

#include "common/demangle.h"
#include "common/text.h"

#include <dwarf/highlevel/open.h>

#include <stdlib.h>
#include <string.h>

/* Only a hash is kept, since a large program's demangled names take hundreds of megabytes. */
struct other_name {
    uint64_t hash;
    const dwk_symbol *symbol;
};

/* FNV-1a, up to the version. Demanglers differ in their spaces, so those do not count. */
static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name && *name != '@'; name++) {
        if (*name != ' ')
            hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    }
    return hash;
}

static void add_name(other_names *names, const char *name, const dwk_symbol *symbol)
{
    if (names->count == names->capacity) {
        names->capacity *= 2;
        names->items =
            tool_must_have(reallocarray(names->items, names->capacity, sizeof *names->items));
    }
    names->items[names->count++] = (struct other_name){hash_name(name), symbol};
}

static void add_object(other_names *names, const dwk_object *object, int demangling)
{
    const dwk_symbol *symbol;
    for (size_t i = 0; dwk_object_symbol_by_index(object, i, &symbol, NULL) == DWK_OK; i++) {
        if (!(symbol->flags & DWK_SYMBOL_IS_DEFINED) || symbol->kind > DWK_SYMBOL_DATA ||
            !symbol->name[0])
            continue;
        add_name(names, symbol->name, symbol);
        /* A part or a clone, such as `.cold`, would lose its suffix with its parameters. */
        for (int whole = strchr(symbol->name, '.') != NULL; whole < 2; whole++) {
            char *name =
                tool_demangle_as(symbol->name, whole ? demangling : demangling & ~DMGL_PARAMS);
            if (name)
                add_name(names, name, symbol);
            free(name);
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    uint64_t a = ((const struct other_name *)left)->hash;
    uint64_t b = ((const struct other_name *)right)->hash;
    return (a > b) - (a < b);
}

static void list_names(const dwk_context *context, other_names *names, int demangling)
{
    names->capacity = 256;
    names->items = tool_must_have(calloc(names->capacity, sizeof *names->items));
    const dwk_object *debug_file;
    add_object(names, dwk_context_object(context), demangling);
    if (dwk_context_debug_file(context, &debug_file, NULL) == DWK_OK)
        add_object(names, debug_file, demangling);
    qsort(names->items, names->count, sizeof *names->items, compare_names);
}

/* Of several, the one with the default version, as in `name@@V2`, is meant. */
static name_outcome find_other_name(const other_names *names, const char *name,
                                    const dwk_symbol **symbol)
{
    struct other_name key = {.hash = hash_name(name)};
    const struct other_name *found =
        bsearch(&key, names->items, names->count, sizeof key, compare_names);
    if (!found)
        return NAME_UNKNOWN;
    while (found > names->items && found[-1].hash == key.hash)
        found--;
    const char *version = strchr(name, '@');
    name_outcome outcome = NAME_FOUND;
    *symbol = found->symbol;
    for (; found < names->items + names->count && found->hash == key.hash; found++) {
        if (strstr(found->symbol->name, "@@") && (!version || version[1] == '@')) {
            *symbol = found->symbol;
            return NAME_FOUND;
        }
        outcome = found->symbol->address == (*symbol)->address ? outcome : NAME_AMBIGUOUS;
    }
    return outcome;
}

name_outcome find_symbol_named(const dwk_context *context, other_names *names, int demangling,
                               const char *name, symbol_place *place)
{
    dwk_symbol_match match;
    if (dwk_context_for_symbol(context, name, &match, &place->context, NULL) == DWK_OK) {
        place->address = match.address;
        return NAME_FOUND;
    }
    if (!names->items)
        list_names(context, names, demangling);
    const dwk_symbol *symbol;
    name_outcome outcome = find_other_name(names, name, &symbol);
    if (outcome != NAME_FOUND)
        return outcome;
    place->address = symbol->address;
    if (dwk_context_for_symbol(context, symbol->name, &match, &place->context, NULL) != DWK_OK)
        place->context = context;
    return NAME_FOUND;
}
