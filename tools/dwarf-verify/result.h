/* A finding as the command sees it. */
#ifndef RESULT_H
#define RESULT_H

#include <dwarf/highlevel/verify.h>

#include <jansson.h>

/* What a fingerprint starts with. The rest is the identity in hex, a colon and an ordinal. */
#define FINGERPRINT_VERSION "v1:"

typedef struct result {
    const dwk_context *context;
    const dwk_finding *finding;
    dwk_severity severity; /* after --werror and --error */
    json_t *ordinals;      /* the object's count of findings so far, for each identity */

    /* Placing a finding takes time, so these are worked out on first need. */
    bool is_placed;
    dwk_finding_place place;
    char fingerprint[48];
} result;

const dwk_finding_place *result_place(result *found);

/* Of the findings that share an identity, all must be asked or none, as this numbers them. */
const char *result_fingerprint(result *found);

typedef struct finding_tally {
    uint64_t errors;
    uint64_t warnings;
    uint64_t notes;
    uint64_t known; /* these two are neither shown nor among the above */
    uint64_t ignored;
} finding_tally;

#endif
