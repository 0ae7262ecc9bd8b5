#include <dwarf/highlevel/gdb_index.h>

#include "sections/context/services.h"

#include <string.h>

enum {
    UNIT_SIZE = 16,
    TYPE_UNIT_SIZE = 24,
    ADDRESS_SIZE = 20,
    SLOT_SIZE = 8,
    MAX_PROBES = 1024
};

/* The index is little-endian on every target. */
static dwk_reader reader_at(const dwk_section *section, uint64_t offset)
{
    dwk_reader r = dwk_reader_begin(section->bytes, false);
    dwk_reader_seek(&r, offset);
    return r;
}

static bool count_items(uint64_t begin, uint64_t end, uint32_t size, uint32_t *count)
{
    *count = (uint32_t)((end - begin) / size);
    return begin <= end && (end - begin) % size == 0;
}

dwk_status dwk_gdb_index_read(const dwk_section *section, dwk_gdb_index *index, dwk_error *error)
{
    dwk_reader r = reader_at(section, 0);
    dwk_gdb_index read = {.section = section, .version = dwk_read_u32(&r)};
    *index = read;
    if (dwk_reader_ok(&r) && (read.version < 4 || read.version > 9))
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown index version", 0,
                                 read.version, error);
    read.units_offset = dwk_read_u32(&r);
    read.type_units_offset = dwk_read_u32(&r);
    read.addresses_offset = dwk_read_u32(&r);
    read.slots_offset = dwk_read_u32(&r);
    /* Version 9 has a table of shortcuts between the slots and the pool. */
    uint32_t slots_end = dwk_read_u32(&r);
    read.pool_offset = read.version >= 9 ? dwk_read_u32(&r) : slots_end;
    DWKI_TRY(dwki_section_status(section, &r, error));

    if (read.units_offset < dwk_reader_offset(&r) ||
        !count_items(read.units_offset, read.type_units_offset, UNIT_SIZE, &read.unit_count) ||
        !count_items(read.type_units_offset, read.addresses_offset, TYPE_UNIT_SIZE,
                     &read.type_unit_count) ||
        !count_items(read.addresses_offset, read.slots_offset, ADDRESS_SIZE, &read.address_count) ||
        !count_items(read.slots_offset, slots_end, SLOT_SIZE, &read.slot_count) ||
        read.pool_offset < slots_end || read.pool_offset > section->bytes.size)
        return dwki_in_section(
            section,
            dwki_fail_at(error, DWK_E_MALFORMED, "the index's tables do not fit their offsets", 4),
            error);
    if ((read.slot_count & (read.slot_count - 1)) != 0)
        return dwki_section_fail(section, DWK_E_MALFORMED, "slot count is not a power of two",
                                 read.slots_offset, read.slot_count, error);
    *index = read;
    return DWK_OK;
}

bool dwk_gdb_index_unit(const dwk_gdb_index *index, uint32_t number, dwk_gdb_unit *unit)
{
    *unit = (dwk_gdb_unit){0};
    if (number < index->unit_count) {
        dwk_reader r = reader_at(index->section, index->units_offset + number * UNIT_SIZE);
        unit->offset = dwk_read_u64(&r);
        unit->size = dwk_read_u64(&r);
        return true;
    }
    number -= index->unit_count;
    if (number >= index->type_unit_count)
        return false;
    dwk_reader r = reader_at(index->section, index->type_units_offset + number * TYPE_UNIT_SIZE);
    unit->offset = dwk_read_u64(&r);
    unit->type_offset = dwk_read_u64(&r);
    unit->signature = dwk_read_u64(&r);
    return true;
}

bool dwk_gdb_index_address(const dwk_gdb_index *index, uint32_t number, dwk_range *range,
                           uint32_t *unit)
{
    if (number >= index->address_count)
        return false;
    dwk_reader r = reader_at(index->section, index->addresses_offset + number * ADDRESS_SIZE);
    range->begin = dwk_read_u64(&r);
    range->end = dwk_read_u64(&r);
    *unit = dwk_read_u32(&r);
    return true;
}

dwk_status dwk_gdb_index_slot(const dwk_gdb_index *index, uint32_t slot, dwk_gdb_symbol *symbol,
                              dwk_error *error)
{
    if (slot >= index->slot_count)
        return DWK_END;
    uint64_t offset = index->slots_offset + slot * SLOT_SIZE;
    dwk_reader r = reader_at(index->section, offset);
    *symbol = (dwk_gdb_symbol){.slot = slot};
    symbol->name_offset = dwk_read_u32(&r);
    symbol->uses_offset = dwk_read_u32(&r);
    if (symbol->name_offset == 0 && symbol->uses_offset == 0)
        return DWK_NOT_FOUND;
    r = reader_at(index->section, (uint64_t)index->pool_offset + symbol->name_offset);
    symbol->name = dwk_read_string(&r);
    if (!dwk_reader_ok(&r))
        return dwki_section_fail(index->section, DWK_E_TRUNCATED,
                                 "symbol's name runs past the index", offset, symbol->name_offset,
                                 error);
    r = reader_at(index->section, (uint64_t)index->pool_offset + symbol->uses_offset);
    uint32_t count = dwk_read_u32(&r);
    if (!dwk_reader_ok(&r) || count > dwk_reader_left(&r) / 4)
        return dwki_section_fail(index->section, DWK_E_TRUNCATED,
                                 "symbol's units run past the index", offset, symbol->uses_offset,
                                 error);
    symbol->use_count = count;
    return DWK_OK;
}

static uint32_t hash_name(uint32_t version, const char *name)
{
    uint32_t hash = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        bool folds = version >= 5 && *c >= 'A' && *c <= 'Z';
        hash = hash * 67 + (folds ? *c | 0x20U : *c) - 113;
    }
    return hash;
}

dwk_status dwk_gdb_index_find(const dwk_gdb_index *index, const char *name, dwk_gdb_symbol *symbol,
                              dwk_error *error)
{
    uint32_t mask = index->slot_count - 1;
    uint32_t hash = hash_name(index->version, name);
    uint32_t step = ((hash * 17) & mask) | 1;
    for (uint32_t probes = 0; probes < index->slot_count; probes++) {
        if (probes > MAX_PROBES)
            return dwki_section_fail(index->section, DWK_E_LIMIT,
                                     "name collides with more than 1,024 others",
                                     index->slots_offset, hash, error);
        DWKI_TRY(dwk_gdb_index_slot(index, (hash + probes * step) & mask, symbol, error));
        if (strcmp(symbol->name, name) == 0)
            return DWK_OK;
    }
    return DWK_NOT_FOUND;
}

bool dwk_gdb_symbol_use(const dwk_gdb_index *index, const dwk_gdb_symbol *symbol, uint32_t number,
                        dwk_gdb_use *use)
{
    if (number >= symbol->use_count)
        return false;
    dwk_reader r = reader_at(index->section, (uint64_t)index->pool_offset + symbol->uses_offset +
                                                 4 * ((uint64_t)number + 1));
    uint32_t raw = dwk_read_u32(&r);
    *use = (dwk_gdb_use){
        .raw = raw, .unit = raw & 0xffffff, .kind = (raw >> 28) & 7, .is_static = raw >> 31};
    return true;
}
