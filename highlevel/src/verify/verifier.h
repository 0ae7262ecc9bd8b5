/* What every area of the verifier uses. To add an area: declare its checks in NAME.def beside it,
 * name that file in checks.def, and name the area's function in areas.def. */
#ifndef DWKI_VERIFY_VERIFIER_H
#define DWKI_VERIFY_VERIFIER_H

#include "sections/context/live.h"

#include <dwarf/highlevel/expr_verify.h>
#include <dwarf/highlevel/verify.h>

#include <inttypes.h>

typedef enum dwki_check {
#define DWKI_CHECK(symbol, id, severity, clause, explanation) DWKI_CHECK_##symbol,
#include "verify/checks.def"
#undef DWKI_CHECK
    DWKI_CHECK_COUNT
} dwki_check;

/* One thread's view of a run. It is reset for each task: an area of a file, or a unit. */
typedef struct dwki_verifier {
    const dwk_context *context; /* the file being checked: the one named, or a companion */
    dwki_memory *memory;
    dwki_arena arena;           /* released when the task ends */
    dwk_verify_summary summary; /* the task adds what it looked at: `fdes`, `index_entries`... */

    /* What the next findings are about. A task may set these; 0 and NULL mean nothing. */
    const dwk_unit *unit;
    uint64_t die_offset; /* in `unit` */
    uint64_t address;
    bool has_address;

    uint64_t finding_count;
    bool stopped; /* findings are no longer wanted, so long loops should end */
    const bool *enabled;
    struct dwki_run *run;
    const struct dwki_task *task;
    void *worker; /* what the job keeps for this thread */
} dwki_verifier;

/* An area runs once for each file: the one named, each `.dwo`, the package, the supplementary
 * file and mapped objects. It returns at once if its sections are absent. Areas and units run
 * side by side. */
#define DWKI_AREA(function) void function(dwki_verifier *v);
#include "verify/areas.def"
#undef DWKI_AREA

/* Whether a check's findings are wanted. Only costly checks need to ask. */
static inline bool dwki_verify_wants(const dwki_verifier *v, dwki_check check)
{
    return v->enabled[check];
}

/* Conversions of a uint64_t and an int64_t, as in "ends at " DWKI_HEX. */
#define DWKI_HEX "%#" PRIx64
#define DWKI_DEC "%" PRIu64
/* For an address in the program. One that was made up is shown as in `.text+0xb`. */
#define DWKI_ADDRESS "%#" PRIX64
#define DWKI_RANGE "[" DWKI_ADDRESS ", %" PRIX64 ")"
#define DWKI_SIGNED "%" PRId64

#ifdef __GNUC__
#define DWKI_FORMAT(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#else
#define DWKI_FORMAT(format_index)
#endif

/* Reports a finding; `section` is NULL for one about the whole file. The format knows %s, %d, %u,
 * %x and %#x with the sizes l, ll and z, and no widths. Text from the file is passed as it is. A
 * message starts in lower case and has no full stop; a long one is cut. */
void dwki_report(dwki_verifier *v, dwki_check check, const dwk_section *section, uint64_t offset,
                 const char *format, ...) DWKI_FORMAT(5);

/* The same with a message that is already written, and is not cut. */
void dwki_report_message(dwki_verifier *v, dwki_check check, const dwk_section *section,
                         uint64_t offset, const char *whole_message);

/* Reports a reader's failure, at the place that it names or else at `section` and `offset`.
 * Want of memory stops the run instead, and DWK_E_LIMIT is reported as `limit-reached`. */
void dwki_report_error(dwki_verifier *v, dwki_check check, const dwk_section *section,
                       uint64_t offset, const dwk_error *error);

/* Reports what a verifier of bytecode found, under the check with the same id. The finding's
 * offset counts from the start of `section`. */
void dwki_report_bytecode(dwki_verifier *v, const dwk_section *section,
                          const dwk_bytecode_finding *finding);

/* Stops the run for want of memory. */
void dwki_verify_out_of_memory(dwki_verifier *v);

/* A section of the file, which the summary then lists as checked. NULL if it is absent, or if it
 * fails to load, which is reported elsewhere. */
const dwk_section *dwki_verify_section(dwki_verifier *v, dwk_section_id id, uint32_t instance);

/* Whether a DIE really starts at `offset` in the unit's section; if so and `die` is not NULL,
 * gives it. The first question about a unit walks it, and later ones take constant time.
 * DWK_NOT_FOUND means that none starts there. A failure means that the unit cannot be read that
 * far, which is reported elsewhere: say nothing. */
dwk_status dwki_verify_die_at(dwki_verifier *v, const dwk_unit *unit, uint64_t offset,
                              dwk_die *die);

/* Whether one executable range holds all of `range`. True if those ranges are not known. */
bool dwki_verify_in_code(const dwk_context *context, dwk_range range);

#endif
