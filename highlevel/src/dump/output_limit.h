/* Bounds a dump's size. N items that name one string of N bytes take little room in a file, and
 * would take N squared in print. */
#ifndef DWKI_DUMP_OUTPUT_LIMIT_H
#define DWKI_DUMP_OUTPUT_LIMIT_H

#include "sections/context/services.h"

/* Stands before the caller's sink, so it sees the same text for any number of threads. */
typedef struct dwki_output_limit {
    dwk_sink sink;
    const dwk_context *context;
    uint64_t used;
    uint64_t allowed;
    dwk_section_id uncounted; /* the next section to add to `allowed`, if there is one */
    bool was_reached;
} dwki_output_limit;

/* With `bytes` of 0, the limit follows from the size of the context's DWARF. */
dwki_output_limit dwki_output_limit_begin(const dwk_context *context, uint64_t bytes,
                                          dwk_sink sink);

/* Passes text on, and refuses from the first gap between words that is past the limit. */
dwk_sink dwki_output_limit_sink(dwki_output_limit *limit);

/* Counts work that writes nothing as that much text. False if it is past the limit. */
bool dwki_output_limit_charge(dwki_output_limit *limit, uint64_t bytes);

dwk_error dwki_output_limit_error(const dwki_output_limit *limit);

#endif
