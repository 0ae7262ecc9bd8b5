#include "backtrace/print/symbols.h"

#include <string.h>

typedef struct function_symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    bool global;
} function_symbol;

struct dwki_function_symbols {
    size_t count;
    function_symbol items[];
};

/* Of the names for one address, the best comes last. */
static int compare_symbols(const void *left_item, const void *right_item)
{
    const function_symbol *left = left_item;
    const function_symbol *right = right_item;
    if (left->address != right->address)
        return dwki_compare_u64(left->address, right->address);
    if (left->size != right->size)
        return dwki_compare_u64(left->size, right->size);
    return left->global - right->global;
}

dwk_status dwki_function_symbols_index(const dwki_elf_image *image, const char *table,
                                       dwki_memory *memory, dwki_function_symbols **symbols,
                                       dwk_error *error)
{
    Elf64_Shdr header;
    Elf64_Shdr names_header;
    if (!dwki_elf_find(image, table, &header) ||
        !dwki_elf_header_at(image, header.sh_link, &names_header))
        return DWK_NOT_FOUND;
    dwk_bytes entries = dwki_elf_stored(image, &header);
    dwk_bytes names = dwki_elf_stored(image, &names_header);
    size_t count = entries.size / sizeof(Elf64_Sym);
    dwki_function_symbols *index =
        dwki_allocate_raw(memory, sizeof *index + count * sizeof(function_symbol), 1, error);
    if (!index)
        return DWK_E_NO_MEMORY;

    index->count = 0;
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, entries.data + i * sizeof entry, sizeof entry);
        unsigned type = ELF64_ST_TYPE(entry.st_info);
        const char *name = dwki_elf_string(names, entry.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && entry.st_shndx != SHN_UNDEF &&
            entry.st_size != 0 && *name)
            index->items[index->count++] = (function_symbol){
                entry.st_value, entry.st_size, name, ELF64_ST_BIND(entry.st_info) == STB_GLOBAL};
    }
    dwk_status status = dwki_sort(memory, index->items, index->count, sizeof(function_symbol),
                                  compare_symbols, error);
    if (status == DWK_OK)
        *symbols = index;
    else
        dwki_release(memory, index);
    return status;
}

bool dwki_function_symbol_at(const dwki_function_symbols *symbols, uint64_t address,
                             dwk_symbol_match *match)
{
    size_t before = dwki_count_up_to(symbols->items, symbols->count, sizeof(function_symbol),
                                     offsetof(function_symbol, address), address);
    if (before == 0)
        return false;
    const function_symbol *symbol = &symbols->items[before - 1];
    if (address - symbol->address >= symbol->size)
        return false;
    *match =
        (dwk_symbol_match){.name = symbol->name, .address = symbol->address, .size = symbol->size};
    return true;
}
