/* Totals that tell how much of a program its debug information describes. They follow the rules of
 * `llvm-dwarfdump --statistics`, so the two can be compared. A sum stops at UINT64_MAX. */
#ifndef DWK_HIGHLEVEL_STATISTICS_H
#define DWK_HIGHLEVEL_STATISTICS_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

enum {
    /* 0%, above 0% and under 10%, each further tenth, and 100%. */
    DWK_COVERAGE_CLASSES = 12
};

/* Of parameters, of variables, or of both with the members that are constants. */
typedef struct dwk_variable_totals {
    uint64_t count; /* DIEs, but for artificial ones and declarations */
    uint64_t with_source_position;
    uint64_t with_type;
    uint64_t with_location;
    uint64_t scope_bytes;       /* of the code of each one's function or block */
    uint64_t covered_bytes;     /* the part of those where it has a location */
    uint64_t entry_value_bytes; /* the part of those where that needs DW_OP_entry_value */
    /* How many have each share of their scope covered. A variable to which an inlined copy gives no
     * location has 0%, but as in LLVM it is seen only in the first unit of a section, or through
     * DW_FORM_ref_addr. The second array omits those, and takes no entry value for a location. */
    uint64_t by_coverage[DWK_COVERAGE_CLASSES];
    uint64_t by_plain_coverage[DWK_COVERAGE_CLASSES];
    uint64_t reserved_[5];
} dwk_variable_totals;

typedef struct dwk_statistics {
    uint64_t functions; /* distinct by name, file and line */
    uint64_t functions_with_source_position;
    uint64_t out_of_line_copies;
    uint64_t inlined_copies;
    uint64_t inlined_copies_with_origin;
    uint64_t function_bytes;
    uint64_t inlined_bytes;
    uint64_t call_positions; /* inlined copies with DW_AT_call_file and DW_AT_call_line */
    uint64_t call_sites;
    uint64_t call_site_parameters;

    uint64_t source_variables;   /* distinct ones */
    uint64_t expected_variables; /* a function's source variables count once for each copy */
    uint64_t located_variables;  /* the part of those that have a location */
    uint64_t location_bytes;     /* that locations cover, in their scope or not */
    dwk_variable_totals all;
    dwk_variable_totals parameters;
    dwk_variable_totals variables;

    uint64_t line_bytes;
    uint64_t line_zero_bytes;
    uint64_t line_rows; /* without those that end a sequence */
    uint64_t statement_rows;
    uint64_t lines; /* distinct places: file, line and column */
    uint64_t nonzero_lines;
    uint64_t reserved_[16];
} dwk_statistics;

typedef struct dwk_statistics_options {
    size_t struct_size;
    /* Hears of the first problem in each unit. What cannot be read is not counted. */
    void (*skipped)(void *user, const dwk_error *error);
    void *user;
} dwk_statistics_options;

/* Counts the context's compilation units and their split units. Fails for want of memory, or with
 * DWK_E_LIMIT if DIEs share so much that the work is out of proportion to the file. */
DWK_API dwk_status dwk_statistics_collect(const dwk_context *context,
                                          const dwk_statistics_options *options,
                                          dwk_statistics *statistics, dwk_error *error);

DWK_END_DECLS

#endif
