/* --ignore: silencing a check in one place. */
#ifndef IGNORE_H
#define IGNORE_H

#include "result.h"

/* Whether a glob matches one field of a finding. */
typedef bool field_matcher(const char *glob, result *found);

typedef struct ignore_rule {
    const dwk_check *check;
    field_matcher *matches;
    const char *glob;
} ignore_rule;

/* NULL if there is no such field. */
field_matcher *ignore_field(const char *name);

bool is_ignored(const ignore_rule *rules, size_t count, result *found);

#endif
