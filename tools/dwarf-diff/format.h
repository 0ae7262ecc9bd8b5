/* The ways to print a comparison. */
#ifndef DIFF_FORMAT_H
#define DIFF_FORMAT_H

#include <dwarf/highlevel/diff.h>

enum {
    DIFF_MEASURES = 6
};

/* A row of the summary. */
typedef struct diff_measure {
    const char *key; /* in JSON */
    const char *title;
    double before;
    double after;
    double loss_percent;
} diff_measure;

typedef struct diff_outcome {
    const char *old_name;
    const char *new_name;
    uint64_t differences; /* those left out included */
    uint64_t left_out;    /* by --top */
    uint64_t problems;    /* in the input */
    diff_measure measures[DIFF_MEASURES];
} diff_outcome;

typedef struct diff_format {
    void (*difference)(const dwk_difference *difference);
    void (*end)(const diff_outcome *outcome);
} diff_format;

extern const diff_format diff_as_text, diff_as_json;

const char *diff_subject_name(dwk_diff_subject subject);
const char *diff_effect_name(dwk_diff_effect effect);

/* Such as "signed", or NULL for none. */
const char *diff_encoding_name(uint32_t encoding);

static inline double diff_share_percent(uint64_t share)
{
    return 100.0 * (double)share / (double)DWK_DIFF_WHOLE_SCOPE;
}

#endif
