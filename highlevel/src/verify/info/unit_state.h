/* What the checks of one unit share while its DIEs stream past. */
#ifndef DWKI_VERIFY_UNIT_STATE_H
#define DWKI_VERIFY_UNIT_STATE_H

#include "sections/info/language.h"
#include "verify/info/constant_names.h"
#include "verify/info/die_scope.h"
#include "verify/info/die_starts.h"
#include "verify/info/entry.h"
#include "verify/info/tags.h"
#include "verify/line/line_facts.h"
#include "verify/run.h"

typedef struct dwki_unit_state {
    dwki_verifier *v;
    dwki_arena arena; /* released when the unit ends */
    const dwk_unit *unit;
    const dwk_unit_info *info;
    const dwk_section *section;
    const dwk_context *program; /* whose code the addresses are in */
    bool lacks_skeleton;        /* a split unit on its own, which has no addresses or lines */
    dwk_arch arch;
    dwki_language language;
    bool is_from_gcc;
    bool takes_shortcuts; /* see shortcuts.h */
    bool has_dropped_code;
    bool chain_refused;   /* a chain of types was too long, which is said once */
    bool names_refused;   /* a template's name was too complex, so no more are rebuilt */
    uint64_t dropped_end; /* see dwki_note_dropped */
    uint64_t list_budget; /* how many more list entries may be read */

    dwki_die_starts starts;
    const dwk_section *strings; /* that DW_FORM_strp points into, or NULL */
    uint64_t strings_end;       /* just past its last terminator */
    dwki_line_facts lines;
    const dwki_die_plan **plans; /* by abbreviation code; NULL until a DIE has it */
    size_t plan_count;
    struct dwki_known_size *sizes;

    DWKI_ARRAY(dwki_die_scope) scopes;       /* by depth */
    dwki_range_array ranges;                 /* those of the open scopes, one after another */
    dwki_range_array child_ranges;           /* those of their blocks and inlined calls */
    dwki_range_array functions;              /* those of every live function so far */
    dwki_range_array absent_functions;       /* those that are at no live address */
    const struct dwki_symbol_table *symbols; /* NULL until they are needed */
} dwki_unit_state;

/* Reports a finding in the unit's own section. */
#define DWKI_UNIT_REPORT(s, check, offset, ...)                                                    \
    dwki_report((s)->v, DWKI_CHECK_##check, (s)->section, offset, __VA_ARGS__)

static inline void dwki_count_section(dwki_verifier *v, const dwk_section *section)
{
    v->summary.sections |= (uint64_t)1 << section->id;
}

/* Whether a type starts `offset` bytes into the unit. */
static inline bool dwki_starts_type(const dwki_unit_state *s, uint64_t offset)
{
    return offset < s->info->length && (s->starts.type_bits[offset / 64] >> (offset % 64) & 1);
}

static inline dwki_die_scope *dwki_scope_of(const dwki_unit_state *s, const dwki_entry *entry)
{
    return &s->scopes.items[entry->die->depth];
}

/* One pass over the entries that `starts` holds. */
dwk_status dwki_check_dies(dwki_unit_state *s, dwk_error *error);

#endif
