/* Checks of debug information against the instructions that it describes. units.c takes each
 * function of a unit in turn, body.c decodes and follows it, and the other files hold its DIEs to
 * that. Every check is silent where the code is not fully understood. */
#ifndef DWKI_VERIFY_CODE_AUDIT_H
#define DWKI_VERIFY_CODE_AUDIT_H

#include "verify_code/checks.h"
#include "verify_code/debug_info/body.h"
#include "verify_code/wording.h"

#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>

typedef struct dwki_audited_row {
    uint64_t address;
    uint32_t line;
    bool is_checked;
} dwki_audited_row;

/* A variable of unoptimised code, in its one slot. */
typedef struct dwki_audited_slot {
    dwk_die die;
    int64_t begin, end;  /* from the CFA */
    uint64_t scope;      /* the offset of its function's or block's DIE */
    uint64_t scope_last; /* of the last block inside that */
} dwki_audited_slot;

/* What one thread keeps while it audits a unit. */
typedef struct dwki_audit {
    dwki_verifier *v;
    const dwki_code_program *program;
    dwki_code_function *decoded; /* whichever function was decoded last */

    const dwk_unit *unit;
    uint32_t language; /* DWK_LNAME_*, or 0 */
    bool by_gcc;
    bool may_be_unoptimised;
    uint64_t budget; /* of work, which grows with the unit's size */
    dwk_line_table lines;
    DWKI_ARRAY(dwki_audited_row) rows; /* in order of address */

    dwk_die function;
    dwki_body body;
    DWKI_ARRAY(dwki_audited_slot) slots;
    dwki_code_message place; /* of the finding that is being made */
} dwki_audit;

/* Whether a call gave DWK_OK. Bad DWARF is for dwk_verify to report, and is passed over here; want
 * of memory stops the run. */
static inline bool dwki_audit_ok(dwki_audit *a, dwk_status status)
{
    if (status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(a->v);
    return status == DWK_OK;
}

static inline bool dwki_audit_spend(dwki_audit *a, uint64_t work)
{
    a->budget -= work < a->budget ? work : a->budget;
    return a->budget > 0 && !a->v->stopped;
}

static inline const dwk_section *dwki_die_section(const dwk_die *die)
{
    return dwk_unit_get_info(die->unit)->section;
}

bool dwki_audit_flag(dwki_audit *a, const dwk_die *die, uint32_t name);

/* A DIE's name, or else that of its tag. */
const char *dwki_audit_name(dwki_audit *a, const dwk_die *die);

/* The size of a variable's type, or 0 if it has none that is known. */
uint64_t dwki_audit_size(dwki_audit *a, const dwk_die *variable);

bool dwki_audit_is_scalar(dwki_audit *a, const dwk_die *variable);

/* Readies a finding about `die`, which may be NULL, at `address`. False if it is not wanted, or if
 * a debugger would not use this unit there, as with code that the linker dropped or folded. */
bool dwki_audit_begin_finding(dwki_audit *a, dwki_check check, const dwk_die *die,
                              uint64_t address);

/* Reports a finding about a DIE. The message follows the place in the code. */
#define DWKI_AUDIT_REPORT(a, check, die, address, format, ...)                                     \
    do {                                                                                           \
        if (dwki_audit_begin_finding(a, check, die, address))                                      \
            dwki_report((a)->v, check, dwki_die_section(die), (die)->offset, "%s: " format,        \
                        (a)->place.buffer, __VA_ARGS__);                                           \
    } while (0)

/* body.c. Reads the code of `a->function`. False if it has none that can be checked. */
bool dwki_body_read(dwki_audit *a);

/* Decodes a function into `a->decoded`, and checks the rows of the line table in it. */
bool dwki_audit_decode(dwki_audit *a, const dwki_code_extent *extent);

/* registers.c. Works out which registers may hold a value at each step, once calls are marked. */
void dwki_body_follow_registers(dwki_audit *a);

/* Checks one use of a register by a variable, over a range or, if that is NULL, everywhere. False
 * if it made a finding. */
bool dwki_audit_register(dwki_audit *a, const dwk_die *variable, unsigned reg,
                         const dwk_range *range);

/* callees.c. What a function and those that it calls are seen to do. */
typedef struct dwki_callee_effects {
    uint64_t destroyed;
    bool returns;
} dwki_callee_effects;

dwki_callee_effects dwki_audit_callee(dwki_audit *a, uint64_t address);

/* Whether an address is in a linker's stub for a function of another file. */
bool dwki_audit_is_stub(const dwki_audit *a, uint64_t address);

/* addresses.c */
void dwki_audit_read_rows(dwki_audit *a, const dwk_unit *unit);
void dwki_audit_decoded_rows(dwki_audit *a);
void dwki_audit_other_rows(dwki_audit *a);
void dwki_audit_scope(dwki_audit *a, const dwk_die *die);
bool dwki_audit_location_bounds(dwki_audit *a, const dwk_die *variable, dwk_range range);

/* call_sites.c. It also marks the calls of the body that are known to be ordinary ones. */
void dwki_audit_call_site(dwki_audit *a, const dwk_die *site);

/* slots.c. Checks a place in memory, `offset` from the frame base or from `reg`, as
 * dwki_audit_register does. */
bool dwki_audit_slot(dwki_audit *a, const dwk_die *variable, unsigned reg, int64_t offset,
                     const dwk_range *range);

/* Keeps a variable of unoptimised code for dwki_audit_slots, which compares them all. */
void dwki_audit_keep_slot(dwki_audit *a, const dwk_die *variable, unsigned reg, int64_t offset,
                          uint64_t scope);
void dwki_audit_slots(dwki_audit *a);

/* variables.c. Checks all that is below `a->function`, whose body has been read. */
void dwki_audit_function(dwki_audit *a);

/* Puts the frame base of `a->function` in its body. */
void dwki_audit_frame_base(dwki_audit *a);

#endif
