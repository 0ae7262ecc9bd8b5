/* Checks one unit: its header against its root, then each DIE in a single pass. A quicker pass
 * comes first to learn where DIEs start, so that no reference has to be remembered. */
#include "verify/unit_state.h"

#include <string.h>

#define BATCH_DIES 64
#define BATCH_ATTRS 512
#define MAX_PADDING 8

static bool root_fits_header(const dwk_unit_info *info, uint32_t tag)
{
    switch (info->type) {
    case DWK_UT_type:
    case DWK_UT_split_type: return tag == DWK_TAG_type_unit;
    case DWK_UT_partial: return tag == DWK_TAG_partial_unit;
    case DWK_UT_split_compile: return tag == DWK_TAG_compile_unit;
    /* Before the standard was final, a skeleton's root was a plain compilation unit. */
    case DWK_UT_skeleton: return tag == DWK_TAG_skeleton_unit || tag == DWK_TAG_compile_unit;
    default:
        return tag == DWK_TAG_compile_unit ||
               (tag == DWK_TAG_partial_unit && info->encoding.version < 5);
    }
}

static void check_split_unit(dwki_unit_state *s, const dwk_die *root)
{
    const dwk_unit *full;
    dwk_error error;
    dwk_status status = dwk_unit_split(s->unit, &full, &error);
    if (status == DWK_OK && full == s->unit)
        return;
    /* The split unit's lists may be in this file, but are not checked with it. */
    dwki_verifier_file(s->v)->lists_unknown = true;
    if (dwk_die_has_children(root))
        DWKI_UNIT_REPORT(s, SKELETON_CHILDREN, root->offset, "the skeleton unit has children");
    if (status != DWK_OK) {
        dwki_report_error(s->v,
                          status == DWK_E_MISSING ? DWKI_CHECK_COMPANION_MISSING
                                                  : DWKI_CHECK_SPLIT_UNIT_MISMATCH,
                          s->section, root->offset, &error);
        return;
    }
    dwk_encoding own = s->info->encoding, split = dwk_unit_get_info(full)->encoding;
    if (own.version != split.version || own.address_size != split.address_size)
        DWKI_UNIT_REPORT(
            s, SPLIT_UNIT_MISMATCH, s->info->offset,
            "the skeleton has version %u and address size %u, its split unit %u and %u",
            own.version, own.address_size, split.version, split.address_size);
}

static void check_type_offset(dwki_unit_state *s)
{
    const dwk_unit_info *info = s->info;
    uint64_t offset = info->offset + info->type_offset;
    dwk_die type;
    if (info->type_offset >= info->end_offset - info->offset ||
        dwki_die_starts_at(&s->starts, offset) == DWK_NOT_FOUND)
        DWKI_UNIT_REPORT(s, UNIT_HEADER, info->offset, "no DIE starts at the type offset " DWKI_HEX,
                         info->type_offset);
    else if (dwk_unit_die_at(s->unit, offset, &type, NULL) == DWK_OK &&
             !(dwki_tag_kind(type.tag) & DWKI_TYPE))
        DWKI_UNIT_REPORT(s, UNIT_HEADER, info->offset, "the type offset leads to a %s",
                         dwki_tag_name(type.tag));
}

static void check_root(dwki_unit_state *s, const dwk_die *root)
{
    const dwk_unit_info *info = s->info;
    if (!root_fits_header(info, root->tag))
        DWKI_UNIT_REPORT(s, UNIT_ROOT, root->offset, "a %s unit starts with %s",
                         dwki_name_or(DWK_FAMILY_UT, info->type, "vendor's"),
                         dwki_tag_name(root->tag));
    if (info->type == DWK_UT_type || info->type == DWK_UT_split_type)
        check_type_offset(s);
    check_split_unit(s, root);
    if (dwk_die_unsigned(root, DWK_AT_language, &s->language, NULL) != DWK_OK)
        s->language = 0;
    dwk_attr attr;
    const char *producer;
    s->is_from_gcc = dwk_die_attr(root, DWK_AT_producer, &attr, NULL) == DWK_OK &&
                     dwk_attr_string(&attr, &producer, NULL) == DWK_OK &&
                     strncmp(producer, "GNU ", 4) == 0;
}

static bool is_first_of_its_shape(dwki_unit_state *s, const dwk_die *die)
{
    uint64_t code = s->section->bytes.data[die->offset];
    if (code >= 0x80)
        code = dwk_die_abbrev_code(die);
    if (code / 64 >= DWKI_COUNT(s->codes_seen))
        return true;
    uint64_t bit = (uint64_t)1 << (code % 64);
    bool seen = s->codes_seen[code / 64] & bit;
    s->codes_seen[code / 64] |= bit;
    return !seen;
}

/* `next` is the entry that follows the scope's DIE and its children. */
static void check_sibling(dwki_unit_state *s, const dwki_scope *scope, uint64_t next)
{
    if (scope->sibling == 0 || scope->sibling == next)
        return;
    s->v->die_offset = scope->offset;
    DWKI_UNIT_REPORT(s, SIBLING_WRONG, scope->offset,
                     "DW_AT_sibling is " DWKI_HEX ", but the next entry is at " DWKI_HEX,
                     scope->sibling, next);
}

static void close_children(dwki_unit_state *s, const dwki_scope *parent)
{
    s->v->die_offset = parent->offset;
    if (!parent->has_child)
        DWKI_UNIT_REPORT(s, DIE_NO_CHILDREN, parent->offset, "%s has an empty list of children",
                         dwki_tag_name(parent->tag));
    if (s->child_ranges.count > parent->first_child_range)
        dwki_check_child_ranges(s, parent);
}

/* Set field by field: an initializer this large becomes a block fill, a tenth of a run. */
static void open_scope(dwki_scope *scope, const dwki_scope *parent, const dwki_entry *entry)
{
    const dwk_die *die = entry->die;
    bool is_function = die->tag == DWK_TAG_subprogram && die->depth > 0;
    scope->offset = die->offset;
    scope->sibling = 0;
    scope->tag = die->tag;
    scope->kind = entry->kind;
    scope->function = is_function ? die->depth : parent->function;
    scope->ranged = is_function ? 0 : parent->ranged;
    scope->dropped = parent->dropped && !is_function;
    scope->has_child = scope->has_call_site = false;
    scope->first_range = scope->end_range = parent->end_range;
    scope->byte_size = DWKI_UNKNOWN_SIZE;
    scope->last_member = (dwk_range){0, 0};
}

static void check_die(dwki_unit_state *s, const dwk_die *die, const dwk_attr *attrs, size_t count)
{
    static const dwki_scope outside = {.kind = DWKI_ANY_KIND};
    dwki_entry entry = {die, attrs, count, dwki_tag_kind(die->tag), {0}};
    dwki_scope *scope = &s->scopes.items[die->depth];
    const dwki_scope *parent = die->depth > 0 ? scope - 1 : &outside;
    open_scope(scope, parent, &entry);
    s->v->die_offset = die->offset;

    if (is_first_of_its_shape(s, die))
        dwki_check_shape(s, &entry);
    bool has_locations = dwki_check_attributes(s, &entry, scope);
    scope->has_frame_base = parent->has_frame_base || dwki_keyed(&entry, DWKI_KEY_FRAME_BASE);
    if (dwki_keyed(&entry, DWKI_KEY_HIGH_PC) || dwki_keyed(&entry, DWKI_KEY_RANGES) ||
        die->depth == 0)
        dwki_check_ranges(s, &entry, scope);
    scope->first_child_range = s->child_ranges.count;
    if (has_locations)
        dwki_check_locations(s, &entry, scope);
    if (die->depth == 0) {
        dwki_check_unit_lines(s, die);
        return;
    }

    scope[-1].has_child = true;
    dwki_check_placement(s, &entry, parent);
    if (entry.kind == DWKI_MEMBER)
        dwki_check_member(s, &entry, scope - 1);
    else if (entry.kind == DWKI_CALL)
        dwki_check_call_site(s, &entry, scope);
    else if (entry.kind == DWKI_RECORD && dwki_is_constant(dwki_keyed(&entry, DWKI_KEY_BYTE_SIZE)))
        scope->byte_size = dwki_keyed(&entry, DWKI_KEY_BYTE_SIZE)->raw;
    else if ((entry.kind & DWKI_TYPE) && dwki_keyed(&entry, DWKI_KEY_TYPE))
        dwki_check_type_cycle(s, &entry);
}

/* Names are scattered over their section, and waiting for each would take a tenth of a run. */
static void prefetch_strings(const dwki_unit_state *s, const dwk_die_batch *batch)
{
#ifdef __GNUC__
    for (size_t i = 0; i < batch->attr_count && s->strings_end > 0; i++) {
        const dwk_attr *attr = &batch->attrs[i];
        uint64_t is_string = (attr->form == DWK_FORM_strp) & (attr->raw < s->strings_end);
        __builtin_prefetch(s->strings->bytes.data + (attr->raw & (0 - is_string)));
    }
#else
    (void)s, (void)batch;
#endif
}

static dwk_status check_batch(dwki_unit_state *s, const dwk_die_batch *batch, dwk_error *error)
{
    DWKI_TRY(DWKI_RESERVE(s->v->memory, &s->scopes, batch->die_count, error));
    prefetch_strings(s, batch);
    const dwk_attr *attrs = batch->attrs;
    for (size_t i = 0; i < batch->die_count; i++) {
        const dwk_die *die = &batch->dies[i];
        if (die->depth > 0 && die->depth < s->scopes.count)
            check_sibling(s, &s->scopes.items[die->depth], die->offset);
        s->scopes.count = die->depth;
        if (die->tag != 0) {
            s->scopes.count++;
            s->v->summary.dies++;
            check_die(s, die, attrs, batch->attr_counts[i]);
        } else if (die->depth > 0) {
            close_children(s, &s->scopes.items[die->depth - 1]);
        }
        attrs += batch->attr_counts[i];
    }
    return DWK_OK;
}

/* How many zero bytes of the unit start at `offset`. */
static uint64_t count_zeros(const dwki_unit_state *s, uint64_t offset)
{
    uint64_t end = offset;
    while (end < s->info->end_offset && s->section->bytes.data[end] == 0)
        end++;
    return end - offset;
}

static void check_unit_end(dwki_unit_state *s, const dwk_die_iter *iter)
{
    uint64_t offset = dwk_die_iter_offset(iter);
    uint64_t left = s->info->end_offset - offset;
    uint64_t zeros = count_zeros(s, offset);

    s->v->die_offset = s->info->root_offset;
    if (dwk_die_iter_depth(iter) > 0)
        DWKI_UNIT_REPORT(s, UNIT_UNTERMINATED, offset, "%u lists of children have no null entry",
                         dwk_die_iter_depth(iter));
    else if (zeros < left)
        DWKI_UNIT_REPORT(s, UNIT_ENDS_EARLY, offset,
                         "the DIEs end " DWKI_DEC " bytes before the unit does", left);
    else if (left > 0)
        dwki_report(s->v, left > MAX_PADDING ? DWKI_CHECK_STRAY_BYTES : DWKI_CHECK_UNIT_PADDING,
                    s->section, offset, DWKI_DEC " zero bytes follow the unit's last DIE", left);
    if (zeros < left)
        dwki_verifier_file(s->v)->lists_unknown = true;
}

static dwk_status check_dies(dwki_unit_state *s, dwk_error *error)
{
    dwk_die dies[BATCH_DIES];
    uint32_t attr_counts[BATCH_DIES];
    dwk_attr attrs[BATCH_ATTRS];
    dwk_die_batch batch = {.dies = dies,
                           .attr_counts = attr_counts,
                           .die_capacity = BATCH_DIES,
                           .attrs = attrs,
                           .attr_capacity = BATCH_ATTRS};
    dwk_die_iter iter = dwk_die_begin(s->unit, DWK_WALK_NULLS);
    dwk_status status = DWK_OK;
    while (!s->v->stopped && (status = dwk_die_next_with_attrs(&iter, &batch, error)) == DWK_OK)
        DWKI_TRY(check_batch(s, &batch, error));
    if (status < 0)
        return status;
    if (!s->v->stopped) {
        check_unit_end(s, &iter);
        dwki_check_functions(s);
    }
    return DWK_OK;
}

static void find_strings(dwki_unit_state *s)
{
    dwk_section_id id = s->info->is_split ? DWK_SECTION_STR_DWO : DWK_SECTION_STR;
    s->strings = dwki_verify_section(s->v, id, 0);
    /* With no final terminator, every string takes the path that checks it in full. */
    if (s->strings && s->strings->bytes.size > 0 &&
        s->strings->bytes.data[s->strings->bytes.size - 1] == 0)
        s->strings_end = s->strings->bytes.size;
}

/* Loads what the unit's addresses and lists are read through. Some readers only say that an
 * address is not known, and want of memory must not pass for that. */
static dwk_status load_tables(const dwki_unit_state *s, dwk_error *error)
{
    uint64_t address;
    if (dwk_unit_base_address(s->unit, &address, error) == DWK_E_NO_MEMORY ||
        dwk_unit_address(s->unit, 0, &address, error) == DWK_E_NO_MEMORY)
        return DWK_E_NO_MEMORY;
    return DWK_OK;
}

static dwk_status check_unit(dwki_unit_state *s, dwk_error *error)
{
    const dwk_unit_info *info = s->info;
    uint64_t size = info->end_offset - info->root_offset;
    uint64_t zeros = count_zeros(s, info->root_offset);
    if (size == 0 || zeros > 0) {
        dwki_verifier_file(s->v)->lists_unknown = true;
        dwki_report(s->v, zeros == size ? DWKI_CHECK_UNIT_EMPTY : DWKI_CHECK_UNIT_ENDS_EARLY,
                    s->section, info->offset,
                    "the unit has " DWKI_DEC " bytes after its header, and no root DIE", size);
        return DWK_OK;
    }
    dwk_die root;
    DWKI_TRY(dwk_unit_root(s->unit, &root, error));
    s->v->die_offset = root.offset;

    size_t words = dwki_die_starts_words(info);
    s->starts.bits = dwki_arena_allocate(&s->arena, words, 2 * sizeof(uint64_t), error);
    if (!s->starts.bits)
        return DWK_E_NO_MEMORY;
    s->starts.type_bits = s->starts.bits + words;
    if (dwki_die_starts_fill(&s->starts, s->unit) != DWK_OK)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    DWKI_TRY(load_tables(s, error));
    DWKI_TRY(DWKI_RESERVE(s->v->memory, &s->ranges, 1, error));
    find_strings(s);
    s->list_budget = dwki_list_budget(s);
    check_root(s, &root);
    return check_dies(s, error);
}

void dwki_verify_unit(dwki_verifier *v, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    dwki_unit_state s = {.v = v,
                         .arena = {.memory = v->memory},
                         .unit = unit,
                         .info = info,
                         .section = info->section,
                         .program = dwk_unit_get_info(skeleton ? skeleton : unit)->context,
                         .lacks_skeleton = info->is_split && !skeleton};
    v->unit = unit;
    v->summary.units++;
    dwki_count_section(v, info->section);

    dwk_error error;
    if (check_unit(&s, &error) < 0) {
        dwki_verifier_file(v)->lists_unknown = true;
        v->die_offset = 0;
        dwki_report_error(v, DWKI_CHECK_DIE_UNREADABLE, info->section, info->offset, &error);
    }
    dwki_release(v->memory, s.scopes.items);
    dwki_release(v->memory, s.ranges.items);
    dwki_release(v->memory, s.child_ranges.items);
    dwki_release(v->memory, s.functions.items);
    dwki_arena_release(&s.arena);
}
