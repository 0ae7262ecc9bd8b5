/* What a debugger loses or gains between two builds of a program. Functions, variables and types
 * are matched by name, so addresses, directories and the way that the DWARF is stored do not count.
 * docs/diff.md has the rules. */
#ifndef DWK_HIGHLEVEL_DIFF_H
#define DWK_HIGHLEVEL_DIFF_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

enum {
    /* The share of a variable that has a location in all of its scope. */
    DWK_DIFF_WHOLE_SCOPE = 10000
};

/* What differs, and what its `amount` is. */
typedef uint32_t dwk_diff_subject;
enum {
    DWK_DIFF_FUNCTION = 0, /* bytes of code, in all its copies */
    DWK_DIFF_VARIABLE,     /* the share of its scope that has a location */
    DWK_DIFF_LINES,        /* how many of a file's lines can take a breakpoint */
    DWK_DIFF_TYPE,         /* bytes */
    DWK_DIFF_MEMBER,       /* bits, or 0 if that is not known */
    DWK_DIFF_ENUMERATOR,   /* its value, as an int64_t */
    DWK_DIFF_SECTION,      /* bytes, once inflated */
    DWK_DIFF_UNIT,         /* bytes of the DIEs below its root */
};

typedef uint32_t dwk_diff_effect;
enum {
    DWK_DIFF_LOST = 0, /* of a variable: it has no location left */
    DWK_DIFF_REDUCED,
    DWK_DIFF_CHANGED,
    DWK_DIFF_IMPROVED,
    DWK_DIFF_GAINED,
};

/* A subject in one of the builds. */
typedef struct dwk_diff_state {
    uint64_t amount;
    uint64_t bit_offset; /* of a member */
    uint32_t encoding;   /* of a member of a base type, as a DWK_ATE_*; else 0 */
    bool is_present;
    uint64_t reserved_[2];
} dwk_diff_state;

/* It lives until the callback returns. Its strings come from the files: see dwk_text_print. */
typedef struct dwk_difference {
    dwk_diff_subject subject;
    dwk_diff_effect effect;
    const char *name;  /* NULL for lines and units, which `file` names */
    const char *owner; /* a variable's function, or a member's or enumerator's type; or NULL */
    const char *file;  /* in the old build, unless the subject is gained; or NULL */
    uint32_t line;     /* of its declaration, or 0 */
    dwk_diff_state before;
    dwk_diff_state after;
    const uint32_t *lines; /* for DWK_DIFF_LINES, those lost or gained, in order */
    size_t line_count;
    uint64_t reserved_[4];
} dwk_difference;

typedef struct dwk_diff_total {
    uint64_t before;
    uint64_t after;
    /* The part of `before` that is gone. Variables and lines that a function gained make up for
     * those lost, but nothing that comes with a new function does. */
    uint64_t lost;
} dwk_diff_total;

typedef struct dwk_diff_summary {
    dwk_diff_total functions;
    dwk_diff_total variables; /* those with a location somewhere */
    dwk_diff_total coverage;  /* the sum of their shares */
    dwk_diff_total lines;
    dwk_diff_total types;
    dwk_diff_total bytes; /* of debug sections; none counts as lost */
    uint64_t reserved_[12];
} dwk_diff_summary;

typedef struct dwk_diff_options {
    size_t struct_size;
    /* Takes each difference, the worst first. A type's members follow it. */
    void (*report)(void *user, const dwk_difference *difference);
    /* Hears of the first problem in each unit. What cannot be read is taken to be absent. */
    void (*skipped)(void *user, const dwk_error *error);
    void *user;
} dwk_diff_options;

/* Compares two contexts, with their companion files. Fails with DWK_E_MISSING if one describes
 * nothing, for want of memory, or with DWK_E_LIMIT if DIEs share so much that the work is out of
 * proportion to the file. */
DWK_API dwk_status dwk_diff(const dwk_context *before, const dwk_context *after,
                            const dwk_diff_options *options, dwk_diff_summary *summary,
                            dwk_error *error);

DWK_END_DECLS

#endif
