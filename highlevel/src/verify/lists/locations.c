/* Checks of a DIE's expressions in their context, and of its location lists. */
#include "verify/lists/locations.h"
#include "verify/info/attributes.h"
#include "verify/info/types.h"
#include "verify/lists/list_walk.h"
#include "verify/lists/ranges.h"

#include "sections/info/value.h"

#include <string.h>

/* A procedure's caller decides what is on the stack, so it is taken to hold plenty. */
#define PROCEDURE_STACK_DEPTH 64

/* One attribute's expressions. */
typedef struct expression_site {
    dwki_unit_state *s;
    const dwk_die *die;
    const dwk_section *section;
    dwk_bytes bytes;    /* the one being checked */
    bool wants_size;    /* the object's size is still to be looked up */
    bool is_particular; /* it has a finding, or its verdict depends on the unit */
    uint64_t setting;   /* all else that the verdict depends on, but the object's size */
    dwk_expr_verify_options options;
} expression_site;

/* The unit, for a callback that asks about it. */
static dwki_unit_state *consult_unit(void *user)
{
    expression_site *site = user;
    site->is_particular = true;
    return site->s;
}

/* Where the unit cannot be read that far, the DIE is given the benefit of the doubt. */
static bool die_in_unit(const dwki_unit_state *s, uint64_t offset)
{
    return offset < s->info->end_offset - s->info->offset &&
           dwki_die_starts_at(&s->starts, s->info->offset + offset) != DWK_NOT_FOUND;
}

static bool has_base_type(void *user, uint64_t offset, uint64_t *byte_size)
{
    const dwki_unit_state *s = consult_unit(user);
    dwk_die die;
    if (!die_in_unit(s, offset))
        return false;
    if (dwk_unit_die_at(s->unit, s->info->offset + offset, &die, NULL) != DWK_OK)
        return true;
    uint64_t size;
    if (dwk_die_unsigned(&die, DWK_AT_byte_size, &size, NULL) == DWK_OK)
        *byte_size = size;
    return die.tag == DWK_TAG_base_type;
}

static bool has_die(void *user, uint64_t offset, bool in_section)
{
    dwki_unit_state *s = consult_unit(user);
    if (!in_section)
        return die_in_unit(s, offset);
    /* In a package, offsets count from the unit's own contribution. */
    dwki_contribution part;
    if (s->info->is_split &&
        dwki_unit_contribution(s->unit, DWK_SECTION_INFO, &part, NULL) == DWK_OK)
        offset += part.offset;
    if (offset >= s->info->offset && offset < s->info->end_offset)
        return die_in_unit(s, offset - s->info->offset);
    const dwk_unit *unit;
    dwk_status status =
        dwk_unit_at(s->info->context, s->section->id, s->section->instance, offset, &unit, NULL);
    if (status == DWK_OK)
        status = dwki_verify_die_at(s->v, unit, offset, NULL);
    return status != DWK_NOT_FOUND;
}

static bool has_address(void *user, uint64_t index)
{
    const dwki_unit_state *s = consult_unit(user);
    uint64_t address;
    return s->lacks_skeleton || dwk_unit_address(s->unit, index, &address, NULL) == DWK_OK;
}

static bool is_tls_offset(uint32_t opcode)
{
    return opcode == DWK_OP_const4u || opcode == DWK_OP_const8u || opcode == DWK_OP_constx;
}

static bool is_listed_value(const expression_site *site)
{
    dwk_expr_iter iter = dwk_expr_begin(site->bytes, site->s->info->encoding);
    for (dwk_expr_op op; dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
        if (op.opcode == DWK_OP_stack_value)
            return site->section != site->s->section;
    }
    return false;
}

/* These bugs of compilers are in most large builds, and each costs a debugger one value.
 * They have checks of their own, so that a build can be gated on all other faults of their kind.
 * Returns DWKI_CHECK_COUNT for any other finding. */
static dwki_check known_compiler_bug(const expression_site *site,
                                     const dwk_bytecode_finding *finding)
{
    if (strcmp(finding->id, "expr-no-frame-base") == 0 &&
        (dwki_tag_kind(site->die->tag) & (DWKI_CALL | DWKI_ARGUMENT)))
        return DWKI_CHECK_CALL_SITE_NO_FRAME_BASE;
    uint64_t offset = finding->offset - site->options.base_offset;
    if (offset >= site->bytes.size)
        return DWKI_CHECK_COUNT;
    dwk_bytes rest = {site->bytes.data + offset, site->bytes.size - (size_t)offset};
    dwk_expr_iter iter = dwk_expr_begin(rest, site->s->info->encoding);
    dwk_expr_op op;
    if (dwk_expr_next(&iter, &op, NULL) != DWK_OK)
        return DWKI_CHECK_COUNT;

    uint32_t opcode = dwk_expr_standard_opcode(op.opcode);
    if (!site->s->is_from_gcc)
        return strcmp(finding->id, "expr-stack-underflow") == 0 && offset > 0 &&
                       opcode >= DWK_OP_and && opcode <= DWK_OP_xor && is_listed_value(site)
                   ? DWKI_CHECK_EXPR_LOST_OPERAND
                   : DWKI_CHECK_COUNT;
    if (strcmp(finding->id, "expr-reference") == 0 && opcode == DWK_OP_implicit_pointer &&
        op.operands[0] == 0 && site->s->info->is_split)
        return DWKI_CHECK_EXPR_NULL_POINTEE;
    if (strcmp(finding->id, "expr-stack-underflow") == 0 && opcode == DWK_OP_form_tls_address &&
        dwk_expr_next(&iter, &op, NULL) == DWK_OK &&
        is_tls_offset(dwk_expr_standard_opcode(op.opcode)))
        return DWKI_CHECK_EXPR_TLS_ORDER;
    return DWKI_CHECK_COUNT;
}

static void report_finding(void *user, const dwk_bytecode_finding *finding)
{
    expression_site *site = user;
    site->is_particular = true;
    dwki_check check = known_compiler_bug(site, finding);
    if (check != DWKI_CHECK_COUNT)
        dwki_report(site->s->v, check, site->section, finding->offset, "%s", finding->message);
    else
        dwki_report_bytecode(site->s->v, site->section, finding);
}

static void set_purpose(dwk_expr_verify_options *options, const dwk_die *die, uint32_t name)
{
    switch (name) {
    case DWK_AT_data_member_location:
    case DWK_AT_vtable_elem_location: options->initial_depth = 1; break;
    case DWK_AT_use_location: options->initial_depth = 2; break;
    case DWK_AT_location:
        options->initial_depth = die->tag == DWK_TAG_dwarf_procedure ? PROCEDURE_STACK_DEPTH : 0;
        break;
    case DWK_AT_byte_size:
    case DWK_AT_bit_size:
    case DWK_AT_lower_bound:
    case DWK_AT_upper_bound:
    case DWK_AT_count:
    case DWK_AT_byte_stride:
    case DWK_AT_bit_stride:
        /* The dimension's number is pushed first (DWARF 5, 5.13). */
        options->initial_depth = die->tag == DWK_TAG_generic_subrange;
        options->purpose = DWK_EXPR_VALUE;
        break;
    case DWK_AT_allocated:
    case DWK_AT_associated:
    case DWK_AT_rank:
    case DWK_AT_call_value:
    case DWK_AT_call_data_value:
    case DWK_AT_GNU_call_site_value:
    case DWK_AT_GNU_call_site_data_value: options->purpose = DWK_EXPR_VALUE; break;
    }
}

static void open_site(expression_site *site, dwki_unit_state *s, const dwki_entry *entry,
                      const dwki_die_scope *scope, const dwk_attr *attr)
{
    /* A type, a procedure or an abstract instance is evaluated in the frame of what uses it. */
    const dwki_die_scope *function = &s->scopes.items[scope->function];
    bool in_own_frame = !(entry->kind & (DWKI_TYPE | DWKI_MEMBER | DWKI_OTHER)) &&
                        (scope->function == 0 || function->end_range > function->first_range);
    site->s = s;
    site->die = entry->die;
    site->wants_size = attr->name == DWK_AT_location && (entry->kind & DWKI_DATA);
    dwk_expr_verify_options *options = &site->options;
    *options =
        (dwk_expr_verify_options){.struct_size = sizeof *options,
                                  .arch = s->arch,
                                  .lacks_frame_base = attr->name == DWK_AT_frame_base ||
                                                      (in_own_frame && !scope->has_frame_base),
                                  .user = site,
                                  .base_type = has_base_type,
                                  .has_die = has_die,
                                  .has_address = has_address};
    set_purpose(options, entry->die, attr->name);
    dwk_encoding encoding = s->info->encoding;
    site->setting = (uint64_t)s->arch << 32 | options->initial_depth << 24 |
                    options->purpose << 22 | (uint32_t)options->lacks_frame_base << 21 |
                    (uint32_t)encoding.big_endian << 20 | (uint32_t)encoding.address_size << 16 |
                    (uint32_t)encoding.offset_size << 8 | (uint8_t)encoding.version;
}

static void find_object_size(expression_site *site)
{
    dwk_attr type;
    site->wants_size = false;
    if (dwk_die_attr_inherited(site->die, DWK_AT_type, &type, NULL) != DWK_OK)
        return;
    uint64_t size = dwki_referenced_size(site->s, &type);
    site->options.object_bit_size = size < UINT64_MAX / 8 ? size * 8 : 0;
}

/* Returns false if the expression is too long for that. */
static bool pack_expression(dwk_bytes bytes, const dwk_section *section, uint64_t offset,
                            uint64_t packed[2])
{
    if (bytes.size >= 16 || section->bytes.size - offset < 16)
        return false;
    unsigned low = bytes.size < 8 ? (unsigned)bytes.size : 8, high = (unsigned)bytes.size - low;
    packed[0] = dwki_load_le64(bytes.data) & dwki_address_mask(low);
    packed[1] = (dwki_load_le64(bytes.data + 8) & dwki_address_mask(high)) | (uint64_t)bytes.size
                                                                                 << 56;
    return true;
}

/* Most expressions are a few bytes that have passed before. */
static void check_expression(expression_site *site, dwk_bytes bytes, const dwk_section *section,
                             uint64_t offset)
{
    dwki_verifier *v = site->s->v;
    v->summary.expressions++;
    dwki_sound_expression key = {.setting = site->setting};
    bool is_short = pack_expression(bytes, section, offset, key.bytes);
    uint64_t hash = dwki_hash_mix(key.setting ^ key.bytes[1] * 31, key.bytes[0]);
    dwki_worker *worker = v->worker;
    dwki_sound_expression *sound =
        &worker->sound_expressions[hash >> (64 - DWKI_SOUND_EXPRESSION_BITS)];
    if (sound->bytes[0] == key.bytes[0] && sound->bytes[1] == key.bytes[1] &&
        sound->setting == key.setting)
        return;

    bool may_hold_piece = memchr(bytes.data, DWK_OP_piece, bytes.size) ||
                          memchr(bytes.data, DWK_OP_bit_piece, bytes.size);
    if (site->wants_size && may_hold_piece)
        find_object_size(site);
    site->is_particular = may_hold_piece;
    site->section = section;
    site->bytes = bytes;
    site->options.base_offset = offset;
    dwk_expr_verify(bytes, site->s->info->encoding, &site->options,
                    (dwk_bytecode_reporter){report_finding, site});
    if (is_short && !site->is_particular && site->s->takes_shortcuts)
        *sound = key;
}

static void check_entry_range(dwki_unit_state *s, const dwki_die_scope *scope,
                              const dwk_section *section, const dwk_list_entry *item)
{
    dwk_range range = item->range;
    const dwki_die_scope *function = &s->scopes.items[scope->function];
    bool in_function = scope->function > 0 && function->end_range > function->first_range;
    if (range.begin == range.end ||
        (range.begin < range.end && in_function && dwki_scope_holds(s, function, range)))
        return;
    range = dwki_without_mode_bits(s->program, range);
    if (dwki_is_dropped(s->program, range.begin, s->info->encoding.address_size) ||
        (range.begin <= range.end && in_function && dwki_scope_holds(s, function, range)))
        return;
    if (range.end < range.begin)
        dwki_report(s->v, DWKI_CHECK_LOCATION_INVERTED, section, item->offset,
                    "the range " DWKI_RANGE " ends before it begins", range.begin, range.end);
    else if (in_function || !dwki_verify_in_code(s->program, range))
        dwki_report(s->v, DWKI_CHECK_LOCATION_OUTSIDE_CODE, section, item->offset,
                    "the range " DWKI_RANGE " is not inside %s", range.begin, range.end,
                    in_function ? "its function" : "an executable section");
}

/* GCC stores a pair of view numbers for each bounded entry, apart from the list. */
static void check_views(dwki_unit_state *s, const dwk_attr *attr, uint64_t pair_count)
{
    const dwk_section *section;
    uint64_t offset;
    dwk_error error;
    if (dwk_attr_section_offset(attr, &section, &offset, &error) != DWK_OK) {
        dwki_report_attribute(s, DWKI_CHECK_LIST_UNREADABLE, attr, &error);
        return;
    }
    /* In a split file of version 5, GCC counts from just past the table's header. */
    dwki_contribution part;
    if (section->id == DWK_SECTION_LOCLISTS_DWO &&
        dwki_unit_contribution(s->unit, DWK_SECTION_LOCLISTS, &part, NULL) == DWK_OK)
        offset = part.base + attr->raw;
    dwk_reader reader = dwki_section_reader(section, offset);
    for (uint64_t i = 0; i < 2 * pair_count && dwk_reader_ok(&reader); i++)
        dwk_read_uleb128(&reader);
    if (dwki_section_status(section, &reader, &error) != DWK_OK) {
        dwki_report_attribute(s, DWKI_CHECK_LIST_UNREADABLE, attr, &error);
        return;
    }
    dwki_list_bytes_use(s, section, offset, dwk_reader_offset(&reader));
    if (dwki_verify_wants(s->v, DWKI_CHECK_LOCATION_VIEWS))
        dwki_report(s->v, DWKI_CHECK_LOCATION_VIEWS, section, offset,
                    "the list has " DWKI_DEC " pairs of view numbers", pair_count);
}

static bool is_readable_list(const dwk_attr *attr)
{
    dwk_list_iter iter;
    dwk_list_entry first;
    return dwk_attr_list(attr, &iter, NULL) >= 0 && dwk_list_next(&iter, &first, NULL) >= 0;
}

static void check_list(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *scope,
                       const dwk_attr *attr)
{
    if (attr->name == DWK_AT_frame_base && !entry->plan->has_children && !s->lacks_skeleton &&
        !is_readable_list(attr)) {
        dwki_verifier_file(s->v)->lists_unknown = true;
        DWKI_UNIT_REPORT(s, LIST_FRAME_BASE_UNUSED, attr->offset,
                         "no list can be read at " DWKI_HEX, attr->raw);
        return;
    }
    dwki_list_walk walk;
    if (!dwki_list_walk_begin(s, attr, &walk))
        return;
    expression_site site;
    open_site(&site, s, entry, scope, attr);
    uint64_t bounded = 0;
    for (dwk_list_entry item; dwki_list_walk_next(s, &walk, &item);) {
        bounded += item.role == DWK_LIST_BOUNDED;
        if (item.role == DWK_LIST_BOUNDED && item.resolved && !item.tombstone && !scope->dropped)
            check_entry_range(s, scope, walk.section, &item);
        if (item.expression.size > 0)
            check_expression(&site, item.expression, walk.section, item.expression_offset);
    }
    for (size_t i = 0; i < entry->attr_count && !walk.failed && attr->name == DWK_AT_location;
         i++) {
        if (entry->attrs[i].name == DWK_AT_GNU_locviews)
            check_views(s, &entry->attrs[i], bounded);
    }
}

void dwki_check_locations(dwki_unit_state *s, const dwki_entry *entry, const dwki_die_scope *scope)
{
    for (size_t i = entry->plan->first_location; i < entry->plan->end_location; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        dwk_attr_kind kind = dwk_attr_kind_of(attr);
        dwk_bytes bytes;
        if (kind == DWK_ATTR_LOCATION_LIST ||
            (kind == DWK_ATTR_RANGE_LIST && attr->name != DWK_AT_ranges)) {
            check_list(s, entry, scope, attr);
        } else if (kind == DWK_ATTR_EXPRESSION && dwk_attr_block(attr, &bytes, NULL) == DWK_OK &&
                   bytes.size > 0) {
            expression_site site;
            open_site(&site, s, entry, scope, attr);
            check_expression(&site, bytes, s->section,
                             (uint64_t)(bytes.data - s->section->bytes.data));
        }
    }
}
