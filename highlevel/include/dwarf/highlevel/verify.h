/* Checks a file's debug and unwind information, and that of its companion files. */
#ifndef DWK_HIGHLEVEL_VERIFY_H
#define DWK_HIGHLEVEL_VERIFY_H

#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/severity.h>
#include <dwarf/highlevel/unit.h>

DWK_BEGIN_DECLS

/* One kind of finding. The library owns these, and their strings are never NULL. */
typedef struct dwk_check {
    const char *id; /* stable, such as "reference-invalid" */
    dwk_severity severity;
    const char *topic;
    const char *clause; /* of the standard that states the rule */
    const char *explanation;
    size_t index; /* for dwk_check_by_index; it may change between versions */
} dwk_check;

/* Every check, from index 0. NULL past the last. */
DWK_API const dwk_check *dwk_check_by_index(size_t index);

/* The check with that id, or NULL. */
DWK_API const dwk_check *dwk_check_find(const char *id);

/* Which optional fields of a dwk_finding mean something. */
enum {
    DWK_FINDING_HAS_DIE = 1,
    DWK_FINDING_HAS_ADDRESS = 2,
};

/* `message` lives until the callback returns, and the rest as long as the context. The strings
 * may hold text from the input: print them with dwk_text_print. */
typedef struct dwk_finding {
    const dwk_check *check;
    const char *message;
    const char *file;    /* that holds the defect, perhaps a companion; may be NULL */
    const char *section; /* NULL if the finding is about the whole file */
    uint64_t offset;
    uint32_t section_instance;
    uint32_t flags;
    const dwk_unit *unit; /* the unit concerned, or NULL */
    uint64_t die_offset;  /* the DIE concerned, in `unit` */
    uint64_t address;     /* the code concerned */
    union {
        uint64_t reserved_[4];
        const dwk_context *context_; /* the file that was being checked */
    };
} dwk_finding;

/* Receives findings, one at a time. Returning false stops the run with DWK_END. */
typedef bool (*dwk_finding_callback)(void *user, const dwk_finding *finding);

enum {
    /* Report notes too. */
    DWK_VERIFY_NOTES = 1,
};

/* The callbacks are never called at the same time, but with `jobs` above 1 any of the run's
 * threads may call them. The findings and their order do not depend on `jobs`. */
typedef struct dwk_verify_options {
    size_t struct_size;
    uint32_t flags;
    uint32_t jobs;               /* threads to work on; by default, only the caller's */
    const char *const *disabled; /* ids of checks to leave out */
    size_t disabled_count;
    dwk_finding_callback report; /* by default, findings are only counted */
    void (*progress)(void *user, uint64_t done, uint64_t total);
    void *user;
} dwk_verify_options;

/* What a run found, and what it looked at. */
typedef struct dwk_verify_summary {
    uint64_t errors;
    uint64_t warnings;
    uint64_t notes;
    uint64_t
        sections; /* bit `(uint64_t)1 << id` for each dwk_section_id below 64 that was checked */
    uint64_t companions;
    uint64_t units;
    uint64_t dies;
    uint64_t expressions;
    uint64_t lists;
    uint64_t line_rows;
    uint64_t fdes;
    uint64_t lsdas;
    uint64_t index_entries;        /* of address and name indexes */
    uint64_t past_limits;          /* items that a limit kept from being checked, reported or not */
    uint64_t sections_past_limits; /* how many of those are whole sections */
    uint64_t reserved_[9];
} dwk_verify_summary;

/* Runs every check. Defects are findings, not failures: this fails only when it cannot go on,
 * as for want of memory, or with DWK_E_ARGUMENT for an unknown id. `summary` may be NULL. */
DWK_API dwk_status dwk_verify(const dwk_context *context, const dwk_verify_options *options,
                              dwk_verify_summary *summary, dwk_error *error);

/* Where in the program a finding is. What is not known is NULL or 0, as is text longer than 4,096
 * bytes. The strings live as long as the context. */
typedef struct dwk_finding_place {
    dwk_die die;          /* the DIE concerned; its `unit` is NULL if there is none */
    dwk_die function_die; /* the subprogram that is or holds that DIE, or owns the code; likewise */
    const char *name;     /* of `die` */
    const char *function; /* from `function_die`, or else from a symbol */
    dwk_source_position source; /* with no line, the file is the unit's name */
    const char *producer;
    /* A hash of the check and of names alone, so that it survives rebuilding and editing. Several
     * findings may share one. docs/gating.md defines it, and later releases keep it. */
    uint64_t identity;
    uint64_t reserved_[6];
} dwk_finding_place;

/* Places a finding of dwk_verify or dwk_verify_code on `context`. It may be called from their
 * callback. Damage only leaves fields empty: this fails for want of memory alone. */
DWK_API dwk_status dwk_finding_locate(const dwk_context *context, const dwk_finding *finding,
                                      dwk_finding_place *place, dwk_error *error);

DWK_END_DECLS

#endif
