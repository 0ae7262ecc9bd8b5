/* The addresses that are at hand, answered together. */
#ifndef ADDR2LINE_BATCH_H
#define ADDR2LINE_BATCH_H

#include "lookup.h"

typedef struct batch_settings {
    query_parser parser;
    symbolizer lookup;
    output_style style;
    bool json;
    unsigned jobs; /* from 1 to TOOL_MAX_WORKERS */
} batch_settings;

/* A tool_lines_answerer for batch_settings. It prints the answers in the order of `texts`. */
bool answer_batch(void *user, char **texts, size_t count);

#endif
