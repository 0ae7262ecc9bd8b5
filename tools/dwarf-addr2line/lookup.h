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
    dwk_source_frame *frames;          /* grows as needed; the owner frees it */
    size_t capacity;
    tool_warnings warnings;
} symbolizer;

/* Answers a hex address or `symbol[+offset]`. Other text gets a warning and no frames. `text` is
 * overwritten, and the answer lasts until the next call. */
answer look_up(symbolizer *lookup, char *text);

#endif
