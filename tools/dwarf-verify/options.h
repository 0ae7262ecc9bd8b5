/* dwarf-verify's command line. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "ignore.h"
#include "require.h"

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

typedef struct command_options {
    word_list paths;
    word_list disabled; /* the ids of checks */
    word_list promoted; /* by --error */
    word_list explained;
    word_list baselines;
    word_list archs;
    const output_format *format;
    ignore_rule *ignored;
    size_t ignored_count;
    requirements required;
    uint64_t shown_per_check;
    uint32_t jobs;
    bool werror;
    bool notes;
    bool code;
    bool quiet;
    bool list_checks;
} command_options;

/* Ends the program on bad usage, `--help` and `--version`. */
void parse_options(int argc, char **argv, command_options *options);

/* A check's severity, once --werror and --error have had their say. */
dwk_severity shown_severity(const command_options *options, const dwk_check *check);

void release_options(command_options *options);

#endif
