/* What the checks of one unit share while its DIEs stream past. */
#ifndef DWKI_VERIFY_UNIT_STATE_H
#define DWKI_VERIFY_UNIT_STATE_H

#include "sections/info/language.h"
#include "verify/info/die_plan.h"
#include "verify/info/die_starts.h"
#include "verify/info/tags.h"
#include "verify/run.h"

#include <dwarf/highlevel/lists.h>

#define DWKI_UNKNOWN_SIZE UINT64_MAX

/* The DIE being checked. */
typedef struct dwki_entry {
    const dwk_die *die;
    const dwk_attr *attrs;
    size_t attr_count;
    uint32_t kind;
    const dwki_die_plan *plan;
} dwki_entry;

/* The entry's attribute with that key, or NULL. */
static inline const dwk_attr *dwki_keyed(const dwki_entry *entry, dwki_key key)
{
    size_t position = entry->plan->keys[key];
    return position != 0 ? &entry->attrs[position - 1] : NULL;
}

/* A range, and the DIE or unit that it belongs to. */
typedef struct dwki_owned_range {
    dwk_range range;
    uint64_t owner;
} dwki_owned_range;

typedef DWKI_ARRAY(dwki_owned_range) dwki_range_array;

/* The last DIE seen at one depth: the current one, or one that encloses it. */
typedef struct dwki_die_scope {
    uint64_t offset;
    uint64_t sibling; /* where DW_AT_sibling points, or 0 */
    uint32_t tag;
    uint32_t kind;
    uint32_t function; /* the depth of the innermost subprogram, itself included, or 0 */
    uint32_t ranged;   /* the same for a function, block or inlined call with ranges */
    bool dropped;      /* it describes code that the linker dropped */
    bool has_frame_base;
    bool has_child;
    bool has_call_site;
    size_t first_range; /* its own ranges, sorted and merged, in the state's `ranges` */
    size_t end_range;
    size_t first_child_range; /* in the state's `child_ranges` */
    uint64_t byte_size;       /* of a structure */
    dwk_range last_member;    /* its bytes */
} dwki_die_scope;

/* What DIEs need to know of their line table. */
typedef struct dwki_line_facts {
    bool files_known;
    bool sequences_known;
    uint64_t first_file;
    uint64_t end_file;
    const dwk_section *section;
    dwki_owned_range *covered; /* by the live sequences; sorted and merged */
    size_t covered_count;
    uint64_t *sequence_offsets; /* rising */
    size_t sequence_count;
} dwki_line_facts;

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
    bool has_dropped_code;
    bool chain_refused;   /* a chain of types was too long, which is said once */
    bool names_refused;   /* a template's name was too complex, so no more are rebuilt */
    uint64_t list_budget; /* how many more list entries may be read */

    dwki_die_starts starts;
    const dwk_section *strings; /* that DW_FORM_strp points into, or NULL */
    uint64_t strings_end;       /* just past its last terminator */
    dwki_line_facts lines;
    const dwki_die_plan **plans; /* by abbreviation code; NULL until a DIE has it */
    size_t plan_count;
    struct dwki_known_size *sizes;

    DWKI_ARRAY(dwki_die_scope) scopes; /* by depth */
    dwki_range_array ranges;           /* those of the open scopes, one after another */
    dwki_range_array child_ranges;     /* those of their blocks and inlined calls */
    dwki_range_array functions;        /* those of every live function so far */
} dwki_unit_state;

/* Reports a finding in the unit's own section. */
#define DWKI_UNIT_REPORT(s, check, offset, ...)                                                    \
    dwki_report((s)->v, DWKI_CHECK_##check, (s)->section, offset, __VA_ARGS__)

static inline void dwki_count_section(dwki_verifier *v, const dwk_section *section)
{
    v->summary.sections |= (uint64_t)1 << section->id;
}

static inline const char *dwki_name_or(dwk_family family, uint64_t value, const char *otherwise)
{
    const char *name = dwk_constant_name(family, value);
    return name ? name : otherwise;
}

static inline const char *dwki_tag_name(uint32_t tag)
{
    return dwki_name_or(DWK_FAMILY_TAG, tag, "an unknown tag");
}

static inline const char *dwki_attribute_name(uint32_t name)
{
    return dwki_name_or(DWK_FAMILY_AT, name, "an unknown attribute");
}

/* Whether `attr`, which may be NULL, is a constant. */
static inline bool dwki_is_constant(const dwk_attr *attr)
{
    return attr && dwk_attr_kind_of(attr) == DWK_ATTR_CONSTANT;
}

/* Whether a type starts `offset` bytes into the unit. */
static inline bool dwki_starts_type(const dwki_unit_state *s, uint64_t offset)
{
    return offset < s->info->length && (s->starts.type_bits[offset / 64] >> (offset % 64) & 1);
}

/* The first file is 0 or 1, and where it is 1, a 0 stands for none. */
static inline bool dwki_is_sound_file(const dwki_line_facts *lines, uint64_t index)
{
    return index < lines->end_file || index == 0 || !lines->files_known;
}

/* dies.c: one pass over the entries that `starts` holds. */
dwk_status dwki_check_dies(dwki_unit_state *s, dwk_error *error);

/* die_plan.c. Checks the entry's shape, and sets its plan and kind. The plan is kept in `s->plans`
 * if it can be, and may otherwise be `own`. */
dwk_status dwki_plan_first_die(dwki_unit_state *s, dwki_entry *entry, uint64_t code,
                               dwki_die_plan *own, dwk_error *error);

/* attributes.c. Expressions and lists are not its to check: they wait for the DIE's ranges. */
void dwki_check_attributes(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope);

/* Whether that can find fault with an attribute, in any DIE with the same abbreviation. */
struct dwki_spec;
bool dwki_value_needs_check(const struct dwki_spec *spec, const dwk_attr *attr, dwk_attr_kind kind);

/* What a DW_AT_sibling that points to `offset` leaves in its scope. 0 would stand for no attribute,
 * and 1 is as wrong as it. */
static inline uint64_t dwki_sibling_mark(uint64_t offset)
{
    return offset != 0 ? offset : 1;
}

/* Reports a failure to follow an attribute, unless its cause is reported elsewhere. */
void dwki_report_attribute(dwki_unit_state *s, dwki_check check, const dwk_attr *attr,
                           const dwk_error *error);

/* references.c */
void dwki_check_reference(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);

/* shapes.c: what follows from a DIE's abbreviation, and from its parent's tag. */
void dwki_check_shape(dwki_unit_state *s, const dwki_entry *entry);
uint32_t dwki_parent_kinds(uint32_t kind);
void dwki_check_placement(dwki_unit_state *s, const dwki_entry *entry,
                          const dwki_die_scope *parent);

/* strings.c */
void dwki_check_text(dwki_verifier *v, const dwk_section *section, uint64_t offset,
                     const char *string);

/* range_sets.c. The ranges that these search are sorted and merged. */
void dwki_ranges_add(dwki_verifier *v, dwki_range_array *array, dwk_range range, uint64_t owner);
void dwki_ranges_sort(dwki_verifier *v, dwki_owned_range *ranges, size_t count);
size_t dwki_ranges_merge(dwki_owned_range *sorted, size_t count);
const dwki_owned_range *dwki_ranges_holding(const dwki_owned_range *ranges, size_t count,
                                            dwk_range range);

/* Whether `address` is where linkers leave what they dropped: a tombstone, or below all code. */
bool dwki_is_dropped(const dwk_context *program, uint64_t address, unsigned address_size);

static inline bool dwki_scope_holds(const dwki_unit_state *s, const dwki_die_scope *scope,
                                    dwk_range range)
{
    return dwki_ranges_holding(s->ranges.items + scope->first_range,
                               scope->end_range - scope->first_range, range);
}

/* ranges.c */
void dwki_check_ranges(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *scope);
void dwki_check_child_ranges(dwki_unit_state *s, const dwki_die_scope *scope);
void dwki_check_call_site(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *scope);
void dwki_check_functions(dwki_unit_state *s);

/* lists.c: a list's entries, with its failures reported and its bytes counted as used. */
typedef struct dwki_list_walk {
    dwk_list_iter iter;
    const dwk_attr *attr;
    const dwk_section *section;
    uint64_t start;
    bool failed;
} dwki_list_walk;

bool dwki_list_walk_begin(dwki_unit_state *s, const dwk_attr *attr, dwki_list_walk *walk);
bool dwki_list_walk_next(dwki_unit_state *s, dwki_list_walk *walk, dwk_list_entry *entry);
void dwki_list_bytes_use(dwki_unit_state *s, const dwk_section *section, uint64_t begin,
                         uint64_t end);
uint64_t dwki_list_budget(const dwki_unit_state *s);

/* locations.c */
void dwki_check_locations(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *scope);

/* lines.c. Fills in `s->lines`; the root's ranges must be known. */
void dwki_check_unit_lines(dwki_unit_state *s, const dwk_die *root);

/* types.c */
void dwki_check_type_cycle(dwki_unit_state *s, const dwki_entry *entry);
void dwki_check_member(dwki_unit_state *s, const dwki_entry *entry, dwki_die_scope *parent);

/* The same for a DW_TAG_member that is no bit field, whose type starts `type` bytes into the unit.
 */
void dwki_check_whole_member(dwki_unit_state *s, const dwk_die *die, dwki_die_scope *parent,
                             uint64_t offset, uint64_t type);
void dwki_check_template_name(dwki_unit_state *s, const dwki_entry *entry, const char *name);

/* The size in bytes of the type that `type` refers to, or DWKI_UNKNOWN_SIZE. */
uint64_t dwki_referenced_size(dwki_unit_state *s, const dwk_attr *type);

#endif
