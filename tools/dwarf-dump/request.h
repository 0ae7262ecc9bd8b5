/* What the command line asks of dwarf-dump. */
#ifndef DWARF_DUMP_REQUEST_H
#define DWARF_DUMP_REQUEST_H

#include <dwarf/highlevel/dump.h>
#include <dwarf/highlevel/open.h>

#include <jansson.h>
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
    MAX_SECTION_OPTIONS = 33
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
    bool statistics;
    bool verify;
    bool quiet;
    bool shows_findings; /* with --verify, each finding */
    bool shows_totals;   /* and how many errors each check found */
    const char *verify_json;
    bool like_llvm;
    bool finds_all_apple;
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
    uint32_t *child_tags; /* what `dump` points to */

    /* The state of the run. */
    FILE *output;
    bool forgives_damage; /* it gets a warning, in the part that is being dumped */
    bool has_unopened_file;
    json_t *errors_by_check;
    int code;
} dump_request;

/* Exits with a message on bad usage. */
void parse_request(int argc, char **argv, dump_request *request);
void release_request(dump_request *request);

/* Each of these writes to the request's output, and reports its problems. */
void dump_by_name(dump_request *request, const dwk_context *context);
void dump_by_index(dump_request *request, const dwk_context *context);
void dump_all_apple(dump_request *request, const dwk_context *context);
void dump_by_address(dump_request *request, const dwk_context *context);
void print_section_sizes(dump_request *request, const dwk_object *object);
void print_statistics(dump_request *request, const dwk_context *context, const dwk_object *file);
void verify_file(dump_request *request, const dwk_context *context, const dwk_object_info *info);
void write_verify_json(dump_request *request);

/* The line with the file's name and format. */
void print_title(FILE *output, const dwk_object_info *info);

/* The stored bytes of the debug sections of each name, in the file's order. NULL with no memory. */
json_t *section_sizes(const dwk_object *object);

/* What dwk_text_print writes, which is UTF-8, to be freed. NULL with no memory. */
char *printable(const char *text);

/* Prints a warning, or an error that raises the exit code of the request, which is `user`. */
void report_problem(void *user, const dwk_error *error);
void report_no_memory(dump_request *request);

/* Reports `error` if `status` is a failure. True for DWK_OK alone. */
bool check(dump_request *request, dwk_status status, const dwk_error *error);

#endif
