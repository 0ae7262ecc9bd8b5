/* From the text of an address to its frames. */
#ifndef ADDR2LINE_LOOKUP_H
#define ADDR2LINE_LOOKUP_H

#include "common/symbolize.h"
#include "output.h"

#include <dwarf/highlevel/open.h>

typedef struct symbolizer {
    const dwk_object *object;
    const dwk_context *context;
    const dwk_object_section *section; /* that addresses count from, or NULL */
    bool inlines;                      /* give every frame, and not just the innermost */
} symbolizer;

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

/* Reads a hex address or `symbol[+offset]`, overwriting `text`. Other text gets a warning. */
query parse_query(const symbolizer *lookup, char *text, tool_warnings *warnings);

uint64_t address_as_asked(const symbolizer *lookup, query asked);

/* Starts zeroed. The owner frees `items`. */
typedef struct frame_list {
    found_frame *items;
    size_t count;
    size_t capacity;
    size_t failures; /* that were met */
    bool out_of_memory;
} frame_list;

/* Appends a query's frames. With NULL `warnings`, it prints nothing and is safe from any thread. */
void find_frames(const symbolizer *lookup, query asked, frame_list *frames,
                 tool_warnings *warnings);

#endif
