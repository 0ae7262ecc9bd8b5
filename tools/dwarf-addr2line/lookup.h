/* From an address to its frames. */
#ifndef ADDR2LINE_LOOKUP_H
#define ADDR2LINE_LOOKUP_H

#include "output.h"
#include "query.h"

#include <dwarf/highlevel/open.h>

typedef struct symbolizer {
    const dwk_object *object;
    const dwk_context *context;
    const dwk_object_section *section; /* that addresses count from, or NULL */
    bool inlines;                      /* give every frame, and not just the innermost */
} symbolizer;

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
