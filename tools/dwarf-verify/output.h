/* The formats in which dwarf-verify reports. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <dwarf/highlevel/verify.h>

#include <stdio.h>

/* What is known of a file once it has been checked. */
typedef struct file_result {
    const char *name;
    const char *debug_file; /* the separate one that was read, or NULL */
    dwk_verify_summary summary;
    uint32_t unread_unwind; /* DWK_UNREAD_* */
    bool code_wanted;
    uint64_t instructions;
    uint64_t instructions_checked;
} file_result;

typedef struct run_totals {
    uint64_t files;
    uint64_t passed_over; /* files in directories that are not objects */
    uint64_t unreadable;
    uint64_t errors;
    uint64_t warnings;
    uint64_t notes;
} run_totals;

typedef struct output_options {
    uint64_t shown_per_check;
    bool warnings_are_errors;
} output_options;

/* Each function may be NULL. */
typedef struct output_format {
    void (*begin)(const output_options *options);
    void (*finding)(const dwk_context *context, const dwk_finding *finding);
    void (*end_file)(const file_result *result);
    void (*end)(const run_totals *totals);
    void (*describe)(const dwk_check *check, bool in_full);
} output_format;

extern const output_format text_format, json_format, sarif_format;

static inline dwk_severity shown_severity(const output_options *options, const dwk_check *check)
{
    bool promoted = options->warnings_are_errors && check->severity == DWK_SEVERITY_WARNING;
    return promoted ? DWK_SEVERITY_ERROR : check->severity;
}

/* Where in the program a finding is. What is not known is NULL or 0. */
typedef struct finding_place {
    const char *tag; /* of the DIE */
    const char *name;
    const char *function;
    const char *source_file;
    uint32_t source_line;
    const char *producer;
} finding_place;

finding_place find_place(const dwk_context *context, const dwk_finding *finding);

/* Returns `memory`, or ends the program with a message if it is NULL. */
void *must_have(void *memory);

#endif
