/* Comparing a name as it was typed with a DIE and the scopes around it. */
#include "query/names/names.h"

#include <dwarf/highlevel/type_name.h>
#include <dwki/ascii.h>

#include <string.h>

/* Scopes and links to declarations that are followed for one DIE, which ends any cycle. */
enum {
    MAX_STEPS = 1024
};

dwki_name_part dwki_name_trim(dwki_name_part name)
{
    for (; name.size > 0 && dwki_is_space(name.text[0]); name.size--)
        name.text++;
    while (name.size > 0 && dwki_is_space(name.text[name.size - 1]))
        name.size--;
    return name;
}

static bool is_operator_at(dwki_name_part name, size_t at)
{
    static const char keyword[] = "operator";
    size_t end = at + sizeof keyword - 1;
    return end < name.size && memcmp(name.text + at, keyword, end - at) == 0 &&
           (at == 0 || !dwki_is_word(name.text[at - 1])) && !dwki_is_word(name.text[end]);
}

bool dwki_name_split(dwki_name_part name, dwki_name_part *scopes, dwki_name_part *last)
{
    size_t split = SIZE_MAX;
    size_t depth = 0;
    /* An operator's name is the last part, whatever brackets and scopes it has. */
    for (size_t i = 0; i < name.size && (depth > 0 || !is_operator_at(name, i)); i++) {
        char c = name.text[i];
        if (c == '<' || c == '(' || c == '[' || c == '{')
            depth++;
        else if (depth > 0 && (c == '>' || c == ')' || c == ']' || c == '}'))
            depth -= c != '>' || name.text[i - 1] != '-';
        else if (depth == 0 && c == ':' && i + 1 < name.size && name.text[i + 1] == ':')
            split = i++;
    }
    *last = name;
    if (split == SIZE_MAX)
        return false;
    *scopes = dwki_name_trim((dwki_name_part){name.text, split});
    *last = dwki_name_trim((dwki_name_part){name.text + split + 2, name.size - split - 2});
    return true;
}

/* A sink that consumes the name in `user`, and refuses what differs from it. */
static bool consume(void *user, const char *text, size_t size)
{
    dwki_name_part *rest = user;
    for (size_t i = 0; i < size; i++) {
        if (dwki_is_space(text[i]))
            continue;
        *rest = dwki_name_trim(*rest);
        if (rest->size == 0 || rest->text[0] != text[i])
            return false;
        rest->text++;
        rest->size--;
    }
    return true;
}

bool dwki_name_is_spelled(const dwk_die *die, dwki_name_part name)
{
    const char *own = die->tag == DWK_TAG_namespace ? "(anonymous namespace)" : "";
    (void)dwk_die_name(die, &own, NULL);
    dwki_name_part rest = name;
    if (own[0] != '\0' && consume(&rest, own, strlen(own)) && rest.size == 0)
        return true;
    rest = name;
    return memchr(name.text, '<', name.size) != NULL &&
           dwk_die_name_print(die, 0, (dwk_sink){consume, &rest}, NULL) == DWK_OK && rest.size == 0;
}

static bool follow_declaration(dwk_die *die)
{
    static const uint32_t links[] = {DWK_AT_abstract_origin, DWK_AT_specification,
                                     DWK_AT_signature};
    for (size_t i = 0; i < DWKI_COUNT(links); i++) {
        dwk_attr attr;
        if (dwk_die_attr(die, links[i], &attr, NULL) == DWK_OK)
            return dwk_attr_reference(&attr, die, NULL) == DWK_OK;
    }
    return false;
}

/* Moves to the scope that declares `die`. False at the top of its unit. */
static bool enter_scope(dwk_die *die, unsigned *steps)
{
    while (*steps > 0 && follow_declaration(die))
        --*steps;
    do {
        if (*steps == 0 || dwk_die_parent(die, die, NULL) != DWK_OK)
            return false;
        --*steps;
    } while (die->tag == DWK_TAG_lexical_block);
    return die->offset != dwk_unit_get_info(die->unit)->root_offset;
}

/* Anonymous and inline namespaces need not be named. Before DWARF 5 nothing marks an inline one,
 * so there the standard libraries' are known by their reserved names. */
static bool is_transparent(const dwk_die *scope)
{
    const char *name;
    if (scope->tag != DWK_TAG_namespace)
        return false;
    return dwk_die_name(scope, &name, NULL) != DWK_OK ||
           dwk_die_has_attr(scope, DWK_AT_export_symbols) || strcmp(name, "__cxx11") == 0 ||
           strcmp(name, "__1") == 0;
}

bool dwki_name_is_within(const dwk_die *die, dwki_name_part scopes)
{
    dwk_die scope = *die;
    unsigned steps = MAX_STEPS;
    while (enter_scope(&scope, &steps)) {
        dwki_name_part outer;
        dwki_name_part last;
        bool has_outer = dwki_name_split(scopes, &outer, &last);
        if (last.size > 0 && dwki_name_is_spelled(&scope, last)) {
            if (!has_outer)
                return true;
            scopes = outer;
        } else if (!is_transparent(&scope)) {
            return false;
        }
    }
    return scopes.size == 0 && steps > 0;
}
