/* The findings that are known already: earlier output of --format=json. */
#ifndef BASELINE_H
#define BASELINE_H

#include "result.h"

/* Each maps a fingerprint to a set of file names. Starts zeroed. */
typedef struct baseline {
    json_t *recorded;
    json_t *matched; /* in this run */
} baseline;

/* Adds a file's findings. On failure, says why and returns false. */
bool baseline_read(baseline *known, const char *path);

/* Whether a finding is known. Files may be renamed, so a fingerprint is known in as many files as
 * it was recorded in, whichever they are. */
bool baseline_match(baseline *known, result *found);

void baseline_release(baseline *known);

#endif
