/* The forms in which an address is asked about. */
#ifndef ADDR2LINE_QUERY_H
#define ADDR2LINE_QUERY_H

#include "common/symbolize.h"
#include "symbol_names.h"

typedef enum query_kind {
    QUERY_NOTHING,
    QUERY_NUMBER, /* which may be an offset in a section */
    QUERY_SYMBOL,
} query_kind;

typedef struct query {
    uint64_t number; /* or the symbol's address */
    query_kind kind;
    const dwk_context *context; /* to ask, which differs for a symbol in an overlay */
} query;

typedef struct query_parser {
    const dwk_context *context;
    int demangling; /* libiberty's options */
    other_names names;
    tool_warnings *warnings;
} query_parser;

/* Reads a hex address or `symbol[+offset]`, overwriting `text`. Other text gets a warning, and so
 * does NULL, which stands for a line with a zero byte. */
query parse_query(query_parser *parser, char *text);

#endif
