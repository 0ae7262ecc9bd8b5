/* A unit's parts of the other sections, and the indexed values that it keeps there. */
#include "sections/core.h"

static dwk_section_id split_twin(dwk_section_id id)
{
    switch (id) {
    case DWK_SECTION_INFO: return DWK_SECTION_INFO_DWO;
    case DWK_SECTION_TYPES: return DWK_SECTION_TYPES_DWO;
    case DWK_SECTION_ABBREV: return DWK_SECTION_ABBREV_DWO;
    case DWK_SECTION_STR: return DWK_SECTION_STR_DWO;
    case DWK_SECTION_STR_OFFSETS: return DWK_SECTION_STR_OFFSETS_DWO;
    case DWK_SECTION_LINE: return DWK_SECTION_LINE_DWO;
    case DWK_SECTION_RNGLISTS: return DWK_SECTION_RNGLISTS_DWO;
    case DWK_SECTION_LOC: return DWK_SECTION_LOC_DWO;
    case DWK_SECTION_LOCLISTS: return DWK_SECTION_LOCLISTS_DWO;
    case DWK_SECTION_MACRO: return DWK_SECTION_MACRO_DWO;
    case DWK_SECTION_MACINFO: return DWK_SECTION_MACINFO_DWO;
    default: return id;
    }
}

dwk_status dwki_unit_part(const dwk_unit *unit, dwk_section_id id, dwk_contribution *part,
                          dwk_error *error)
{
    const dwk_section *section;
    id = unit->info.is_split ? split_twin(id) : id;
    DWKI_TRY(dwki_context_require(unit->info.context, id, &section, error));
    *part = (dwk_contribution){
        .context = unit->info.context, .section = section, .end = section->bytes.size};
    uint64_t size;
    if (unit->package && dwki_package_unit_part(unit, id, &part->offset, &size)) {
        if (part->offset > part->end || size > part->end - part->offset)
            return dwki_section_fail(section, DWK_E_MALFORMED,
                                     "package contribution runs past the section", part->offset,
                                     size, error);
        part->end = part->offset + size;
    }
    part->base = part->offset;
    return DWK_OK;
}

/* The size of a version 5 table's header after its length, or 0 for a section with no tables. */
static unsigned header_fields_size(dwk_section_id id)
{
    switch (id) {
    case DWK_SECTION_ADDR:
    case DWK_SECTION_STR_OFFSETS: return 4;
    case DWK_SECTION_RNGLISTS:
    case DWK_SECTION_LOCLISTS: return 8;
    default: return 0;
    }
}

static dwk_status read_base(const dwk_unit *unit, uint32_t name, dwk_contribution *part,
                            dwk_error *error)
{
    dwk_die root;
    dwk_attr attr;
    dwk_status status = dwk_unit_root(unit, &root, error);
    if (status == DWK_OK)
        status = dwk_die_attr(&root, name, &attr, error);
    if (status != DWK_OK)
        return status < 0 ? status : DWK_OK;
    part->base = attr.raw;
    part->has_base = true;
    return DWK_OK;
}

static dwk_status read_bases(const dwk_unit *unit, dwk_section_id id, dwk_contribution *part,
                             dwk_error *error)
{
    switch (id) {
    case DWK_SECTION_ADDR:
        DWKI_TRY(read_base(unit, DWK_AT_GNU_addr_base, part, error));
        return read_base(unit, DWK_AT_addr_base, part, error);
    case DWK_SECTION_STR_OFFSETS: return read_base(unit, DWK_AT_str_offsets_base, part, error);
    case DWK_SECTION_RNGLISTS: return read_base(unit, DWK_AT_rnglists_base, part, error);
    case DWK_SECTION_LOCLISTS: return read_base(unit, DWK_AT_loclists_base, part, error);
    default: return DWK_OK;
    }
}

static dwk_status own_contribution(const dwk_unit *unit, dwk_section_id id, dwk_contribution *part,
                                   dwk_error *error)
{
    DWKI_TRY(dwki_unit_part(unit, id, part, error));
    unsigned fields_size = header_fields_size(id);
    if (fields_size == 0)
        return DWK_OK;
    /* With no base given, the entries are those of the first table. */
    if (unit->info.encoding.version >= 5) {
        dwk_reader r = dwki_section_reader(part->section, part->offset);
        uint8_t offset_size;
        dwk_read_initial_length(&r, &offset_size);
        part->base = dwk_reader_offset(&r) + fields_size;
    }
    part->has_base = unit->info.is_split;
    return unit->info.is_split ? DWK_OK : read_bases(unit, id, part, error);
}

static dwk_status skeleton_contribution(const dwk_unit *unit, dwk_section_id id,
                                        dwk_contribution *part, dwk_error *error)
{
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    if (!skeleton)
        return dwki_in_section(unit->info.section,
                               dwki_fail_at(error, DWK_E_MISSING,
                                            "a split unit's addresses are in its program",
                                            unit->info.offset),
                               error);
    DWKI_TRY(own_contribution(skeleton, id, part, error));
    return id == DWK_SECTION_RANGES ? read_base(skeleton, DWK_AT_GNU_ranges_base, part, error)
                                    : DWK_OK;
}

dwk_status dwk_unit_contribution(const dwk_unit *unit, dwk_section_id id, dwk_contribution *part,
                                 dwk_error *error)
{
    if (unit->info.is_split && (id == DWK_SECTION_ADDR || id == DWK_SECTION_RANGES))
        return skeleton_contribution(unit, id, part, error);
    dwk_status status = own_contribution(unit, id, part, error);
    /* Before version 11, GCC kept a split unit's range lists with the skeleton's. */
    if (status == DWK_E_MISSING && id == DWK_SECTION_RNGLISTS && dwk_unit_skeleton(unit))
        return skeleton_contribution(unit, id, part, error);
    return status;
}

/* Entries of one size, in `.debug_addr` or `.debug_str_offsets`. */
typedef struct entry_table {
    const dwk_section *section;
    uint64_t base;
    uint64_t count;
    uint8_t entry_size;
    uint8_t segment_size;
} entry_table;

/* Takes the sizes and the end from the version 5 header that ends at the base, if there is one
 * (DWARF 5, 7.26 and 7.27). */
static void apply_header(entry_table *table, bool holds_addresses, uint64_t *end)
{
    for (unsigned size = 16; size >= 8; size -= 8) {
        if (table->base < size)
            continue;
        dwk_reader r = dwki_section_reader(table->section, table->base - size);
        uint8_t offset_size;
        uint64_t length = dwk_read_initial_length(&r, &offset_size);
        uint16_t version = dwk_read_u16(&r);
        uint8_t address_size = dwk_read_u8(&r), segment_size = dwk_read_u8(&r);
        if (version != 5 || length < 4 || dwk_reader_offset(&r) != table->base)
            continue;
        if (table->base <= *end && length - 4 < *end - table->base)
            *end = table->base + length - 4;
        if (!holds_addresses) {
            table->entry_size = offset_size;
        } else if (address_size >= 1 && address_size <= 8) {
            table->entry_size = address_size;
            table->segment_size = segment_size;
        }
        return;
    }
}

static dwk_status build_table(const dwk_unit *unit, dwk_section_id id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    dwk_contribution part;
    DWKI_TRY(dwk_unit_contribution(unit, id, &part, error));
    entry_table *table = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    dwk_encoding encoding = unit->info.encoding;
    table->section = part.section;
    table->base = part.base;
    table->entry_size = id == DWK_SECTION_ADDR ? encoding.address_size : encoding.offset_size;
    if (encoding.version >= 5)
        apply_header(table, id == DWK_SECTION_ADDR, &part.end);
    if (part.base < part.end)
        table->count = (part.end - part.base) / ((unsigned)table->entry_size + table->segment_size);
    *result = table;
    return DWK_OK;
}

static dwk_status build_addresses(const void *unit, dwki_arena *arena, void **result,
                                  dwk_error *error)
{
    return build_table(unit, DWK_SECTION_ADDR, arena, result, error);
}

static dwk_status build_strings(const void *unit, dwki_arena *arena, void **result,
                                dwk_error *error)
{
    return build_table(unit, DWK_SECTION_STR_OFFSETS, arena, result, error);
}

static dwk_status read_entry(const entry_table *table, uint64_t index, uint64_t *value,
                             dwk_error *error)
{
    if (index >= table->count)
        return dwki_section_fail(table->section, DWK_E_MALFORMED, "index is past the unit's table",
                                 table->base, index, error);
    uint64_t offset = table->base + index * table->entry_size + (index + 1) * table->segment_size;
    dwk_reader r = dwki_section_reader(table->section, offset);
    *value = dwk_read_unsigned(&r, table->entry_size);
    return DWK_OK;
}

static dwk_status unit_entry(const dwk_unit *unit, _Atomic(void *) *slot, const dwki_cache *cache,
                             uint64_t index, uint64_t *value, dwk_error *error)
{
    void *table;
    DWKI_TRY(dwki_slot_cached(unit->info.context, slot, cache, unit, &table, error));
    return read_entry(table, index, value, error);
}

dwk_status dwk_unit_address(const dwk_unit *unit, uint64_t index, uint64_t *address,
                            dwk_error *error)
{
    static const dwki_cache cache = {build_addresses};
    return unit_entry(unit, &dwki_mutable_unit(unit)->addresses, &cache, index, address, error);
}

dwk_status dwk_unit_string(const dwk_unit *unit, uint64_t index, const char **string,
                           dwk_error *error)
{
    static const dwki_cache cache = {build_strings};
    uint64_t offset = 0;
    DWKI_TRY(unit_entry(unit, &dwki_mutable_unit(unit)->strings, &cache, index, &offset, error));
    dwk_section_id id = unit->info.is_split ? DWK_SECTION_STR_DWO : DWK_SECTION_STR;
    return dwk_context_string(unit->info.context, id, offset, string, error);
}

dwk_status dwk_unit_base_address(const dwk_unit *unit, uint64_t *address, dwk_error *error)
{
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    dwk_die root;
    dwk_attr attr;
    *address = 0;
    dwk_status status = dwk_unit_root(skeleton ? skeleton : unit, &root, error);
    if (status != DWK_OK)
        return status < 0 ? status : DWK_OK;
    status = dwk_die_attr(&root, DWK_AT_low_pc, &attr, error);
    /* Some versions of GCC give the base as the entry point alone. */
    if (status == DWK_NOT_FOUND)
        status = dwk_die_attr(&root, DWK_AT_entry_pc, &attr, error);
    if (status == DWK_OK && dwk_attr_kind_of(&attr) == DWK_ATTR_ADDRESS)
        return dwk_attr_address(&attr, address, error);
    return status < 0 ? status : DWK_OK;
}
