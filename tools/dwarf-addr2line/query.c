#include "query.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return text;
}

/* What follows a number at the start of the text, or NULL if there is none. Listings and logs put
 * a space or one of these marks after it; Linux prints `/` and a function's size. */
static const char *take_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    bool ends =
        strchr(" \t:,;/)]>", *end) && strncmp(end, "::", 2) != 0 && end[strspn(end, " \t")] != '+';
    return isxdigit((unsigned char)*text) && end > text && ends && errno == 0 ? end : NULL;
}

static query refuse(query_parser *parser, const char *what, const char *detail)
{
    tool_warn_once(parser->warnings,
                   &(dwk_error){.status = DWK_E_ARGUMENT, .what = what, .detail = detail});
    return (query){.kind = QUERY_NOTHING};
}

/* The name is the first `size` bytes of the text, which is left as it was. */
static name_outcome find_prefix(query_parser *parser, char *text, size_t size, symbol_place *place)
{
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    char after = text[size];
    text[size] = '\0';
    name_outcome outcome =
        find_symbol_named(parser->context, &parser->names, parser->demangling, text, place);
    text[size] = after;
    return outcome;
}

/* A name may hold spaces and `+`, as in `operator+(a, b)`, so the longest reading comes first. */
static query parse_symbol(query_parser *parser, char *text)
{
    symbol_place place;
    uint64_t offset = 0;
    name_outcome outcome = find_prefix(parser, text, strlen(text), &place);
    char *plus = strrchr(text, '+');
    if (outcome == NAME_UNKNOWN && plus) {
        outcome = find_prefix(parser, text, (size_t)(plus - text), &place);
        if (outcome == NAME_FOUND && !take_number(trim(plus + 1), 0, &offset))
            return refuse(parser, "not an offset", trim(plus + 1));
    }
    size_t word = strcspn(text, " \t");
    if (outcome == NAME_UNKNOWN && !plus && text[word] && !strpbrk(text, "(<"))
        outcome = find_prefix(parser, text, word, &place);
    if (outcome == NAME_FOUND)
        return (query){place.address + offset, QUERY_SYMBOL, place.context};
    if (outcome == NAME_AMBIGUOUS)
        return refuse(parser, "several symbols have that name; give its parameters or version",
                      text);
    uint64_t address;
    return take_number(text, 16, &address) ? (query){address, QUERY_NUMBER, parser->context}
                                           : refuse(parser, "not an address or a symbol", text);
}

query parse_query(query_parser *parser, char *text)
{
    if (!text)
        return refuse(parser, "a line holds a zero byte, as binary and UTF-16 input does", NULL);
    if (strncmp(text, TOOL_BYTE_ORDER_MARK, strlen(TOOL_BYTE_ORDER_MARK)) == 0)
        text += strlen(TOOL_BYTE_ORDER_MARK);
    text = trim(text);
    /* perf sends a comma after each address, and takes its empty answer for the end of the last. */
    if (*text == '\0' || strcmp(text, ",") == 0)
        return (query){.kind = QUERY_NOTHING};
    uint64_t number;
    const char *rest = take_number(text + (*text == '+'), 16, &number);
    if (rest && (*rest == '\0' || !isalpha((unsigned char)*text)))
        return (query){number, QUERY_NUMBER, parser->context};
    return parse_symbol(parser, text);
}
