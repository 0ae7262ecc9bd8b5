#include "macho/macho.h"

enum {
    TYPE_STAB = 0xe0,
    TYPE_PLACE = 0x0e,
    TYPE_EXTERNAL = 0x01,
    PLACE_ABSOLUTE = 0x02,
    PLACE_SECTION = 0x0e,
    DESCRIPTION_WEAK = 0xc0,
};

dwki_macho_symbol dwki_macho_read_symbol(const dwk_object *object, dwk_reader *table)
{
    dwki_macho_symbol symbol;
    symbol.name = dwki_table_string(object->symbol_table.strings, dwk_read_u32(table));
    symbol.type = dwk_read_u8(table);
    symbol.section = dwk_read_u8(table);
    symbol.description = dwk_read_u16(table);
    symbol.value = dwk_read_unsigned(table, object->info.address_size);
    return symbol;
}

static dwk_symbol_kind kind_in(const dwk_object_section *section, const dwki_macho_symbol *entry)
{
    /* The assembler's labels start with one of these, and names from source with `_`. */
    bool label = entry->name[0] == 'L' || dwki_starts_with(entry->name, "ltmp");
    if (label && !(entry->type & TYPE_EXTERNAL))
        return DWK_SYMBOL_MARKER;
    /* `__mh_execute_header` claims the first section, and lies before it. */
    if (entry->value < section->address)
        return DWK_SYMBOL_MARKER;
    return section->flags & DWK_OBJECT_SECTION_CODE ? DWK_SYMBOL_FUNCTION : DWK_SYMBOL_DATA;
}

static dwk_symbol convert(const dwk_object *object, const dwki_macho_symbol *entry)
{
    dwk_symbol symbol = {.name = dwki_without_underscore(entry->name),
                         .stored_name = entry->name,
                         .section = DWK_NO_SECTION};
    if (entry->type & TYPE_STAB) {
        symbol.kind = DWK_SYMBOL_MARKER;
        return symbol;
    }
    unsigned place = entry->type & TYPE_PLACE;
    const dwk_object_section *section =
        dwk_object_section_by_index(object, (size_t)entry->section - 1);
    if (place == PLACE_SECTION && section) {
        symbol.section = section->index;
        symbol.kind = kind_in(section, entry);
    }
    if (place == PLACE_SECTION || place == PLACE_ABSOLUTE) {
        symbol.address = entry->value;
        symbol.flags |= DWK_SYMBOL_IS_DEFINED;
    }
    if (entry->type & TYPE_EXTERNAL)
        symbol.flags |= DWK_SYMBOL_IS_GLOBAL;
    if (entry->description & DESCRIPTION_WEAK)
        symbol.flags |= DWK_SYMBOL_IS_WEAK;
    return symbol;
}

dwk_status dwki_macho_read_symbols(const dwk_object *object, dwk_error *error)
{
    dwk_reader table;
    DWKI_TRY(dwki_symbol_table_reader(object, &table, error));
    dwki_symbol_array *symbols = &object->caches->symbols;
    DWKI_TRY(DWKI_RESERVE(object->memory, symbols, (size_t)object->symbol_table.count, error));
    while (dwk_reader_left(&table) > 0) {
        dwki_macho_symbol entry = dwki_macho_read_symbol(object, &table);
        symbols->items[symbols->count++] = convert(object, &entry);
    }
    return DWK_OK;
}
