/* A unit's parts of the other sections, and the indexed values that it keeps there. */
#include "sections/context/layout.h"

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

dwk_status dwki_unit_part(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
                          dwk_error *error)
{
    const dwk_section *section;
    id = unit->info.is_split ? split_twin(id) : id;
    DWKI_TRY(dwki_context_require(unit->info.context, id, &section, error));
    *part = (dwki_contribution){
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

static dwk_status read_base(const dwk_unit *unit, uint32_t name, dwki_contribution *part,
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

static dwk_status read_bases(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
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

static dwk_status own_contribution(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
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
                                        dwki_contribution *part, dwk_error *error)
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

dwk_status dwki_unit_contribution(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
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

/* The version 5 header that ends at a base (DWARF 5, 7.26 to 7.29). */
typedef struct base_header {
    uint64_t end;
    uint8_t offset_size;
    uint8_t address_size;
    uint8_t segment_size;
} base_header;

/* Whether there is one in the given format. `end` is then the table's, within the part. */
static bool try_header(const dwki_contribution *part, unsigned fields_size, uint8_t offset_size,
                       base_header *header)
{
    uint64_t size = (offset_size == 8 ? 12 : 4) + fields_size;
    if (part->base < part->offset + size || part->base > part->end)
        return false;
    dwk_reader r = dwki_section_reader(part->section, part->base - size);
    uint64_t length = dwk_read_initial_length(&r, &header->offset_size);
    uint16_t version = dwk_read_u16(&r);
    header->address_size = dwk_read_u8(&r);
    header->segment_size = dwk_read_u8(&r);
    bool fits = length - fields_size < part->end - part->base;
    header->end = fits ? part->base + length - fields_size : part->end;
    return header->offset_size == offset_size && version == 5 && length >= fields_size;
}

/* The end of the table before can look like the start of a 64-bit header, and the end of a 64-bit
 * header like a 32-bit one. So the unit's own format is tried first. */
static bool read_header(const dwk_unit *unit, const dwki_contribution *part, dwk_section_id id,
                        base_header *header)
{
    uint8_t own = unit->info.encoding.offset_size;
    return try_header(part, header_fields_size(id), own, header) ||
           try_header(part, header_fields_size(id), own == 4 ? 8 : 4, header);
}

dwk_status dwki_list_offset(const dwk_unit *unit, const dwki_contribution *part, uint64_t index,
                            uint64_t *offset)
{
    base_header header;
    if (!read_header(unit, part, DWK_SECTION_RNGLISTS, &header))
        header = (base_header){part->end, unit->info.encoding.offset_size, 0, 0};
    /* The count of offsets is the last field before the base. */
    dwk_reader r = dwki_section_reader(part->section, part->base - 4);
    if (index >= dwk_read_u32(&r) || part->base > header.end ||
        index >= (header.end - part->base) / header.offset_size)
        return DWK_NOT_FOUND;
    dwk_reader_skip(&r, index * header.offset_size);
    *offset = part->base + dwk_read_offset(&r, header.offset_size);
    return DWK_OK;
}

static dwk_status build_table(const dwk_unit *unit, dwk_section_id id, dwki_arena *arena,
                              void **result, dwk_error *error)
{
    dwki_contribution part;
    DWKI_TRY(dwki_unit_contribution(unit, id, &part, error));
    entry_table *table = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    dwk_encoding encoding = unit->info.encoding;
    table->section = part.section;
    table->base = part.base;
    table->entry_size = id == DWK_SECTION_ADDR ? encoding.address_size : encoding.offset_size;
    base_header header;
    if (encoding.version >= 5 && read_header(unit, &part, id, &header)) {
        part.end = header.end;
        if (id != DWK_SECTION_ADDR) {
            table->entry_size = header.offset_size;
        } else if (header.address_size >= 1 && header.address_size <= 8) {
            table->entry_size = header.address_size;
            table->segment_size = header.segment_size;
        }
    }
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

static dwk_status read_base_address(const dwk_unit *unit, uint64_t *address, dwk_error *error)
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
    if (status == DWK_OK &&
        (dwk_attr_kind_of(&attr) == DWK_ATTR_ADDRESS || attr.form == DWK_FORM_exprloc))
        return dwk_attr_address(&attr, address, error);
    return status < 0 ? status : DWK_OK;
}

dwk_status dwk_unit_base_address(const dwk_unit *unit, uint64_t *address, dwk_error *error)
{
    size_t kept = atomic_load_explicit(&unit->base_address, memory_order_relaxed);
    *address = kept - 1;
    if (kept != 0)
        return DWK_OK;
    DWKI_TRY(read_base_address(unit, address, error));
    /* A split unit's changes when it is joined to its skeleton. */
    if (!unit->info.is_split && *address < SIZE_MAX)
        atomic_store_explicit(&dwki_mutable_unit(unit)->base_address, (size_t)*address + 1,
                              memory_order_relaxed);
    return DWK_OK;
}
