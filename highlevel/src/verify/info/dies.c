/* The pass over a unit's DIEs, which keeps their scopes and hands each DIE to its checks. */
#include "verify/info/attributes.h"
#include "verify/info/plain_die.h"
#include "verify/info/rules.h"
#include "verify/info/shapes.h"
#include "verify/info/types.h"
#include "verify/line/lines.h"
#include "verify/lists/locations.h"
#include "verify/lists/ranges.h"

enum {
    BATCH_WORDS = 32, /* of the bits that mark entries */
    LOOKAHEAD = 12,
    MIN_PLANS = 512,
    MAX_PLANS = 1 << 14, /* the codes of two bytes */
};

/* `next` is the entry that follows the scope's DIE and its children. */
static void check_sibling(dwki_unit_state *s, const dwki_die_scope *scope, uint64_t next)
{
    if (scope->sibling == 0 || scope->sibling == next)
        return;
    s->v->die_offset = scope->offset;
    DWKI_UNIT_REPORT(s, SIBLING_WRONG, scope->offset,
                     "DW_AT_sibling is " DWKI_HEX ", but the next entry is at " DWKI_HEX,
                     scope->sibling, next);
}

static void close_children(dwki_unit_state *s, const dwki_die_scope *parent)
{
    s->v->die_offset = parent->offset;
    if (!parent->has_child)
        DWKI_UNIT_REPORT(s, DIE_NO_CHILDREN, parent->offset, "%s has an empty list of children",
                         dwki_tag_name(parent->tag));
    if (s->child_ranges.count > parent->first_child_range)
        dwki_check_child_ranges(s, parent);
}

/* Set field by field: an initializer this large becomes a block fill, a tenth of a run. */
DWKI_ALWAYS_INLINE void open_scope(dwki_die_scope *scope, const dwki_die_scope *parent,
                                   const dwk_die *die, uint32_t kind)
{
    bool is_function = die->tag == DWK_TAG_subprogram && die->depth > 0;
    scope->offset = die->offset;
    scope->sibling = 0;
    scope->tag = die->tag;
    scope->kind = kind;
    scope->function = is_function ? die->depth : parent->function;
    scope->ranged = is_function ? 0 : parent->ranged;
    scope->dropped = parent->dropped && !is_function;
    scope->has_frame_base = parent->has_frame_base;
    scope->is_empty = scope->has_child = scope->has_call_site = false;
    scope->first_range = scope->end_range = parent->end_range;
    scope->byte_size = DWKI_UNKNOWN_SIZE;
    scope->last_member = (dwk_range){0, 0};
}

static void check_attributes(dwki_unit_state *s, const dwki_entry *entry)
{
    const dwki_die_plan *plan = entry->plan;
    if (DWKI_LIKELY(plan->has_steps)) {
        for (const dwki_plan_step *step = plan->steps, *end = step + plan->step_count; step < end;
             step++)
            dwki_attribute_rules[step->rule].check(s, entry, &entry->attrs[step->position]);
        return;
    }
    for (size_t i = 0; i < entry->attr_count; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        dwk_attr_kind kind = dwk_attr_kind_of(attr);
        for (const dwki_attribute_rule *rule = NULL; (rule = dwki_next_rule(rule, attr, kind));)
            rule->check(s, entry, attr);
    }
}

static void check_entry(dwki_unit_state *s, const dwki_entry *entry)
{
    static const dwki_die_scope outside = {.kind = DWKI_ANY_KIND};
    const dwk_die *die = entry->die;
    dwki_die_scope *scope = &s->scopes.items[die->depth];
    const dwki_die_scope *parent = die->depth > 0 ? scope - 1 : &outside;
    open_scope(scope, parent, die, entry->kind);

    if (die->depth > 0)
        check_attributes(s, entry);
    scope->has_frame_base |= dwki_keyed(entry, DWKI_KEY_FRAME_BASE) != NULL;
    if (dwki_keyed(entry, DWKI_KEY_HIGH_PC) || dwki_keyed(entry, DWKI_KEY_RANGES) ||
        die->depth == 0)
        dwki_check_ranges(s, entry, scope);
    scope->first_child_range = s->child_ranges.count;
    if (entry->plan->end_location != 0)
        dwki_check_locations(s, entry, scope);
    if (die->depth == 0) {
        /* The root's attributes wait for the files of its line table. */
        dwki_check_unit_lines(s, die);
        check_attributes(s, entry);
        dwki_check_repeats(s, entry);
        return;
    }

    scope[-1].has_child = true;
    dwki_check_placement(s, entry, parent);
    for (uint32_t rules = entry->plan->die_rules; rules != 0; rules &= rules - 1)
        dwki_die_rules[__builtin_ctz(rules)].check(s, entry);
}

/* Does what check_entry would, with no decoding. False, with nothing done, if that takes more. */
DWKI_ALWAYS_INLINE bool check_plain_die(dwki_unit_state *s, const dwk_die *die,
                                        const dwki_die_plan *plan, const uint8_t *values)
{
    const dwki_plain_die *plain = &plan->plain;
    dwki_die_scope *scope = &s->scopes.items[die->depth], *parent = scope - 1;
    values = dwki_pass_plain_die(s, plain, values);
    if (!values || !(plan->parent_kinds & parent->kind))
        return false;
    uint64_t type = dwki_field_value(&plain->type, values);
    if (plan->kind == DWKI_MEMBER) {
        if (parent->kind == DWKI_RECORD &&
            (plain->member_location.present || parent->tag == DWK_TAG_union_type))
            dwki_check_whole_member(s, die, parent,
                                    dwki_field_value(&plain->member_location, values), type);
    } else if (s->info->offset + type >= die->offset && plan->kind & DWKI_TYPE) {
        return false; /* it may be part of a cycle */
    }

    parent->has_child = true;
    scope->sibling = 0;
    if (!plain->sibling.present && !plan->has_children)
        return true;
    open_scope(scope, parent, die, plan->kind);
    scope->first_child_range = s->child_ranges.count;
    if (plain->sibling.present)
        scope->sibling =
            dwki_sibling_mark(s->info->offset + dwki_field_value(&plain->sibling, values));
    if (plan->kind == DWKI_RECORD && plain->byte_size.present)
        scope->byte_size = dwki_field_value(&plain->byte_size, values);
    return true;
}

/* `offset` is just past the DIE's code. */
static DWKI_NOINLINE dwk_status check_any_die(dwki_unit_state *s, const dwk_die *die, uint64_t code,
                                              size_t offset, const dwki_die_plan *plan,
                                              dwk_error *error)
{
    const dwki_abbrev *abbrev = die->abbrev_;
    dwk_attr attrs[DWKI_MAX_ATTRIBUTES];
    dwk_status status = DWK_OK;
    dwki_values_read(s->unit, s->section->bytes.data, dwki_unit_plain_end(s->unit), abbrev->specs,
                     abbrev->spec_count, &offset, attrs, &status, error);
    DWKI_TRY(status);
    dwki_entry entry = {die, attrs, abbrev->spec_count, plan ? plan->kind : 0, plan};
    dwki_die_plan first;
    if (!plan)
        DWKI_TRY(dwki_plan_first_die(s, &entry, code, &first, error));
    check_entry(s, &entry);
    return DWK_OK;
}

/* Also moves `*depth` to that of the next entry. */
DWKI_ALWAYS_INLINE dwk_status check_die(dwki_unit_state *s, size_t start, uint32_t *depth,
                                        dwk_error *error)
{
    const uint8_t *data = s->section->bytes.data;
    size_t offset = start;
    uint64_t code = data[offset++];
    if (DWKI_UNLIKELY(code >= 0x80)) {
        dwk_reader r = dwki_section_reader(s->section, start);
        code = dwk_read_uleb128(&r);
        offset = (size_t)dwk_reader_offset(&r);
    }
    s->v->die_offset = start;
    s->v->summary.dies++;
    const dwki_die_plan *plan = code < s->plan_count ? s->plans[code] : NULL;
    dwk_die die;
    if (DWKI_LIKELY(plan))
        die =
            (dwk_die){.unit = s->unit, .offset = start, .tag = plan->tag, .abbrev_ = plan->abbrev};
    else
        DWKI_TRY(dwk_unit_die_at(s->unit, start, &die, error));
    die.depth = *depth;
    *depth += plan ? plan->has_children : dwk_die_has_children(&die);
    if (plan && plan->is_plain && s->section->bytes.size - offset >= DWKI_PLAIN_MARGIN &&
        check_plain_die(s, &die, plan, data + offset))
        return DWK_OK;
    return check_any_die(s, &die, code, offset, plan, error);
}

/* Names are scattered over their section, and waiting for each would take a tenth of a run. A name
 * is most often a DIE's first value, and a wrong guess costs little. */
DWKI_ALWAYS_INLINE void prefetch_name(const dwki_unit_state *s, size_t offset)
{
    dwk_bytes bytes = s->section->bytes;
    if (s->strings && bytes.size - offset >= 8) {
        uint32_t guess = (uint32_t)(dwki_load_le64(bytes.data + offset) >> 8);
        dwki_prefetch(s->strings->bytes.data, guess & -(uint32_t)(guess < s->strings_end));
    }
}

/* Takes the entries that some words of `starts` mark, from `first_word` up to `end_word`. */
static dwk_status check_batch(dwki_unit_state *s, size_t first_word, size_t end_word,
                              uint32_t *next_depth, dwk_error *error)
{
    uint16_t positions[BATCH_WORDS * 64];
    size_t count = 0, base = (size_t)s->info->offset + first_word * 64;
    const uint64_t *dies = s->starts.bits + first_word, *nulls = s->starts.null_bits + first_word;
    for (size_t i = 0; i < end_word - first_word; i++) {
        for (uint64_t bits = dies[i] | nulls[i]; bits != 0; bits &= bits - 1)
            positions[count++] = (uint16_t)(i * 64 + (unsigned)__builtin_ctzll(bits));
    }
    DWKI_TRY(DWKI_RESERVE(s->v->memory, &s->scopes, count + 1, error));

    uint32_t depth = *next_depth;
    for (size_t i = 0; i < count && i < LOOKAHEAD; i++)
        prefetch_name(s, base + positions[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            prefetch_name(s, base + positions[i + LOOKAHEAD]);
        size_t position = positions[i];
        if (depth > 0 && depth < s->scopes.count)
            check_sibling(s, &s->scopes.items[depth], base + position);
        s->scopes.count = depth;
        if (dies[position / 64] >> (position % 64) & 1) {
            s->scopes.count++;
            DWKI_TRY(check_die(s, base + position, &depth, error));
        } else if (depth > 0) {
            close_children(s, &s->scopes.items[--depth]);
        }
    }
    *next_depth = depth;
    return DWK_OK;
}

dwk_status dwki_check_dies(dwki_unit_state *s, dwk_error *error)
{
    dwki_abbrevs abbrevs;
    DWKI_TRY(dwki_abbrevs_borrow(s->unit, &abbrevs, error));
    size_t code_count = abbrevs.table->dense_count;
    dwki_abbrevs_return(abbrevs);
    /* Any number of tiny units may share a large table. */
    size_t most =
        s->info->length < MAX_PLANS - MIN_PLANS ? MIN_PLANS + (size_t)s->info->length : MAX_PLANS;
    s->plan_count = code_count < most ? code_count : most;
    s->plans = (const dwki_die_plan **)dwki_arena_allocate(&s->arena, s->plan_count, sizeof(void *),
                                                           error);
    if (!s->plans)
        return DWK_E_NO_MEMORY;

    uint32_t depth = 0;
    size_t words = dwki_die_starts_words(s->info);
    for (size_t word = 0; word < words && !s->v->stopped; word += BATCH_WORDS)
        DWKI_TRY(check_batch(s, word, words - word < BATCH_WORDS ? words : word + BATCH_WORDS,
                             &depth, error));
    return DWK_OK;
}
