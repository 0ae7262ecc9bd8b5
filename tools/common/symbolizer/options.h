#ifndef SYMBOLIZER_OPTIONS_H
#define SYMBOLIZER_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum symbolizer_style {
    STYLE_LLVM,
    STYLE_GNU,
    STYLE_JSON
} symbolizer_style;
typedef enum symbolizer_names {
    NAMES_NONE,
    NAMES_SHORT,
    NAMES_LINKAGE
} symbolizer_names;
typedef enum symbolizer_paths {
    PATHS_WHOLE,
    PATHS_RELATIVE,
    PATHS_BASE
} symbolizer_paths;

typedef struct symbolizer_options {
    bool as_addr2line;
    symbolizer_style style;
    symbolizer_names names;
    symbolizer_paths paths;
    bool addresses;
    bool pretty;
    bool verbose;
    bool demangle;
    bool inlines;
    bool relative_address;
    bool untag;
    bool skip_line_zero;
    uint64_t adjust_vma;
    uint64_t context_lines;
    uint64_t cache_size;
    unsigned jobs;
    char *object;   /* or NULL */
    char *build_id; /* in hex, or NULL */
    const char *default_arch;
    const char *package;
    const char **dsym_hints;
    size_t dsym_hint_count;
    char **requests;
    size_t request_count;
} symbolizer_options;

/* Exits on bad usage. What the options point to lasts as long as the program. */
const symbolizer_options *symbolizer_parse_options(int argc, char **argv, bool as_addr2line);

/* A whole word as LLVM reads it: with a `base` of 0, it may start with 0x, 0b, 0o or 0. */
bool symbolizer_parse_number(const char *word, int base, uint64_t *number);

#endif
