/* `.debug_names`, alone and against the DIEs. */
#include "query/names/names.h"
#include "sections/context/record.h"
#include "sections/indexes/name_hash.h"
#include "verify/tables/tables.h"

#include <dwarf/highlevel/debug_names.h>

#include <string.h>

/* Of a global's locations, no more are searched for a fixed address. */
#define MAX_LIST_ENTRIES 16

/* A DIE that the index lists, and the hash of the name that it is listed under. */
typedef struct listed_die {
    uint64_t unit; /* its address */
    uint64_t offset;
    uint32_t hash;
} listed_die;

typedef struct names_check {
    dwki_verifier *v;
    bool *indexed; /* by unit */
    /* The index at hand. */
    const dwk_name_index *index;
    bool is_gdb;
    bool is_sound;      /* nothing so far makes its entries unreliable */
    bool *unit_skipped; /* by its number in the index: bad, or a copy that was dropped */
    uint64_t room;      /* bytes of entries not yet read */
    DWKI_ARRAY(listed_die) listed;
} names_check;

static void check_units(names_check *c)
{
    dwki_verifier *v = c->v;
    const dwk_name_index *index = c->index;
    uint64_t count = (uint64_t)index->compile_unit_count + index->local_type_unit_count;
    if (index->compile_unit_count == 0)
        dwki_report(v, DWKI_CHECK_NAMES_UNIT, index->section, index->offset,
                    "the index lists no compilation unit");
    for (uint64_t i = 0; i < count; i++) {
        uint64_t field = index->units_offset + i * index->encoding.offset_size;
        uint64_t offset = dwk_name_index_unit(index, i);
        bool is_type = i >= index->compile_unit_count;
        const dwk_unit *unit;
        dwk_status status = dwki_tables_unit_at(v, index->section, field, offset, &unit);
        const dwk_unit_info *info = status == DWK_OK ? dwk_unit_get_info(unit) : NULL;
        bool fits = info && is_type == (info->type == DWK_UT_type);
        c->unit_skipped[i] = !fits || c->indexed[info->index];
        if (fits)
            c->indexed[info->index] = true;
        /* For a dropped copy of a type unit, linkers write the kept copy's offset, 0 or -1. */
        bool dropped = is_type && (fits || offset == 0 ||
                                   offset == dwki_address_mask(index->encoding.offset_size));
        if (c->unit_skipped[i] && status >= 0 && !dropped && !(is_type && c->is_gdb))
            dwki_report(v, DWKI_CHECK_NAMES_UNIT, index->section, field,
                        fits ? "the %s unit at " DWKI_HEX " is indexed already"
                             : "no %s unit starts at " DWKI_HEX,
                        is_type ? "type" : "compilation", offset);
    }
}

static bool form_fits(dwk_name_spec spec)
{
    dwk_classes classes = dwk_form_classes(spec.form, 5);
    switch (spec.name) {
    case DWK_IDX_compile_unit:
    case DWK_IDX_type_unit: return classes & DWK_CLASSES_CONSTANT;
    case DWK_IDX_die_offset: return classes & DWK_CLASSES_REFERENCE;
    case DWK_IDX_parent:
        return (classes & (DWK_CLASSES_CONSTANT | DWK_CLASSES_REFERENCE)) ||
               spec.form == DWK_FORM_flag_present;
    case DWK_IDX_type_hash: return spec.form == DWK_FORM_data8;
    default: return classes != 0;
    }
}

static void report_abbrev(names_check *c, const dwk_name_abbrev *abbrev, const char *fault,
                          uint32_t name)
{
    const char *known = dwk_constant_name(DWK_FAMILY_IDX, name);
    c->is_sound = false;
    dwki_report(c->v, DWKI_CHECK_NAMES_ABBREV, c->index->section, abbrev->offset,
                "abbreviation " DWKI_HEX " %s %s", abbrev->code, fault,
                known ? known : "a vendor's attribute");
}

static bool has_spec(const dwk_name_abbrev *abbrev, uint32_t count, uint32_t name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (abbrev->specs[i].name == name)
            return true;
    }
    return false;
}

static void check_abbrev(names_check *c, const dwk_name_abbrev *abbrev)
{
    const dwk_section *section = c->index->section;
    if (!dwk_constant_name(DWK_FAMILY_TAG, abbrev->tag) &&
        (abbrev->tag < DWK_TAG_lo_user || abbrev->tag > DWK_TAG_hi_user))
        dwki_report(c->v, DWKI_CHECK_NAMES_ABBREV_UNKNOWN, section, abbrev->offset,
                    "abbreviation " DWKI_HEX " has the unknown tag %#x", abbrev->code, abbrev->tag);
    for (uint32_t i = 0; i < abbrev->spec_count; i++) {
        dwk_name_spec spec = abbrev->specs[i];
        if (!dwk_constant_name(DWK_FAMILY_IDX, spec.name) &&
            (spec.name < DWK_IDX_lo_user || spec.name > DWK_IDX_hi_user))
            dwki_report(c->v, DWKI_CHECK_NAMES_ABBREV_UNKNOWN, section, abbrev->offset,
                        "abbreviation " DWKI_HEX " has the unknown attribute %#x", abbrev->code,
                        spec.name);
        if (has_spec(abbrev, i, spec.name))
            report_abbrev(c, abbrev, "repeats", spec.name);
        if (!form_fits(spec))
            report_abbrev(c, abbrev, "has an unfit form for", spec.name);
        if (spec.name == DWK_IDX_parent && !c->is_gdb &&
            (dwk_form_classes(spec.form, 5) & DWK_CLASSES_CONSTANT))
            dwki_report(c->v, DWKI_CHECK_NAMES_PARENT_FORM, section, abbrev->offset,
                        "abbreviation " DWKI_HEX " has %s for DW_IDX_parent", abbrev->code,
                        dwk_constant_name(DWK_FAMILY_FORM, spec.form));
    }
    if (!c->is_gdb && !has_spec(abbrev, abbrev->spec_count, DWK_IDX_die_offset))
        report_abbrev(c, abbrev, "lacks", DWK_IDX_die_offset);
    if (c->index->compile_unit_count > 1 &&
        !has_spec(abbrev, abbrev->spec_count, DWK_IDX_compile_unit) &&
        !has_spec(abbrev, abbrev->spec_count, DWK_IDX_type_unit))
        report_abbrev(c, abbrev, "lacks", DWK_IDX_compile_unit);
}

/* Each bucket's names lie side by side, and the bucket points to the first. */
static void check_buckets(names_check *c)
{
    const dwk_name_index *index = c->index;
    uint64_t hashes = index->buckets_offset + 4 * (uint64_t)index->bucket_count;
    for (uint32_t bucket = 0; bucket < index->bucket_count; bucket++) {
        uint32_t first = dwk_name_index_bucket(index, bucket);
        uint64_t hash = dwki_section_number(index->section, hashes + 4 * (uint64_t)first - 4, 4);
        if (first != 0 && (first > index->name_count || hash % index->bucket_count != bucket))
            dwki_report(c->v, DWKI_CHECK_NAMES_BUCKET, index->section,
                        index->buckets_offset + 4 * (uint64_t)bucket,
                        "bucket %u points to name %u, which is not one of its own", bucket, first);
    }
    uint32_t previous = UINT32_MAX;
    for (uint32_t i = 0; i < index->name_count; i++) {
        uint64_t field = hashes + 4 * (uint64_t)i;
        uint32_t bucket = (uint32_t)dwki_section_number(index->section, field, 4);
        bucket %= index->bucket_count;
        if (bucket != previous && dwk_name_index_bucket(index, bucket) != i + 1)
            dwki_report(c->v, DWKI_CHECK_NAMES_BUCKET, index->section, field,
                        "name %u is out of the reach of bucket %u", i + 1, bucket);
        previous = bucket;
    }
}

/* Whether the entry is in a unit that was reported already, or dropped. */
static bool is_in_skipped_unit(const names_check *c, const dwk_name_entry *entry)
{
    const dwk_name_index *index = c->index;
    uint64_t number;
    if (dwk_name_entry_value(index, entry, DWK_IDX_type_unit, &number) &&
        number < index->local_type_unit_count)
        return c->unit_skipped[index->compile_unit_count + number];
    dwk_name_entry_value(index, entry, DWK_IDX_compile_unit, &number);
    return number < index->compile_unit_count && c->unit_skipped[number];
}

/* A package keeps one copy of each type unit, and the copies of other files may differ from it. */
static bool may_be_other_copy(const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_section *index;
    return info->type == DWK_UT_split_type &&
           dwk_context_section(info->context, DWK_SECTION_TU_INDEX, 0, &index, NULL) == DWK_OK;
}

/* As LLVM writes it, the parent is an entry's offset in the pool; the standard has a number. */
static bool parent_fits(const dwk_name_index *index, const dwk_name_entry *entry,
                        uint64_t die_offset)
{
    uint64_t value;
    uint32_t form = dwk_name_entry_value(index, entry, DWK_IDX_parent, &value);
    if (!(dwk_form_classes(form, 5) & DWK_CLASSES_REFERENCE))
        return true;
    dwk_name_entry parent;
    return dwk_name_entry_read(index, index->entries_offset + value, &parent, NULL) == DWK_OK &&
           dwk_name_entry_value(index, &parent, DWK_IDX_die_offset, &value) && value < die_offset;
}

static void check_entry(names_check *c, const dwk_indexed_name *name, const dwk_name_entry *entry)
{
    dwki_verifier *v = c->v;
    const dwk_name_index *index = c->index;
    uint64_t offset;
    const dwk_unit *unit;
    dwk_error error;
    uint32_t form = dwk_name_entry_value(index, entry, DWK_IDX_die_offset, &offset);
    if (form == 0 || is_in_skipped_unit(c, entry))
        return;
    dwk_status status = dwk_name_entry_unit(index, entry, &unit, &error);
    /* A failure in another section concerns a unit or a companion, and is reported with it. */
    if (status < 0 && error.section == index->section->name)
        dwki_report_error(v, DWKI_CHECK_NAMES_ENTRY, index->section, entry->offset, &error);
    if (!dwki_tables_ok(v, status))
        return;

    const dwk_unit_info *info = dwk_unit_get_info(unit);
    uint64_t target = form == DWK_FORM_ref_addr ? offset : info->offset + offset;
    dwk_die die;
    status = dwki_verify_die_at(v, unit, target, &die);
    if (status < 0)
        return;
    const char *fault = status == DWK_NOT_FOUND              ? "where no DIE starts"
                        : die.tag != entry->abbrev->tag      ? "a DIE with another tag"
                        : !dwki_name_fits(&die, name->text)  ? "a DIE with another name"
                        : !parent_fits(index, entry, offset) ? "and to no earlier DIE as its parent"
                                                             : NULL;
    if (fault && !may_be_other_copy(unit))
        dwki_report(v, DWKI_CHECK_NAMES_ENTRY, index->section, entry->offset,
                    "\"%s\" leads to " DWKI_HEX ", %s", name->text, target, fault);
    if (!info->is_split || info->type != DWK_UT_split_type)
        dwki_tables_ok(
            v, DWKI_PUSH(v->memory, &c->listed, NULL,
                         (listed_die){(uintptr_t)unit, target, dwki_name_hash(name->text)}));
}

static dwk_status check_name(names_check *c, uint32_t number, dwk_error *error)
{
    const dwk_name_index *index = c->index;
    uint64_t field = index->strings_offset + (uint64_t)(number - 1) * index->encoding.offset_size;
    dwk_indexed_name name;
    dwk_status status = dwk_name_index_name(index, number, &name, error);
    if (status != DWK_OK && status != DWK_E_NO_MEMORY)
        return dwki_section_fail(index->section, status, "name's string cannot be read", field,
                                 name.string_offset, error);
    DWKI_TRY(status);
    uint32_t hash;
    if (index->bucket_count > 0 && dwki_folded_name_hash(name.text, &hash) && hash != name.hash)
        dwki_report(c->v, DWKI_CHECK_NAMES_HASH, index->section, field,
                    "\"%s\" is stored under hash %#x, not %#x", name.text, name.hash, hash);
    dwk_name_entry entry = {.end_offset = name.entry_offset};
    while ((status = dwk_name_entry_read(index, entry.end_offset, &entry, error)) == DWK_OK) {
        if (entry.end_offset - entry.offset > c->room) {
            c->room = 0;
            return dwki_section_fail(index->section, DWK_E_MALFORMED, "names share their entries",
                                     entry.offset, number, error);
        }
        c->room -= entry.end_offset - entry.offset;
        c->v->summary.index_entries++;
        if (!c->is_gdb)
            check_entry(c, &name, &entry);
    }
    if (status == DWK_END && entry.offset == name.entry_offset)
        dwki_report(c->v, DWKI_CHECK_NAMES_EMPTY, index->section, entry.offset,
                    "\"%s\" has no entries", name.text);
    return status == DWK_END ? DWK_OK : status;
}

static int compare_listed(const void *left, const void *right)
{
    const listed_die *a = left;
    const listed_die *b = right;
    if (a->unit != b->unit)
        return dwki_compare_u64(a->unit, b->unit);
    return a->offset != b->offset ? dwki_compare_u64(a->offset, b->offset)
                                  : dwki_compare_u64(a->hash, b->hash);
}

static bool is_listed(const names_check *c, const dwk_die *die, const char *text)
{
    listed_die wanted = {(uintptr_t)die->unit, die->offset, dwki_name_hash(text)};
    for (size_t low = 0, high = c->listed.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare_listed(&c->listed.items[middle], &wanted);
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool is_static_in_list(const dwk_die *die)
{
    dwk_attr location;
    dwk_list_iter iter;
    if (dwk_die_attr(die, DWK_AT_location, &location, NULL) != DWK_OK ||
        dwk_attr_kind_of(&location) != DWK_ATTR_LOCATION_LIST ||
        dwk_attr_list(&location, &iter, NULL) != DWK_OK)
        return false;
    dwk_list_entry entry;
    for (int i = 0; i < MAX_LIST_ENTRIES && dwk_list_next(&iter, &entry, NULL) == DWK_OK; i++) {
        if (dwki_name_is_fixed_place(die->unit, entry.expression))
            return true;
    }
    return false;
}

/* What every producer indexes, which is less than a look-up finds. */
static bool must_be_listed(const dwk_die *die, const char *name)
{
    switch (die->tag) {
    case DWK_TAG_variable: return dwki_name_is_static(die) || is_static_in_list(die);
    /* LLVM makes up such types for DW_OP_convert. */
    case DWK_TAG_base_type: return strncmp(name, "DW_ATE_", 7) != 0;
    case DWK_TAG_class_type:
    case DWK_TAG_enumeration_type:
    case DWK_TAG_inlined_subroutine:
    case DWK_TAG_namespace:
    case DWK_TAG_structure_type:
    case DWK_TAG_subprogram:
    case DWK_TAG_typedef:
    case DWK_TAG_union_type: return strncmp(name, "_STN|", 5) != 0;
    default: return false;
    }
}

static dwk_status check_listed(void *user, const dwk_die *die, dwk_error *error)
{
    (void)error;
    names_check *c = user;
    const char *name;
    dwk_status named = dwk_die_name(die, &name, NULL);
    if (named == DWK_NOT_FOUND && die->tag == DWK_TAG_namespace)
        name = "(anonymous namespace)";
    else if (named != DWK_OK || !must_be_listed(die, name))
        return DWK_OK;
    bool is_code = die->tag == DWK_TAG_subprogram || die->tag == DWK_TAG_inlined_subroutine;
    if (is_listed(c, die, name) &&
        (!is_code || dwk_die_linkage_name(die, &name, NULL) != DWK_OK || is_listed(c, die, name)))
        return DWK_OK;
    c->v->unit = die->unit;
    c->v->die_offset = die->offset;
    dwki_report(c->v, DWKI_CHECK_NAMES_INCOMPLETE, c->index->section, c->index->offset,
                "the DIE at " DWKI_HEX " is not listed under \"%s\"", die->offset, name);
    return c->v->stopped ? DWK_END : DWK_OK;
}

static void check_complete(names_check *c)
{
    dwki_verifier *v = c->v;
    const dwk_name_index *index = c->index;
    if (!dwki_tables_ok(v, dwki_sort(v->memory, c->listed.items, c->listed.count,
                                     sizeof(listed_die), compare_listed, NULL)))
        return;
    uint64_t count = (uint64_t)index->compile_unit_count + index->local_type_unit_count;
    for (uint64_t i = 0; i < count && !v->stopped; i++) {
        const dwk_unit *unit, *full;
        /* A Clang module has an index of its own. */
        if (!c->unit_skipped[i] &&
            dwki_tables_unit_at(v, index->section,
                                index->units_offset + i * index->encoding.offset_size,
                                dwk_name_index_unit(index, i), &unit) == DWK_OK &&
            dwk_unit_split(unit, &full, NULL) == DWK_OK &&
            (full == unit || dwk_unit_get_info(full)->is_split))
            dwki_tables_ok(v, dwki_name_walk(full, check_listed, c, NULL));
    }
    v->unit = NULL;
    v->die_offset = 0;
}

static void check_index(names_check *c, const dwk_name_index *index)
{
    dwki_verifier *v = c->v;
    c->index = index;
    c->is_gdb = index->augmentation.size >= 3 && memcmp(index->augmentation.data, "GDB", 3) == 0;
    c->is_sound = true;
    c->room = index->end_offset - index->entries_offset;
    c->listed.count = 0;
    c->unit_skipped = dwki_tables_allocate(
        v, (uint64_t)index->compile_unit_count + index->local_type_unit_count, sizeof(bool));
    if (!c->unit_skipped)
        return;
    uint64_t padding = index->end_offset - index->length + 2;
    if (dwki_section_number(index->section, padding, 2) != 0)
        dwki_report(v, DWKI_CHECK_TABLE_PADDING, index->section, padding,
                    "padding after the version is not zero");
    if (c->is_gdb)
        dwki_report(v, DWKI_CHECK_NAMES_GDB, index->section, index->offset,
                    "the index was written by gdb");
    check_units(c);
    const dwk_name_abbrev *abbrev;
    for (size_t i = 0; (abbrev = dwk_name_index_abbrev(index, i)) != NULL; i++)
        check_abbrev(c, abbrev);
    if (index->bucket_count > 0)
        check_buckets(c);
    else if (index->name_count > 0)
        dwki_report(v, DWKI_CHECK_NAMES_NO_HASHES, index->section, index->offset,
                    "the index has no hash table");
    if (!c->is_sound)
        return;

    for (uint32_t i = 0; i < index->name_count && !v->stopped; i++) {
        dwk_error error;
        if (check_name(c, i + 1, &error) == DWK_OK)
            continue;
        dwki_report_error(v, DWKI_CHECK_NAMES_MALFORMED, index->section, index->offset, &error);
        c->is_sound = false;
        if (c->room == 0)
            break;
    }
    if (c->is_sound && !c->is_gdb && dwki_verify_wants(v, DWKI_CHECK_NAMES_INCOMPLETE))
        check_complete(c);
}

void dwki_verify_debug_names(dwki_verifier *v)
{
    const dwk_section *section = dwki_verify_section(v, DWK_SECTION_NAMES, 0);
    if (!section || section->bytes.size == 0)
        return;
    size_t unit_count = dwki_tables_unit_count(v);
    names_check c = {.v = v, .indexed = dwki_tables_allocate(v, unit_count, sizeof(bool))};
    bool all_read = true;
    for (size_t i = 0; !v->stopped; i++) {
        const dwk_name_index *index;
        dwk_error error;
        dwk_status status = dwk_name_index_by_index(v->context, i, &index, &error);
        if (status == DWK_END)
            break;
        if (status == DWK_OK)
            check_index(&c, index);
        else
            dwki_report_error(v, DWKI_CHECK_NAMES_MALFORMED, section, 0, &error);
        all_read &= status == DWK_OK;
    }
    dwki_release(v->memory, c.listed.items);

    for (size_t i = 0; all_read && i < unit_count && !v->stopped; i++) {
        const dwk_unit *unit = v->unit = c.indexed[i] ? NULL : dwki_tables_unit(v, i);
        uint32_t tag = dwki_tables_root_tag(unit);
        if ((tag == DWK_TAG_compile_unit || tag == DWK_TAG_skeleton_unit) &&
            !dwk_unit_get_info(unit)->is_split)
            dwki_report(v, DWKI_CHECK_NAMES_PARTIAL, dwk_unit_get_info(unit)->section,
                        dwk_unit_get_info(unit)->offset, "the unit is in no name index");
    }
}
