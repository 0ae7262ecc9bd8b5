/* --require: failing a run that checked too little. */
#ifndef REQUIRE_H
#define REQUIRE_H

#include "output.h"

typedef struct requirements {
    bool debug_info;
    bool frames;
    bool code;
    double code_percent;
} requirements;

/* Adds one word of the option, such as `code:90`. False if it is none. */
bool requirements_add(requirements *wanted, const char *word);

/* Says on standard error what falls short, and returns false if anything does. */
bool requirements_met(const requirements *wanted, const file_result *checked);

/* Adds to `sum` what requirements look at. */
void requirements_count(file_result *sum, const file_result *file);

#endif
