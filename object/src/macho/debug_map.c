/* The stabs in which a Mach-O linker says which object each function and variable came from. */
#include "macho/macho.h"

enum {
    STAB_GLOBAL = 0x20,
    STAB_FUNCTION = 0x24,
    STAB_STATIC = 0x26,
    STAB_STATIC_BSS = 0x28,
    STAB_OBJECT = 0x66,
};

/* A global variable's stab has no address, so that comes from its ordinary symbol. */
static dwk_status add_global(const dwk_object *object, const char *name, dwk_error *error)
{
    const dwk_symbol *symbol;
    dwk_status status = dwk_object_symbol_by_name(object, name, &symbol, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    return DWKI_PUSH(object->memory, &object->caches->map_symbols, error,
                     (dwk_debug_map_symbol){.name = name, .address = symbol->address});
}

static dwk_status add_stab(const dwk_object *object, const dwki_macho_symbol *stab,
                           dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    if (stab->type == STAB_OBJECT)
        return DWKI_PUSH(object->memory, &caches->map, error,
                         (dwk_debug_map_entry){.path = stab->name, .modified = stab->value});
    if (caches->map.count == 0)
        return DWK_OK;
    dwk_debug_map_entry *entry = &caches->map.items[caches->map.count - 1];
    size_t before = caches->map_symbols.count;
    const char *name = dwki_without_underscore(stab->name);
    if (stab->type == STAB_GLOBAL) {
        DWKI_TRY(add_global(object, name, error));
    } else if (stab->type == STAB_FUNCTION && !stab->name[0]) {
        /* A second stab, with no name, gives the function's size. */
        if (entry->symbol_count > 0)
            caches->map_symbols.items[before - 1].size = stab->value;
    } else if (stab->type == STAB_FUNCTION || stab->type == STAB_STATIC ||
               stab->type == STAB_STATIC_BSS) {
        DWKI_TRY(DWKI_PUSH(object->memory, &caches->map_symbols, error,
                           (dwk_debug_map_symbol){.name = name, .address = stab->value}));
    }
    entry->symbol_count += caches->map_symbols.count - before;
    return DWK_OK;
}

static int compare_addresses(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_debug_map_symbol *)left)->address,
                            ((const dwk_debug_map_symbol *)right)->address);
}

static dwk_status read_map(const dwk_object *object, dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    caches->map.count = caches->map_symbols.count = 0;
    dwk_reader table;
    DWKI_TRY(dwki_symbol_table_reader(object, &table, error));
    while (dwk_reader_left(&table) > 0) {
        dwki_macho_symbol stab = dwki_macho_read_symbol(object, &table);
        DWKI_TRY(add_stab(object, &stab, error));
    }
    dwk_debug_map_symbol *symbols = caches->map_symbols.items;
    for (size_t i = 0; symbols && i < caches->map.count; i++) {
        size_t count = caches->map.items[i].symbol_count;
        DWKI_TRY(
            dwki_sort(object->memory, symbols, count, sizeof *symbols, compare_addresses, error));
        caches->map.items[i].symbols = symbols;
        symbols += count;
    }
    return DWK_OK;
}

dwk_status dwk_object_debug_map_by_index(const dwk_object *object, size_t index,
                                         const dwk_debug_map_entry **entry, dwk_error *error)
{
    if (object->info.format != DWK_OBJECT_FORMAT_MACHO || object->info.kind == DWK_OBJECT_KIND_DSYM)
        return DWK_END;
    dwki_once *once = &object->caches->map_once;
    DWKI_TRY(dwki_in_file(object->info.name,
                          DWKI_ONCE(once, read_map(object, &once->outcome), error), error));
    if (index >= object->caches->map.count)
        return DWK_END;
    *entry = &object->caches->map.items[index];
    return DWK_OK;
}
