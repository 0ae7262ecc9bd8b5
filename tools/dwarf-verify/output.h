/* The formats in which dwarf-verify reports. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "result.h"

#include <stdio.h>

/* What is known of a file once it has been checked. */
typedef struct file_result {
    const char *name;
    const char *debug_file; /* the separate one that was read, or NULL */
    dwk_verify_summary summary;
    finding_tally tally;
    uint32_t unread_unwind; /* DWK_UNREAD_* */
    bool cut_short;         /* by a failure, such as want of memory */
    bool code_wanted;
    uint64_t instructions;
    uint64_t instructions_checked;
} file_result;

typedef struct run_totals {
    uint64_t files;
    uint64_t passed_over; /* files in directories that are not objects */
    uint64_t unreadable;
    finding_tally tally;
} run_totals;

/* Each function may be NULL. */
typedef struct output_format {
    void (*begin)(uint64_t shown_per_check);
    void (*finding)(result *found);
    void (*end_file)(const file_result *file);
    void (*end)(const run_totals *totals);
    void (*describe)(const dwk_check *check, bool in_full);
} output_format;

extern const output_format text_format, json_format, sarif_format;

#endif
