#include "symbols.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* Of those at one address, the largest comes last, and then the last in the file's table. */
static int compare_symbols(const void *left, const void *right)
{
    const listed_symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address > b->address ? 1 : -1;
    if (a->symbol->size != b->symbol->size)
        return a->symbol->size > b->symbol->size ? 1 : -1;
    return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

/* The top byte may hold a memory tag. A kernel's addresses have ones there. */
static uint64_t untagged(uint64_t address)
{
    const uint64_t top_byte = (uint64_t)0xff << 56;
    return address >> 55 & 1 ? address | top_byte : address & ~top_byte;
}

dwk_status symbolizer_list_symbols(const dwk_object *object, bool untag, symbol_list *list,
                                   dwk_error *error)
{
    const dwk_symbol *symbol;
    size_t total = 0;
    dwk_status status;
    while ((status = dwk_object_symbol_by_index(object, total, &symbol, error)) == DWK_OK)
        total++;
    *list = (symbol_list){tool_must_have(calloc(total + 1, sizeof *list->items)), 0};
    const dwk_object_info *info = dwk_object_get_info(object);
    const char *file = NULL;
    for (size_t i = 0; i < total && dwk_object_symbol_by_index(object, i, &symbol, NULL) == DWK_OK;
         i++) {
        const dwk_object_section *section = dwk_object_section_by_index(object, symbol->section);
        if (symbol->kind == DWK_SYMBOL_FILE)
            file = symbol->name[0] ? symbol->name : NULL;
        if (symbol->kind > DWK_SYMBOL_DATA || !symbol->name[0] || !section ||
            !(section->flags & DWK_OBJECT_SECTION_ALLOCATED))
            continue;
        uint64_t address = untag ? untagged(symbol->address) : symbol->address;
        /* In a linked file, the next section may be one with no symbols, such as the PLT. */
        uint64_t furthest = info->made_up_addresses ? UINT64_MAX : section->address + section->size;
        /* Windows puts no underscore before the name of a `vectorcall` function. */
        bool is_whole = info->format == DWK_OBJECT_FORMAT_COFF && strstr(symbol->name, "@@");
        list->items[list->count++] =
            (listed_symbol){.address = address,
                            .end = symbol->size ? address + symbol->size : furthest,
                            .symbol = symbol,
                            .name = is_whole ? symbol->stored_name : symbol->name,
                            .file = symbol->flags & DWK_SYMBOL_IS_GLOBAL ? NULL : file};
    }
    qsort(list->items, list->count, sizeof *list->items, compare_symbols);
    return status == DWK_END ? DWK_OK : status;
}

const listed_symbol *symbolizer_symbol_at(const symbol_list *list, uint64_t address)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < list->items[low - 1].end ? &list->items[low - 1] : NULL;
}
