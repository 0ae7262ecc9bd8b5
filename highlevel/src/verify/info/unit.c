/* Checks one unit: its header against its root, then each DIE in a single pass. A quicker pass
 * comes first to learn where DIEs start, so that no reference has to be remembered. */
#include "verify/info/unit_state.h"
#include "verify/lists/list_walk.h"
#include "verify/lists/ranges.h"
#include "verify/shortcuts.h"
#include "verify/symbols/symbols.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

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

/* Such as a Clang module that imports another, or an object of a debug map that imports one. */
static bool is_in_companion(const dwki_unit_state *s)
{
    return dwk_context_object(s->info->context) != dwk_context_object(s->v->run->job.context);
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
    if (status == DWK_E_MISSING && is_in_companion(s)) {
        DWKI_UNIT_REPORT(
            s, LIMIT_REACHED, root->offset,
            "this companion names a further file, which is checked only if it is named itself");
        return;
    }
    if (status != DWK_OK) {
        dwki_report_error(s->v,
                          status == DWK_E_MISSING ? DWKI_CHECK_COMPANION_MISSING
                                                  : DWKI_CHECK_SPLIT_UNIT_MISMATCH,
                          s->section, root->offset, &error);
        return;
    }
    dwk_encoding own = s->info->encoding, split = dwk_unit_get_info(full)->encoding;
    bool is_module = !dwk_unit_get_info(full)->is_split; /* which builds of any version share */
    if ((own.version != split.version && !is_module) || own.address_size != split.address_size)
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
    s->language = dwki_unit_language(root->unit);
    dwk_attr attr;
    const char *producer;
    s->is_from_gcc = dwk_die_attr(root, DWK_AT_producer, &attr, NULL) == DWK_OK &&
                     dwk_attr_string(&attr, &producer, NULL) == DWK_OK &&
                     strncmp(producer, "GNU ", 4) == 0;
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
    s->starts.bits = dwki_arena_allocate(&s->arena, words, 3 * sizeof(uint64_t), error);
    if (!s->starts.bits)
        return DWK_E_NO_MEMORY;
    s->starts.type_bits = s->starts.bits + words;
    s->starts.null_bits = s->starts.type_bits + words;
    dwk_die_iter walk;
    dwk_error unreadable;
    dwk_status walked = dwki_die_starts_fill(&s->starts, s->unit, &walk, &unreadable);
    if (walked == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &unreadable);
    DWKI_TRY(load_tables(s, error));
    DWKI_TRY(DWKI_RESERVE(s->v->memory, &s->ranges, 1, error));
    find_strings(s);
    s->list_budget = dwki_list_budget(s);
    check_root(s, &root);
    DWKI_TRY(dwki_check_dies(s, error));
    if (s->v->stopped)
        return DWK_OK;
    if (walked != DWK_OK)
        return dwki_fail_again(error, &unreadable);
    check_unit_end(s, &walk);
    dwki_check_functions(s);
    dwki_check_absent_functions(s);
    return DWK_OK;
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
    s.takes_shortcuts = !(v->run->options.flags & DWKI_VERIFY_NO_SHORTCUTS);
    s.arch = dwk_context_target(s.program)->arch;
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
    dwki_release(v->memory, s.absent_functions.items);
    dwki_arena_release(&s.arena);
}
