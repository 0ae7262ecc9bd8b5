#include "coff/coff.h"

enum {
    CLASS_EXTERNAL = 2,
    CLASS_STATIC = 3,
    CLASS_FILE = 103,
    CLASS_WEAK_EXTERNAL = 105,
    TYPE_DERIVED = 0x30,
    TYPE_FUNCTION = 0x20,
    SECTION_ABSOLUTE = -1,
    MOST_SMALL_SECTIONS = 0xfeff,
};

typedef struct entry {
    dwk_bytes name;
    uint32_t value;
    int32_t section; /* from 1 */
    uint16_t type;
    uint8_t storage;
    uint8_t auxiliary_count;
} entry;

static entry read_entry(dwk_reader *r, bool big_object)
{
    entry e = {.name = dwk_read_bytes(r, DWKI_COFF_NAME_SIZE)};
    e.value = dwk_read_u32(r);
    e.section = big_object ? (int32_t)dwk_read_u32(r) : dwk_read_u16(r);
    if (!big_object && e.section > MOST_SMALL_SECTIONS)
        e.section -= 0x10000;
    e.type = dwk_read_u16(r);
    e.storage = dwk_read_u8(r);
    e.auxiliary_count = dwk_read_u8(r);
    return e;
}

/* A short name is in the entry, with no terminator if it fills it. NULL if memory ran out. */
static const char *name_of(const dwk_object *object, dwk_bytes field, dwk_error *error)
{
    dwk_reader r = dwk_reader_begin(field, false);
    if (dwk_read_u32(&r) == 0)
        return dwki_table_string(object->symbol_table.strings, dwk_read_u32(&r));
    if (field.data[field.size - 1] == 0)
        return (const char *)field.data;
    return dwki_copy_text(&object->caches->symbol_names, field, error);
}

static dwk_symbol_kind kind_of(const entry *e, const char *name, const dwk_object_section *section)
{
    if (e->storage == CLASS_FILE)
        return DWK_SYMBOL_FILE;
    if ((e->type & TYPE_DERIVED) == TYPE_FUNCTION)
        return DWK_SYMBOL_FUNCTION;
    if (e->storage == CLASS_STATIC && name[0] == '.' && section)
        return DWK_SYMBOL_SECTION;
    if (e->storage != CLASS_STATIC && e->storage != CLASS_EXTERNAL &&
        e->storage != CLASS_WEAK_EXTERNAL)
        return DWK_SYMBOL_MARKER;
    return section && !(section->flags & DWK_OBJECT_SECTION_CODE) ? DWK_SYMBOL_DATA
                                                                  : DWK_SYMBOL_OTHER;
}

static dwk_symbol convert(const dwk_object *object, const entry *e, const char *name)
{
    const dwk_object_section *section =
        e->section > 0 ? dwk_object_section_by_index(object, (size_t)e->section - 1) : NULL;
    dwk_symbol symbol = {
        .name = object->info.arch == DWK_ARCH_X86 ? dwki_without_underscore(name) : name,
        .stored_name = name,
        .section = section ? section->index : DWK_NO_SECTION,
        .kind = kind_of(e, name, section),
    };
    if (section || e->section == SECTION_ABSOLUTE) {
        symbol.address = (section ? section->address : 0) + e->value;
        symbol.flags |= DWK_SYMBOL_IS_DEFINED;
    }
    if (e->storage == CLASS_EXTERNAL)
        symbol.flags |= DWK_SYMBOL_IS_GLOBAL;
    if (e->storage == CLASS_WEAK_EXTERNAL)
        symbol.flags |= DWK_SYMBOL_IS_GLOBAL | DWK_SYMBOL_IS_WEAK;
    return symbol;
}

dwk_status dwki_coff_read_symbols(const dwk_object *object, dwk_error *error)
{
    /* Relocations count auxiliary records as symbols, so those keep their places. */
    static const dwk_symbol auxiliary = {
        .name = "", .stored_name = "", .section = DWK_NO_SECTION, .kind = DWK_SYMBOL_MARKER};
    unsigned entry_size = object->symbol_table.entry_size;
    dwk_reader table;
    DWKI_TRY(dwki_symbol_table_reader(object, &table, error));
    dwki_symbol_array *symbols = &object->caches->symbols;
    DWKI_TRY(DWKI_RESERVE(object->memory, symbols, (size_t)object->symbol_table.count, error));
    while (dwk_reader_left(&table) > 0) {
        entry e = read_entry(&table, entry_size == DWKI_COFF_BIG_SYMBOL_SIZE);
        const char *name = name_of(object, e.name, error);
        if (!name)
            return DWK_E_NO_MEMORY;
        symbols->items[symbols->count++] = convert(object, &e, name);
        for (unsigned i = 0; i < e.auxiliary_count && dwk_reader_skip(&table, entry_size); i++)
            symbols->items[symbols->count++] = auxiliary;
    }
    return dwki_check_reader(&table, "a symbol runs past the end of the symbol table", error);
}
