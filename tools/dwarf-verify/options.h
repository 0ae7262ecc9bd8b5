/* dwarf-verify's command line. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "output.h"

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

typedef struct command_options {
    word_list paths;
    word_list disabled; /* the ids of checks */
    word_list explained;
    word_list archs;
    const output_format *format;
    output_options output;
    uint32_t jobs;
    bool notes;
    bool code;
    bool quiet;
    bool list_checks;
} command_options;

/* Ends the program on bad usage, `--help` and `--version`. */
void parse_options(int argc, char **argv, command_options *options);

void release_options(command_options *options);

#endif
