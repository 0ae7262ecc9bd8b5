#include <dwarf/highlevel/debug_names.h>

#include "sections/context/record.h"
#include "sections/indexes/name_hash.h"

#include <string.h>

enum {
    MAX_SPECS = 32
};

typedef struct coded_abbrev {
    uint64_t code;
    const dwk_name_abbrev *abbrev;
} coded_abbrev;

/* Every dwk_name_index is one of these. */
typedef struct parsed_index {
    dwk_name_index public;
    dwk_name_abbrev *abbrevs;
    coded_abbrev *by_code;
    size_t abbrev_count;
} parsed_index;

/* An index, or why it is bad. */
typedef struct index_slot {
    const parsed_index *index;
    const dwk_error *failure;
} index_slot;

typedef struct index_list {
    index_slot *slots;
    size_t count;
} index_list;

static uint64_t local_unit_count(const dwk_name_index *index)
{
    return (uint64_t)index->compile_unit_count + index->local_type_unit_count;
}

/* DWARF 5, 6.1.1.4.1. */
static dwk_status read_header(dwk_name_index *index, dwk_error *error)
{
    const dwk_section *section = index->section;
    dwk_reader r;
    DWKI_TRY(dwki_record_open(section, index->offset, &index->length, &index->end_offset,
                              &index->encoding, &r, error));
    if (index->encoding.version != 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown name index version",
                                 index->offset, index->encoding.version, error);
    index->encoding.address_size = dwk_context_target(index->context)->address_size;
    dwk_reader_skip(&r, 2);
    index->compile_unit_count = dwk_read_u32(&r);
    index->local_type_unit_count = dwk_read_u32(&r);
    index->foreign_type_unit_count = dwk_read_u32(&r);
    index->bucket_count = dwk_read_u32(&r);
    index->name_count = dwk_read_u32(&r);
    index->abbrevs_size = dwk_read_u32(&r);
    index->augmentation = dwk_read_bytes(&r, ((uint64_t)dwk_read_u32(&r) + 3) / 4 * 4);
    DWKI_TRY(dwki_section_status(section, &r, error));

    uint64_t offset_size = index->encoding.offset_size;
    uint64_t hash_count = index->bucket_count > 0 ? index->name_count : 0;
    index->units_offset = dwk_reader_offset(&r);
    index->buckets_offset = index->units_offset + offset_size * local_unit_count(index) +
                            8 * (uint64_t)index->foreign_type_unit_count;
    index->strings_offset = index->buckets_offset + 4 * (index->bucket_count + hash_count);
    index->entries_offset =
        index->strings_offset + 2 * offset_size * index->name_count + index->abbrevs_size;
    if (index->entries_offset > index->end_offset)
        return dwki_section_fail(section, DWK_E_TRUNCATED, "name index's tables run past its end",
                                 index->offset, index->entries_offset, error);
    return DWK_OK;
}

static uint32_t read_code(dwk_reader *r)
{
    uint64_t code = dwk_read_uleb128(r);
    if (code > UINT32_MAX)
        dwk_reader_fail(r, DWK_E_OVERFLOW);
    return (uint32_t)code;
}

/* DWARF 5, 6.1.1.4.7. With no `specs` to fill, this only counts. */
static dwk_status read_abbrevs(parsed_index *parsed, dwk_name_spec *specs, size_t *spec_total,
                               dwk_error *error)
{
    const dwk_name_index *index = &parsed->public;
    dwk_reader r = dwki_section_span(index->section, index->entries_offset - index->abbrevs_size,
                                     index->entries_offset);
    *spec_total = parsed->abbrev_count = 0;
    for (;;) {
        dwk_name_abbrev abbrev = {.offset = dwk_reader_offset(&r)};
        abbrev.code = dwk_read_uleb128(&r);
        if (abbrev.code == 0)
            return dwki_section_status(index->section, &r, error);
        abbrev.tag = read_code(&r);
        for (;;) {
            dwk_name_spec spec = {.name = read_code(&r)};
            spec.form = read_code(&r);
            if (spec.name == 0 && spec.form == 0)
                break;
            if (abbrev.spec_count == MAX_SPECS)
                return dwki_section_fail(index->section, DWK_E_LIMIT,
                                         "abbreviation has more than 32 attributes", abbrev.offset,
                                         abbrev.code, error);
            if (specs)
                specs[*spec_total + abbrev.spec_count] = spec;
            abbrev.spec_count++;
        }
        if (specs) {
            abbrev.specs = specs + *spec_total;
            parsed->abbrevs[parsed->abbrev_count] = abbrev;
        }
        *spec_total += abbrev.spec_count;
        parsed->abbrev_count++;
    }
}

static int compare_codes(const void *left, const void *right)
{
    return dwki_compare_u64(((const coded_abbrev *)left)->code,
                            ((const coded_abbrev *)right)->code);
}

static dwk_status parse_index(parsed_index *parsed, dwki_arena *arena, dwk_error *error)
{
    size_t spec_total;
    DWKI_TRY(read_header(&parsed->public, error));
    DWKI_TRY(read_abbrevs(parsed, NULL, &spec_total, error));
    size_t count = parsed->abbrev_count;
    dwk_name_spec *specs = dwki_arena_allocate(arena, spec_total + 1, sizeof *specs, error);
    parsed->abbrevs = dwki_arena_allocate(arena, count + 1, sizeof *parsed->abbrevs, error);
    coded_abbrev *by_code = dwki_arena_allocate(arena, count + 1, sizeof *by_code, error);
    if (!specs || !parsed->abbrevs || !by_code)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(read_abbrevs(parsed, specs, &spec_total, error));
    for (size_t i = 0; i < count; i++)
        by_code[i] = (coded_abbrev){parsed->abbrevs[i].code, &parsed->abbrevs[i]};
    DWKI_TRY(dwki_sort(arena->memory, by_code, count, sizeof *by_code, compare_codes, error));
    parsed->by_code = by_code;
    for (size_t i = 1; i < count; i++) {
        if (by_code[i].code == by_code[i - 1].code)
            return dwki_section_fail(parsed->public.section, DWK_E_MALFORMED,
                                     "abbreviation code is defined twice",
                                     by_code[i].abbrev->offset, by_code[i].code, error);
    }
    return DWK_OK;
}

/* An index too short for a version, such as a run of zeros, has no usable length. */
static uint64_t next_index_offset(const dwk_section *section, uint64_t offset)
{
    uint64_t length;
    uint64_t end;
    dwk_encoding encoding;
    dwk_reader body;
    dwk_status status = dwki_record_open(section, offset, &length, &end, &encoding, &body, NULL);
    return status == DWK_OK ? end : section->bytes.size;
}

static dwk_status build_indexes(const void *context, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    index_list *list = dwki_arena_allocate(arena, 1, sizeof *list, error);
    if (!list)
        return DWK_E_NO_MEMORY;
    *result = list;
    const dwk_section *section;
    dwk_status status = dwk_context_section(context, DWK_SECTION_NAMES, 0, &section, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    uint64_t offset = 0;
    for (; offset < section->bytes.size; offset = next_index_offset(section, offset))
        list->count++;
    list->slots = dwki_arena_allocate(arena, list->count + 1, sizeof *list->slots, error);
    if (!list->slots)
        return DWK_E_NO_MEMORY;

    offset = 0;
    for (size_t i = 0; i < list->count; i++, offset = next_index_offset(section, offset)) {
        parsed_index parsed = {{.context = context, .section = section, .offset = offset}, 0, 0, 0};
        dwk_error failure;
        status = parse_index(&parsed, arena, &failure);
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        size_t size = status == DWK_OK ? sizeof parsed : sizeof failure;
        void *kept = dwki_arena_allocate(arena, 1, size, error);
        if (!kept)
            return DWK_E_NO_MEMORY;
        if (status == DWK_OK)
            list->slots[i].index = memcpy(kept, &parsed, size);
        else
            list->slots[i].failure = memcpy(kept, &failure, size);
    }
    return DWK_OK;
}

dwk_status dwk_name_index_by_index(const dwk_context *context, size_t number,
                                   const dwk_name_index **index, dwk_error *error)
{
    static const dwki_cache indexes_cache = {build_indexes};
    void *cached;
    dwk_status status = dwki_context_cached(context, &indexes_cache, &cached, error);
    /* A section that cannot be loaded counts as one bad index, so that loops end. */
    if (status != DWK_OK)
        return number == 0 || status == DWK_E_NO_MEMORY ? status : DWK_END;
    const index_list *list = cached;
    if (number >= list->count)
        return DWK_END;
    if (list->slots[number].failure)
        return dwki_fail_again(error, list->slots[number].failure);
    *index = &list->slots[number].index->public;
    return DWK_OK;
}

uint64_t dwk_name_index_unit(const dwk_name_index *index, uint64_t number)
{
    unsigned size = index->encoding.offset_size;
    uint64_t locals = local_unit_count(index);
    if (number < locals)
        return dwki_section_number(index->section, index->units_offset + size * number, size);
    if (number - locals >= index->foreign_type_unit_count)
        return 0;
    return dwki_section_number(index->section,
                               index->units_offset + size * locals + 8 * (number - locals), 8);
}

const dwk_name_abbrev *dwk_name_index_abbrev(const dwk_name_index *index, size_t number)
{
    const parsed_index *parsed = (const parsed_index *)index;
    return number < parsed->abbrev_count ? &parsed->abbrevs[number] : NULL;
}

/* The buckets and the hashes are one run of words. */
static uint32_t hash_word(const dwk_name_index *index, uint64_t number)
{
    return (uint32_t)dwki_section_number(index->section, index->buckets_offset + 4 * number, 4);
}

uint32_t dwk_name_index_bucket(const dwk_name_index *index, uint32_t bucket)
{
    return bucket < index->bucket_count ? hash_word(index, bucket) : 0;
}

static uint32_t hash_of(const dwk_name_index *index, uint64_t number)
{
    return index->bucket_count > 0 ? hash_word(index, index->bucket_count + number - 1) : 0;
}

dwk_status dwk_name_index_name(const dwk_name_index *index, uint32_t number, dwk_indexed_name *name,
                               dwk_error *error)
{
    if (number == 0 || number > index->name_count)
        return DWK_END;
    unsigned size = index->encoding.offset_size;
    uint64_t at = index->strings_offset + (uint64_t)size * (number - 1);
    *name = (dwk_indexed_name){.number = number, .hash = hash_of(index, number), .text = ""};
    name->string_offset = dwki_section_number(index->section, at, size);
    name->entry_offset =
        index->entries_offset +
        dwki_section_number(index->section, at + (uint64_t)size * index->name_count, size);
    return dwk_context_string(index->context, DWK_SECTION_STR, name->string_offset, &name->text,
                              error);
}

/* DWARF 5, 6.1.1.4.5. With no hash to go by, every name is compared. */
dwk_status dwk_name_index_find(const dwk_name_index *index, const char *text,
                               dwk_indexed_name *name, dwk_error *error)
{
    uint32_t wanted = 0;
    bool hashed = index->bucket_count > 0 && dwki_folded_name_hash(text, &wanted);
    uint32_t bucket = hashed ? wanted % index->bucket_count : 0;
    uint64_t number = hashed ? dwk_name_index_bucket(index, bucket) : 1;
    for (; number != 0 && number <= index->name_count; number++) {
        uint32_t hash = hashed ? hash_of(index, number) : wanted;
        if (hashed && hash % index->bucket_count != bucket)
            break;
        if (hash != wanted)
            continue;
        DWKI_TRY(dwk_name_index_name(index, (uint32_t)number, name, error));
        if (strcmp(name->text, text) == 0)
            return DWK_OK;
    }
    return DWK_NOT_FOUND;
}

dwk_status dwk_name_entry_read(const dwk_name_index *index, uint64_t offset, dwk_name_entry *entry,
                               dwk_error *error)
{
    *entry = (dwk_name_entry){.offset = offset};
    if (offset < index->entries_offset || offset >= index->end_offset)
        return dwki_section_fail(index->section, DWK_E_TRUNCATED, "entry lies outside its index",
                                 index->offset, offset, error);
    dwk_reader r = dwki_section_span(index->section, offset, index->end_offset);
    uint64_t code = dwk_read_uleb128(&r);
    DWKI_TRY(dwki_section_status(index->section, &r, error));
    entry->end_offset = entry->values_ = dwk_reader_offset(&r);
    if (code == 0)
        return DWK_END;

    const parsed_index *parsed = (const parsed_index *)index;
    size_t rank = dwki_count_up_to(parsed->by_code, parsed->abbrev_count, sizeof(coded_abbrev),
                                   offsetof(coded_abbrev, code), code);
    if (rank == 0 || parsed->by_code[rank - 1].code != code)
        return dwki_section_fail(index->section, DWK_E_MALFORMED, "unknown abbreviation code",
                                 offset, code, error);
    entry->abbrev = parsed->by_code[rank - 1].abbrev;
    for (uint32_t i = 0; i < entry->abbrev->spec_count; i++) {
        dwk_bytes block;
        dwk_read_form(&r, entry->abbrev->specs[i].form, index->encoding, &block);
    }
    entry->end_offset = dwk_reader_offset(&r);
    return dwki_section_status(index->section, &r, error);
}

uint32_t dwk_name_entry_value(const dwk_name_index *index, const dwk_name_entry *entry,
                              uint32_t name, uint64_t *value)
{
    dwk_reader r = dwki_section_reader(index->section, entry->values_);
    for (uint32_t i = 0; entry->abbrev && i < entry->abbrev->spec_count; i++) {
        dwk_name_spec spec = entry->abbrev->specs[i];
        dwk_bytes block;
        *value = dwk_read_form(&r, spec.form, index->encoding, &block);
        if (spec.name == name)
            return spec.form;
    }
    *value = 0;
    return 0;
}

static dwk_status bad_entry(const dwk_name_index *index, const dwk_name_entry *entry,
                            const char *what, uint64_t value, dwk_error *error)
{
    return dwki_section_fail(index->section, DWK_E_MALFORMED, what, entry->offset, value, error);
}

/* DWK_NOT_FOUND for a type unit at a tombstone, which is -1 from lld and 0 from other linkers. */
static dwk_status listed_unit(const dwk_name_index *index, const dwk_name_entry *entry,
                              uint64_t number, const dwk_unit **unit, dwk_error *error)
{
    unsigned size = index->encoding.offset_size;
    uint64_t offset = dwk_name_index_unit(index, number);
    bool is_type = number >= index->compile_unit_count;
    if (is_type && offset == dwki_address_mask(size))
        return DWK_NOT_FOUND;
    const dwk_section *section;
    DWKI_TRY(dwki_context_require(index->context, DWK_SECTION_INFO, &section, error));
    DWKI_TRY(dwki_section_retarget(index->section, index->units_offset + size * number, &section,
                                   error));
    dwk_status status =
        dwk_unit_at(index->context, section->id, section->instance, offset, unit, error);
    if (status == DWK_NOT_FOUND || (status == DWK_OK && dwk_unit_get_info(*unit)->offset != offset))
        return bad_entry(index, entry, "no unit starts where the entry's should", offset, error);
    DWKI_TRY(status);
    if (is_type && offset == 0 && dwk_unit_get_info(*unit)->type != DWK_UT_type)
        return DWK_NOT_FOUND;
    return dwk_unit_split(*unit, unit, error);
}

dwk_status dwk_name_entry_unit(const dwk_name_index *index, const dwk_name_entry *entry,
                               const dwk_unit **unit, dwk_error *error)
{
    uint64_t type;
    bool in_type_unit = dwk_name_entry_value(index, entry, DWK_IDX_type_unit, &type) != 0;
    if (in_type_unit &&
        type >= (uint64_t)index->local_type_unit_count + index->foreign_type_unit_count)
        return bad_entry(index, entry, "entry's type unit is not in the index", type, error);
    if (in_type_unit && type < index->local_type_unit_count)
        return listed_unit(index, entry, index->compile_unit_count + type, unit, error);

    /* A foreign type unit need not name a compilation unit (DWARF 5, 6.1.1.2). Then the first one
     * leads to the package. */
    uint64_t number;
    if (dwk_name_entry_value(index, entry, DWK_IDX_compile_unit, &number) == 0 && !in_type_unit &&
        index->compile_unit_count > 1)
        return bad_entry(index, entry, "entry does not say which of the units it is in",
                         index->compile_unit_count, error);
    if (number >= index->compile_unit_count)
        return bad_entry(index, entry, "entry's unit is not in the index", number, error);
    DWKI_TRY(listed_unit(index, entry, number, unit, error));
    if (!in_type_unit)
        return DWK_OK;

    /* A foreign type unit is in the same file as the split unit. */
    uint64_t signature = dwk_name_index_unit(index, index->compile_unit_count + type);
    dwk_status status =
        dwk_unit_by_signature(dwk_unit_get_info(*unit)->context, signature, unit, error);
    if (status == DWK_NOT_FOUND)
        return bad_entry(index, entry, "entry's type unit is not in the split file", signature,
                         error);
    return status;
}

dwk_status dwk_name_entry_die(const dwk_name_index *index, const dwk_name_entry *entry,
                              dwk_die *die, dwk_error *error)
{
    uint64_t offset;
    uint32_t form = dwk_name_entry_value(index, entry, DWK_IDX_die_offset, &offset);
    if (form == 0)
        return DWK_NOT_FOUND;
    const dwk_unit *unit;
    DWKI_TRY(dwk_name_entry_unit(index, entry, &unit, error));
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    uint64_t target = form == DWK_FORM_ref_addr ? offset : info->offset + offset;
    dwk_status status = target >= info->root_offset && target < info->end_offset
                            ? dwk_unit_die_at(unit, target, die, error)
                            : DWK_NOT_FOUND;
    if (status == DWK_NOT_FOUND)
        return bad_entry(index, entry, "entry's offset leads to no DIE of its unit", offset, error);
    return status;
}
