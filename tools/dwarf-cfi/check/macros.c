/* What a statement's macros may hide, told from their bodies and without expanding them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

enum {
    MAX_CALL_DEPTH = 64
};

static unsigned hidden_by_text(checker *c, const char *text, unsigned depth);

static unsigned hidden_by_macro(checker *c, symbol *macro, unsigned depth)
{
    if (depth == MAX_CALL_DEPTH)
        return HIDES_ALL;
    if (!macro->is_studied) {
        macro->is_studied = true;
        for (size_t i = 0; i < macro->body.count; i++)
            macro->hides |= hidden_by_text(c, macro->body.items[i], depth + 1);
    }
    return macro->hides;
}

static bool suggests_stack(const char *name)
{
    return strstr(name, "remember") || strstr(name, "escape") || strstr(name, "leb") ||
           (strstr(name, "state") && !strstr(name, "ra_state"));
}

/* `word` is in lower case: a directive, or a macro that is named after one. */
static unsigned hidden_by_name(const char *word)
{
    static const char *const sections[] = {
        ".section",    ".pushsection", ".popsection", ".previous",
        ".subsection", ".text",        ".data",       NULL};
    const char *rest = word;
    if (take_any(&rest, sections))
        return HIDES_SECTION;
    if (strcmp(word, ".include") == 0)
        return HIDES_ALL;
    if (strncmp(word + (*word == '.'), "cfi_", 4) != 0 || strstr(word, "cfi_sections"))
        return 0;
    if (strstr(word, "proc"))
        return HIDES_RULES | HIDES_PROCEDURE;
    return HIDES_RULES | (suggests_stack(word) ? HIDES_STACK : 0);
}

/* Whether the first word of a statement, which is not defined in sight, may be a macro. Mnemonics
 * hold no underscore, and are rarely in capitals. */
static bool looks_like_macro(const checker *c, const char *text, const char *lower)
{
    size_t length = strlen(lower);
    /* The compilers' <cet.h> defines these as instructions. */
    if (length == 0 || *text == '.' || strncmp(text, "_CET_", 5) == 0)
        return false;
    bool has_capitals = strncmp(text, lower, length) != 0;
    if (has_capitals && *skip_spaces(text + length) == '(')
        return true;
    return c->gaps[GAP_UNREAD_INCLUDE].count > 0 &&
           (has_capitals || text[length] == '(' || strchr(lower, '_'));
}

static unsigned hidden_by_word(checker *c, const char *text, size_t length, bool is_first,
                               unsigned depth, bool *is_macro)
{
    char *lower = tool_must_have(strndup(text, length));
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    symbol *exact = symbol_find(&c->symbols, text, length);
    symbol *any_case = symbol_find(&c->symbols, lower, length);
    symbol *macro = exact && exact->is_preprocessor_macro      ? exact
                    : any_case && any_case->is_assembler_macro ? any_case
                                                               : NULL;
    unsigned hides = macro ? hidden_by_macro(c, macro, depth) : hidden_by_name(lower);
    if (!macro && hides == 0 && is_first && looks_like_macro(c, text, lower))
        hides = HIDES_UNREAD | (suggests_stack(lower) ? HIDES_STACK : 0);
    *is_macro |= macro || (hides & HIDES_UNREAD);
    free(lower);
    return hides;
}

/* Operands matter only after a macro, which may make statements of them. */
static unsigned hidden_by_text(checker *c, const char *text, unsigned depth)
{
    text = skip_labels(skip_spaces(text));
    unsigned hides = 0;
    bool is_macro = false;
    for (const char *word = text; *word && (word == text || is_macro);) {
        size_t length = word_length(word);
        if (length > 0)
            hides |= hidden_by_word(c, word, length, word == text, depth, &is_macro);
        word += length > 0 ? length : 1;
    }
    return hides;
}

unsigned hidden_by(checker *c, const statement *in, const char *text)
{
    char *written = copy_as_written(in, text, strlen(text));
    unsigned hides = hidden_by_text(c, written, 0);
    free(written);
    /* A directive that is not at the start was not understood, and must not be passed in silence.
     */
    const char *directive = *text != '.' ? strstr(text, ".cfi_") : NULL;
    return directive && hides == 0 && !strchr(text, '"') ? HIDES_ALL : hides;
}
