/* The addresses that are at hand, answered together. They are looked up in rising order, which
 * keeps each unit's data in the processor's cache, and by several threads if there are many. */
#ifndef ADDR2LINE_BATCH_H
#define ADDR2LINE_BATCH_H

#include "common/workers.h"
#include "lookup.h"

typedef struct batch_settings {
    symbolizer lookup;
    output_style style;
    bool json;
    unsigned jobs; /* from 1 to TOOL_MAX_WORKERS */
} batch_settings;

/* Prints the answers in the order of `texts`, which are overwritten. False if out of memory. */
bool answer_batch(const batch_settings *settings, char **texts, size_t count,
                  tool_warnings *warnings);

#endif
