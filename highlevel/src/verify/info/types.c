/* Checks of types: cycles, members against their structure, and simplified template names. */
#include "verify/info/types.h"

#include <dwarf/highlevel/type_name.h>

#include <string.h>

#define MAX_TYPE_CHAIN 256
#define MAX_DIMENSIONS 64
#define MAX_RECORD_NAME 1024

/* A size that was worked out. A unit keeps a fixed number, so memory stays bounded. */
typedef struct dwki_known_size {
    const dwk_unit *unit;
    uint64_t offset;
    uint64_t size;
    bool is_assumed; /* it is that of pointers which state none */
    uint64_t record; /* the offset of the unit's structure that the type holds by value, or 0 */
} known_size;

static size_t known_size_count(const dwki_unit_state *s)
{
    return s->info->length < 4096 ? 16 : s->info->length < 65536 ? 256 : 4096;
}

static bool own_constant(const dwk_die *die, uint32_t name, uint64_t *value)
{
    dwk_attr attr;
    if (dwk_die_attr(die, name, &attr, NULL) != DWK_OK || !dwki_is_constant(&attr))
        return false;
    *value = attr.raw;
    return true;
}

static bool own_type(const dwk_die *die, dwk_die *type)
{
    dwk_attr attr;
    return dwk_die_attr(die, DWK_AT_type, &attr, NULL) == DWK_OK &&
           dwk_attr_reference(&attr, type, NULL) == DWK_OK;
}

static uint64_t multiply(uint64_t left, uint64_t right)
{
    bool known = left != DWKI_UNKNOWN_SIZE && right != DWKI_UNKNOWN_SIZE &&
                 (right == 0 || left < DWKI_UNKNOWN_SIZE / right);
    return known ? left * right : DWKI_UNKNOWN_SIZE;
}

static bool has_stride(const dwk_die *die)
{
    return dwk_die_has_attr(die, DWK_AT_byte_stride) || dwk_die_has_attr(die, DWK_AT_bit_stride);
}

/* Only a plain dimension has a length that is certain in every language. */
static uint64_t dimension_length(const dwki_unit_state *s, const dwk_die *subrange)
{
    uint64_t value;
    if (subrange->tag != DWK_TAG_subrange_type || has_stride(subrange))
        return DWKI_UNKNOWN_SIZE;
    if (own_constant(subrange, DWK_AT_count, &value))
        return value < UINT32_MAX ? value : DWKI_UNKNOWN_SIZE;
    /* A supplementary file that is read alone has no importers to tell its first index. */
    dwk_die root;
    if (s->language.code == 0 && dwk_unit_root(subrange->unit, &root, NULL) == DWK_OK &&
        root.tag == DWK_TAG_partial_unit)
        return DWKI_UNKNOWN_SIZE;
    /* All ones is -1, the bound of an empty array. */
    if (dwk_die_has_attr(subrange, DWK_AT_lower_bound) ||
        !own_constant(subrange, DWK_AT_upper_bound, &value) || value >= UINT32_MAX)
        return DWKI_UNKNOWN_SIZE;
    return value + 1 - s->language.lower_bound;
}

static uint64_t element_count(const dwki_unit_state *s, const dwk_die *array)
{
    if (has_stride(array) || dwk_die_has_attr(array, DWK_AT_data_location))
        return DWKI_UNKNOWN_SIZE;
    uint64_t count = 1;
    int dimensions = 0;
    dwk_die child;
    dwk_die_iter iter = dwk_die_begin_at(array, 0);
    while (dwk_die_next(&iter, &child, NULL) == DWK_OK && count != DWKI_UNKNOWN_SIZE) {
        if (child.depth > 0)
            count = ++dimensions > MAX_DIMENSIONS ? DWKI_UNKNOWN_SIZE
                                                  : multiply(count, dimension_length(s, &child));
    }
    return dimensions > 0 ? count : DWKI_UNKNOWN_SIZE;
}

static void measure(const dwki_unit_state *s, dwk_die type, known_size *result)
{
    uint64_t count = 1;
    result->size = DWKI_UNKNOWN_SIZE;
    result->record = 0;
    result->is_assumed = false;
    for (int links = 0; links < MAX_TYPE_CHAIN; links++) {
        uint32_t kind = dwki_tag_kind(type.tag);
        uint64_t size;
        if (kind == DWKI_RECORD && type.unit == s->unit)
            result->record = type.offset;
        if (own_constant(&type, DWK_AT_byte_size, &size)) {
            result->size = multiply(count, size);
            return;
        }
        if (kind == DWKI_POINTER && type.tag != DWK_TAG_ptr_to_member_type &&
            !dwk_die_has_attr(&type, DWK_AT_address_class)) {
            result->size = multiply(count, s->info->encoding.address_size);
            result->is_assumed = true;
            return;
        }
        if (kind == DWKI_ARRAY_TYPE)
            count = multiply(count, element_count(s, &type));
        else if (kind != DWKI_ALIAS || type.tag == DWK_TAG_packed_type)
            return;
        if (!own_type(&type, &type))
            return;
    }
}

/* The cache's entry for a DIE, which may hold another's size. NULL for want of memory. */
DWKI_ALWAYS_INLINE known_size *size_slot(dwki_unit_state *s, uint64_t offset)
{
    size_t count = known_size_count(s);
    if (!s->sizes)
        s->sizes = dwki_arena_allocate(&s->arena, count, sizeof *s->sizes, NULL);
    if (!s->sizes) {
        dwki_verify_out_of_memory(s->v);
        return NULL;
    }
    return &s->sizes[offset & (count - 1)];
}

static const known_size *size_of(dwki_unit_state *s, const dwk_die *type)
{
    known_size *known = size_slot(s, type->offset);
    if (known && (known->offset != type->offset || known->unit != type->unit)) {
        known->unit = type->unit;
        known->offset = type->offset;
        measure(s, *type, known);
    }
    return known;
}

/* NULL if the reference leads nowhere. */
static const known_size *find_size(dwki_unit_state *s, const dwk_attr *attr)
{
    dwk_die type;
    return dwk_attr_reference(attr, &type, NULL) == DWK_OK ? size_of(s, &type) : NULL;
}

/* The same for the DIE at `offset` of the unit's section, which is read only if it must be. */
static const known_size *find_own_size(dwki_unit_state *s, uint64_t offset)
{
    const known_size *known = size_slot(s, offset);
    if (!known || (known->offset == offset && known->unit == s->unit))
        return known;
    dwk_die type;
    return dwk_unit_die_at(s->unit, offset, &type, NULL) == DWK_OK ? size_of(s, &type) : NULL;
}

uint64_t dwki_referenced_size(dwki_unit_state *s, const dwk_attr *type)
{
    const known_size *known = find_size(s, type);
    return known ? known->size : DWKI_UNKNOWN_SIZE;
}

void dwki_check_type_cycle(dwki_unit_state *s, const dwki_entry *entry)
{
    const dwk_die *start = entry->die;
    const dwk_attr *attr = dwki_keyed(entry, DWKI_KEY_TYPE);
    dwk_die type;
    /* Every cycle has a link that does not lead back within its unit, so only those are tried. */
    if ((attr->form == DWK_FORM_ref4 && s->info->offset + attr->raw < start->offset) ||
        dwk_attr_reference(attr, &type, NULL) != DWK_OK)
        return;

    /* Other languages allow a named type that points to itself, as Go's `type T *T`. */
    bool is_named = false, is_indirect = false;
    for (int links = 0; links < MAX_TYPE_CHAIN; links++) {
        uint32_t kind = dwki_tag_kind(type.tag);
        is_named = is_named || dwk_die_has_attr(&type, DWK_AT_name);
        is_indirect = is_indirect || kind == DWKI_POINTER || kind == DWKI_FUNCTION_TYPE;
        if (kind == DWKI_RECORD || !(kind & DWKI_TYPE) ||
            (is_named && is_indirect && !(s->language.traits & DWKI_LANGUAGE_NO_POINTER_CYCLES)))
            return;
        if (type.offset == start->offset && type.unit == start->unit) {
            DWKI_UNIT_REPORT(s, TYPE_CYCLE, start->offset,
                             "DW_AT_type leads back to the %s itself in %d steps",
                             dwki_tag_name(start->tag), links + 1);
            return;
        }
        if (!own_type(&type, &type))
            return;
    }
    if (!s->chain_refused)
        DWKI_UNIT_REPORT(s, LIMIT_REACHED, start->offset,
                         "a chain of types has more than %d links, or leads into a cycle",
                         MAX_TYPE_CHAIN);
    s->chain_refused = true;
}

/* A member's offset, given as a constant or, as before version 3, as DW_OP_plus_uconst. */
static bool member_offset(const dwk_attr *location, uint64_t *offset)
{
    dwk_bytes bytes;
    if (dwki_is_constant(location)) {
        *offset = location->raw;
        return true;
    }
    if (dwk_attr_block(location, &bytes, NULL) != DWK_OK)
        return false;
    dwk_reader reader = dwk_reader_begin(bytes, false);
    bool is_plus = dwk_read_u8(&reader) == DWK_OP_plus_uconst;
    *offset = dwk_read_uleb128(&reader);
    return is_plus && dwk_reader_ok(&reader) && dwk_reader_left(&reader) == 0;
}

/* GNAT marks the records whose layout is in their members' names, and not in their offsets. */
static bool is_placeholder(const dwki_unit_state *s, const dwki_die_scope *record)
{
    if (record->byte_size == 0 && (s->language.traits & DWKI_LANGUAGE_COMPILE_TIME_TYPES))
        return true;
    dwk_die die;
    const char *name;
    return dwk_unit_die_at(s->unit, record->offset, &die, NULL) == DWK_OK &&
           dwk_die_name(&die, &name, NULL) == DWK_OK &&
           (memmem(name, strnlen(name, MAX_RECORD_NAME), "___XV", 5) ||
            (record->byte_size == 0 && strcmp(name, "objc_object") == 0));
}

static bool lies_outside(uint64_t limit, uint64_t offset, uint64_t size)
{
    return limit != DWKI_UNKNOWN_SIZE && (offset > limit || size > limit - offset);
}

static void report_outside(dwki_unit_state *s, dwki_check check, const dwk_die *die, uint64_t limit,
                           uint64_t offset, uint64_t size, const char *units)
{
    if (is_placeholder(s, &s->scopes.items[die->depth - 1]))
        check = DWKI_CHECK_TYPE_PLACEHOLDER;
    dwki_report(s->v, check, s->section, die->offset,
                "the member has " DWKI_DEC " %s at offset " DWKI_DEC ", and its type has " DWKI_DEC
                " in all",
                size, units, offset, limit);
}

/* Whether a member would fit if its pointers had half of the unit's address size. */
static bool fits_with_short_pointers(const known_size *type, uint64_t limit, uint64_t offset)
{
    return type && type->is_assumed && !lies_outside(limit, offset, type->size / 2);
}

/* Unless it `is_whole`, a member is only known to start at `offset`. */
DWKI_ALWAYS_INLINE void check_member_at(dwki_unit_state *s, const dwk_die *die,
                                        dwki_die_scope *parent, uint64_t offset,
                                        const known_size *type, bool is_whole)
{
    if (type && type->record == parent->offset) {
        DWKI_UNIT_REPORT(s, TYPE_CYCLE, die->offset,
                         "the member holds the type that it is a member of");
        return;
    }
    uint64_t size = is_whole && type && type->size != DWKI_UNKNOWN_SIZE ? type->size : 0;
    if (lies_outside(parent->byte_size, offset, size))
        report_outside(s,
                       fits_with_short_pointers(type, parent->byte_size, offset)
                           ? DWKI_CHECK_MEMBER_POINTER_SIZE
                           : DWKI_CHECK_MEMBER_OUTSIDE_TYPE,
                       die, parent->byte_size, offset, size, "bytes");
    if (size == 0 || parent->tag != DWK_TAG_structure_type ||
        !(s->language.traits & DWKI_LANGUAGE_DISJOINT_MEMBERS))
        return;
    if (offset < parent->last_member.end && offset + size > parent->last_member.begin)
        DWKI_UNIT_REPORT(s, MEMBER_OVERLAP, die->offset,
                         "the member at offset " DWKI_DEC " overlaps the one at " DWKI_DEC, offset,
                         parent->last_member.begin);
    parent->last_member = (dwk_range){offset, offset + size};
}

void dwki_check_whole_member(dwki_unit_state *s, const dwk_die *die, dwki_die_scope *parent,
                             uint64_t offset, uint64_t type)
{
    check_member_at(s, die, parent, offset, find_own_size(s, s->info->offset + type), true);
}

void dwki_check_member(dwki_unit_state *s, const dwki_entry *entry)
{
    dwki_die_scope *parent = dwki_scope_of(s, entry) - 1;
    const dwk_die *die = entry->die;
    const dwk_attr *location = dwki_keyed(entry, DWKI_KEY_MEMBER_LOCATION);
    const dwk_attr *bits = dwki_keyed(entry, DWKI_KEY_BIT_SIZE);
    const dwk_attr *bit_offset = dwki_keyed(entry, DWKI_KEY_DATA_BIT_OFFSET);
    const dwk_attr *type = dwki_keyed(entry, DWKI_KEY_TYPE);
    if (parent->kind != DWKI_RECORD)
        return;
    if (dwki_is_constant(bit_offset)) {
        uint64_t limit = multiply(parent->byte_size, 8),
                 size = dwki_is_constant(bits) ? bits->raw : 0;
        if (lies_outside(limit, bit_offset->raw, size))
            report_outside(s, DWKI_CHECK_MEMBER_OUTSIDE_TYPE, die, limit, bit_offset->raw, size,
                           "bits");
        return;
    }
    /* With no location, only a union's member is certain to be part of the object. */
    uint64_t offset = 0;
    if (location ? !member_offset(location, &offset)
                 : parent->tag != DWK_TAG_union_type || dwk_die_has_attr(die, DWK_AT_declaration))
        return;
    /* A bit field's storage unit, or a base class's virtual bases, may reach past the end. */
    bool is_whole = !bits && !dwki_keyed(entry, DWKI_KEY_BYTE_SIZE) && die->tag == DWK_TAG_member;
    check_member_at(s, die, parent, offset, type ? find_size(s, type) : NULL, is_whole);
}

/* Compares a rebuilt name, as it is written, with `base|<arguments>` less its bar. */
typedef struct name_comparison {
    const char *expected;
    const char *bar;
    bool differs;
    char shown[200];
    size_t shown_size;
} name_comparison;

static bool compare_name(void *user, const char *text, size_t size)
{
    name_comparison *c = user;
    for (size_t i = 0; i < size; i++) {
        c->expected += c->expected == c->bar;
        if (*c->expected == text[i] && *c->expected != 0)
            c->expected++;
        else
            c->differs = true;
        if (c->shown_size < sizeof c->shown - 1)
            c->shown[c->shown_size++] = text[i];
    }
    return !c->differs || c->shown_size < sizeof c->shown - 1;
}

void dwki_check_template_name(dwki_unit_state *s, const dwki_entry *entry, const char *name)
{
    const char *original = name + strlen("_STN|");
    if (s->names_refused)
        return;
    const char *bar = strstr(original, "|<");
    name_comparison c = {.expected = original, .bar = bar};
    dwk_error error;
    dwk_status status = dwk_die_name_print(entry->die, 0, (dwk_sink){compare_name, &c}, &error);
    s->names_refused = status == DWK_E_LIMIT;
    if (status == DWK_E_LIMIT || status == DWK_E_NO_MEMORY)
        dwki_report_error(s->v, DWKI_CHECK_TEMPLATE_NAME, s->section, entry->die->offset, &error);
    else if (c.differs || (status == DWK_OK && *c.expected != 0))
        DWKI_UNIT_REPORT(s, TEMPLATE_NAME, entry->die->offset, "\"%s\" is rebuilt as \"%s\"",
                         original, c.shown);
}
