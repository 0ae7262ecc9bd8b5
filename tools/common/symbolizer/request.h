/* One line of the protocol: `[CODE|DATA|FRAME] [[FILE:]PATH|BUILDID:HEX] ADDRESS|SYMBOL[+N]`. */
#ifndef SYMBOLIZER_REQUEST_H
#define SYMBOLIZER_REQUEST_H

#include "options.h"

typedef enum request_kind {
    REQUEST_CODE,
    REQUEST_DATA,
    REQUEST_FRAME
} request_kind;

typedef struct symbolizer_request {
    request_kind kind;
    const char *module; /* a path or a build id; "" if it is not known */
    bool by_build_id;
    const char *symbol; /* or NULL */
    uint64_t address;   /* or the offset from the symbol */
    char *problem;      /* why the line cannot be read, to be freed; "" if it is empty; or NULL */
} symbolizer_request;

/* The request points into `line`, which is overwritten. NULL stands for a line with a zero byte. */
symbolizer_request symbolizer_parse_request(const symbolizer_options *options, char *line);

#endif
