/* What a file tells of its variables beyond DWARF: their first values, and which of them the
 * dynamic loader may move. */
#include "open/file_source.h"
#include "sections/context/exports.h"

#include <dwki/mem.h>

enum {
    ELF_SYMBOL_TYPE_MASK = 0xf,
    ELF_OBJECT_SYMBOL = 1,
};

/* Empty if it is absent or damaged. */
static dwk_reader read_section(const dwk_object *object, const char *name)
{
    const dwk_object_section *section = dwk_object_section_by_name(object, name, 0);
    dwk_bytes bytes = {0};
    if (section)
        (void)dwk_object_section_data(object, section->index, &bytes, NULL);
    return dwk_reader_begin(bytes, dwk_object_get_info(object)->big_endian);
}

/* Leaves `name` NULL unless the symbol is a variable that the file defines. */
static dwki_export read_symbol(dwk_reader *symbols, dwk_reader names, unsigned word)
{
    dwki_export symbol = {0};
    dwk_reader_seek(&names, dwk_read_u32(symbols));
    if (word == 4) {
        symbol.address = dwk_read_u32(symbols);
        symbol.size = dwk_read_u32(symbols);
    }
    uint8_t type = dwk_read_u8(symbols) & ELF_SYMBOL_TYPE_MASK;
    dwk_reader_skip(symbols, 1);
    bool is_defined = dwk_read_u16(symbols) != 0;
    if (word == 8) {
        symbol.address = dwk_read_u64(symbols);
        symbol.size = dwk_read_u64(symbols);
    }
    /* A table that ends in a zero needs no search for the end of each name. */
    dwk_bytes name = dwk_reader_rest(&names);
    if (type == ELF_OBJECT_SYMBOL && is_defined && symbol.size > 0 && name.size > 0 &&
        name.data[name.size - 1] == 0)
        symbol.name = (const char *)name.data;
    return symbol;
}

/* Each architecture numbers its relocations differently, so they are told by where they apply. */
static void read_relocations(const dwk_object *object, const char *section, bool has_addends,
                             dwki_export_table *symbols)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    const dwk_object_section *slots = dwk_object_section_by_name(object, ".got", 0);
    bool is_program = dwk_object_section_by_name(object, ".interp", 0) != NULL;
    unsigned word = info->address_size;
    for (dwk_reader entries = read_section(object, section); dwk_reader_left(&entries) > 0;) {
        uint64_t place = dwk_read_unsigned(&entries, word);
        uint64_t index = dwk_read_unsigned(&entries, word) >> (word == 8 ? 32 : 8);
        uint64_t addend = has_addends ? dwk_read_unsigned(&entries, word) : 0;
        if (!dwk_reader_ok(&entries))
            break;
        if (index >= symbols->count || addend != 0)
            continue;
        if (slots && place - slots->address < slots->size)
            symbols->items[index].slot = place;
        else if (is_program && place == symbols->items[index].address)
            symbols->items[index].is_copy = true;
    }
}

dwk_status dwki_file_exports(void *state, dwki_arena *arena, dwki_export_table *table,
                             dwk_error *error)
{
    const dwk_object *object = ((dwki_file_source *)state)->object;
    unsigned word = dwk_object_get_info(object)->address_size;
    dwk_reader symbols = read_section(object, ".dynsym"), names = read_section(object, ".dynstr");
    dwki_export_table all = {.count = dwk_reader_left(&symbols) / (8 + 2 * word)};
    if (all.count == 0 || (word != 4 && word != 8))
        return DWK_OK;
    all.items = dwki_allocate_raw(arena->memory, all.count, sizeof *all.items, error);
    if (!all.items)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < all.count; i++)
        all.items[i] = read_symbol(&symbols, names, word);
    read_relocations(object, ".rela.dyn", true, &all);
    read_relocations(object, ".rel.dyn", false, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].name)
            all.items[table->count++] = all.items[i];
    table->items = dwki_arena_keep(arena, all.items, table->count, sizeof *all.items, error);
    dwki_release(arena->memory, all.items);
    return table->items ? DWK_OK : DWK_E_NO_MEMORY;
}

/* Other sections with no bytes are not cleared, as `.noinit`, or were stripped, as the `.data` of a
 * debug file. */
static uint64_t zeros_at(const dwk_object *object, uint64_t address)
{
    const dwk_object_section *section = dwk_object_section_at(object, address);
    bool is_cleared = section && (strstr(section->name, "bss") || strstr(section->name, "common"));
    return is_cleared ? section->address + section->size - address : 0;
}

static bool read_initial_memory(void *object, uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        dwk_bytes bytes = {0};
        bool is_stored = object &&
                         dwk_object_bytes_at(object, address + done, &bytes, NULL) == DWK_OK &&
                         bytes.size > 0;
        uint64_t held = is_stored ? bytes.size : object ? zeros_at(object, address + done) : 0;
        part = held < size - done ? (size_t)held : size - done;
        if (part == 0)
            return false;
        if (is_stored)
            memcpy((uint8_t *)buffer + done, bytes.data, part);
        else
            memset((uint8_t *)buffer + done, 0, part);
    }
    return true;
}

dwk_memory dwk_context_initial_memory(const dwk_context *context)
{
    return (dwk_memory){read_initial_memory, (void *)dwk_context_object(context)};
}
