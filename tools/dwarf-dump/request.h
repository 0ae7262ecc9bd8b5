/* What the command line asks of dwarf-dump. */
#ifndef DWARF_DUMP_REQUEST_H
#define DWARF_DUMP_REQUEST_H

#include <dwarf/highlevel/dump.h>
#include <dwarf/highlevel/open.h>

#include <regex.h>
#include <stdio.h>

/* Words of the command line, which it keeps. */
typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

/* A section option, such as `--debug-info=0x2a`. */
typedef struct section_option {
    const char *name;
    bool takes_offset;
    dwk_section_id ids[4];
} section_option;

enum {
    MAX_SECTION_OPTIONS = 32
};

/* In the order that they are dumped, up to one with a NULL name. */
extern const section_option section_options[];

typedef struct section_choice {
    bool is_chosen;
    bool has_offset;
    uint64_t offset;
} section_choice;

typedef struct dump_request {
    section_choice sections[MAX_SECTION_OPTIONS]; /* as in section_options */
    bool all_sections;
    bool uuid;
    bool section_sizes;
    bool sources;
    bool has_lookup;
    uint64_t lookup;
    word_list names;
    regex_t *patterns; /* one for each name, with --regex */
    bool use_regex;
    bool ignore_case;
    word_list finds;
    word_list archs;
    word_list files;
    const char *output_path;
    const char *colour; /* the value of --color, or NULL */
    dwk_dump_options dump;
    FILE *output;
} dump_request;

/* Exits with a message on bad usage. */
void parse_request(int argc, char **argv, dump_request *request);
void release_request(dump_request *request);

/* Each of these returns an exit code. */
int dump_by_name(const dump_request *request, const dwk_context *context);
int dump_by_index(const dump_request *request, const dwk_context *context);
int dump_by_address(const dump_request *request, const dwk_context *context);
int print_section_sizes(const dump_request *request, const dwk_object *object);

/* The exit code for what a dump call returned. Its problems have been reported. */
int exit_code_of(dwk_status status);

#endif
