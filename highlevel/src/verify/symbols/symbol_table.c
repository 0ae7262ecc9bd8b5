#include "verify/symbols/symbol_table.h"

#include "open/file_source.h"

#include <dwki/ascii.h>

#include <string.h>

enum {
    DIGIT_BITS = 11,
    MOST_AT_ONE_ADDRESS = 256,
    NEIGHBOURS = 8,
    LONGEST_COMPARED = 4096,
};

/* A radix sort: comparing would take a tenth of a run. Gives whichever array has the result. */
static dwki_listed_symbol *sort_symbols(dwki_listed_symbol *items, dwki_listed_symbol *spare,
                                        size_t count)
{
    const uint64_t digit = (1 << DIGIT_BITS) - 1;
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= items[i].address ^ items[0].address;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift & digit) == 0)
            continue;
        size_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(items[i].address >> shift & digit) + 1]++;
        for (size_t i = 1; i < digit + 1; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[items[i].address >> shift & digit]++] = items[i];
        dwki_listed_symbol *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

typedef DWKI_ARRAY(dwki_listed_symbol) symbol_array;

static dwk_status keep_sorted(symbol_array *found, dwki_arena *arena, dwki_symbol_list *list,
                              dwk_error *error)
{
    dwki_listed_symbol *kept = dwki_arena_allocate(arena, found->count, sizeof *kept, error);
    if (!kept)
        return DWK_E_NO_MEMORY;
    const dwki_listed_symbol *sorted = sort_symbols(found->items, kept, found->count);
    if (sorted != kept && found->count > 0)
        memcpy(kept, sorted, found->count * sizeof *kept);
    *list = (dwki_symbol_list){kept, found->count};
    return DWK_OK;
}

/* HWASan puts a tag in the top byte of a variable's symbol, and not of its DIE. */
static bool is_tagged(const dwk_object *holder, const dwk_symbol *symbol)
{
    const dwk_object_section *section = symbol->kind == DWK_SYMBOL_DATA && symbol->address >> 56
                                            ? dwk_object_section_by_index(holder, symbol->section)
                                            : NULL;
    return section && symbol->address - section->address > section->size;
}

/* A table that cannot be read leaves nothing to compare with. */
static dwk_status build_table(const void *program, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    dwki_symbol_table *table = *result = dwki_arena_allocate(arena, 1, sizeof *table, error);
    if (!table)
        return DWK_E_NO_MEMORY;
    table->program = program;
    table->holder = dwki_file_symbol_holder(dwki_file_of(program));
    symbol_array placed = {0}, thread_locals = {0};
    dwk_status status = DWK_OK;
    const dwk_symbol *symbol;
    for (size_t i = 0;
         status == DWK_OK && dwk_object_symbol_by_index(table->holder, i, &symbol, NULL) == DWK_OK;
         i++) {
        symbol_array *array = symbol->kind == DWK_SYMBOL_TLS ? &thread_locals : &placed;
        if ((symbol->flags & DWK_SYMBOL_IS_DEFINED) && symbol->kind <= DWK_SYMBOL_TLS &&
            symbol->name[0] && !is_tagged(table->holder, symbol))
            status = DWKI_PUSH(arena->memory, array, error,
                               (dwki_listed_symbol){symbol->address, symbol});
    }
    if (status == DWK_OK)
        status = keep_sorted(&placed, arena, &table->placed, error);
    if (status == DWK_OK)
        status = keep_sorted(&thread_locals, arena, &table->thread_locals, error);
    dwki_release(arena->memory, placed.items);
    dwki_release(arena->memory, thread_locals.items);
    return status;
}

/* WebAssembly's code and data have addresses of their own. Clang gives only the low half of an
 * address on AVR. An unrelocated object has everything at 0. */
static bool is_comparable(const dwki_unit_state *s, const dwk_object *object)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    return info->format != DWK_OBJECT_FORMAT_WASM && !s->lacks_skeleton &&
           s->info->encoding.address_size >= info->address_size &&
           !(info->kind == DWK_OBJECT_KIND_RELOCATABLE && dwki_is_overlaid(s->program, 0));
}

const dwki_symbol_table *dwki_unit_symbols(dwki_unit_state *s)
{
    static const dwki_cache cache = {build_table};
    const dwk_object *object = s->symbols ? NULL : dwk_context_object(s->program);
    void *table;
    if (!object || !is_comparable(s, object))
        return s->symbols;
    if (dwki_context_cached(s->program, &cache, &table, NULL) == DWK_OK)
        s->symbols = table;
    else
        dwki_verify_out_of_memory(s->v);
    return s->symbols;
}

static size_t count_up_to(dwki_symbol_list all, uint64_t address)
{
    return dwki_count_up_to(all.items, all.count, sizeof *all.items,
                            offsetof(dwki_listed_symbol, address), address);
}

dwki_symbol_list dwki_symbols_at(dwki_symbol_list all, uint64_t address)
{
    size_t end = count_up_to(all, address), first = end;
    while (first > 0 && all.items[first - 1].address == address &&
           end - first < MOST_AT_ONE_ADDRESS)
        first--;
    return (dwki_symbol_list){all.items + first, end - first};
}

dwki_symbol_list dwki_symbols_around(dwki_symbol_list all, uint64_t address)
{
    size_t middle = count_up_to(all, address);
    size_t first = middle > NEIGHBOURS ? middle - NEIGHBOURS : 0;
    size_t end = all.count - middle > NEIGHBOURS ? middle + NEIGHBOURS : all.count;
    return (dwki_symbol_list){all.items + first, end - first};
}

dwki_symbol_list dwki_symbols_from(dwki_symbol_list all, uint64_t address)
{
    size_t first = address > 0 ? count_up_to(all, address - 1) : 0;
    return (dwki_symbol_list){all.items + first, all.count - first};
}

const dwk_symbol *dwki_symbol_holding(dwki_symbol_list all, dwk_symbol_kind kind, uint64_t address)
{
    dwki_symbol_list near = dwki_symbols_around(all, address);
    for (size_t i = near.count; i-- > 0;) {
        const dwk_symbol *symbol = near.items[i].symbol;
        if (symbol->kind == kind && address - symbol->address < symbol->size)
            return symbol;
    }
    return NULL;
}

static uint64_t hash_name(const char *name)
{
    size_t size = strnlen(name, LONGEST_COMPARED);
    uint64_t hash = size, word = 0;
    for (; size > sizeof word; name += sizeof word, size -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = dwki_hash_mix(hash, word);
    }
    for (size_t i = 0; i < size; i++)
        word = word << 8 | (uint8_t)name[i];
    return dwki_hash_mix(hash, word);
}

static dwk_status add_names(dwki_memory *memory, dwki_symbol_list list, dwki_hash_set *names,
                            dwk_error *error)
{
    for (size_t i = 0; i < list.count; i++) {
        const dwk_symbol *symbol = list.items[i].symbol;
        DWKI_TRY(dwki_hash_add(memory, names, hash_name(symbol->name), symbol, error));
    }
    return DWK_OK;
}

static dwk_status build_names(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const dwki_symbol_table *table = owner;
    dwki_hash_set names = {0}, *kept = *result = dwki_arena_allocate(arena, 1, sizeof *kept, error);
    dwk_status status =
        kept ? add_names(arena->memory, table->placed, &names, error) : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        status = add_names(arena->memory, table->thread_locals, &names, error);
    if (status == DWK_OK) {
        *kept = names;
        kept->slots =
            dwki_arena_keep(arena, names.slots, names.capacity, sizeof *names.slots, error);
        status = kept->slots ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, names.slots);
    return status;
}

const dwk_symbol *dwki_symbol_named(const dwki_symbol_table *table, const char *name, size_t *probe)
{
    static const dwki_cache cache = {build_names};
    void *names;
    if (!name || dwki_slot_cached(table->program, (_Atomic(void *) *)&table->names, &cache, table,
                                  &names, NULL) != DWK_OK)
        return NULL;
    uint64_t hash = hash_name(name);
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(names, hash, probe)) != NULL;) {
        const dwk_symbol *symbol = slot->item;
        if (strncmp(symbol->name, name, LONGEST_COMPARED) == 0)
            return symbol;
    }
    return NULL;
}

const char *dwki_symbol_name_of(const dwk_die *die)
{
    const char *name;
    return dwk_die_linkage_name(die, &name, NULL) == DWK_OK ||
                   dwk_die_name(die, &name, NULL) == DWK_OK
               ? name
               : NULL;
}

static bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || name[1] == 'D');
}

/* Whether the digits just before `at` give `size`, as they do before each part of a mangled name.
 */
static bool follows_length(const char *symbol, const char *at, size_t size)
{
    for (; size > 0; size /= 10, at--) {
        if (at == symbol || at[-1] != (char)('0' + size % 10))
            return false;
    }
    return true;
}

static bool holds_name(const char *symbol, const char *name, bool any_prefix)
{
    size_t length = strnlen(symbol, LONGEST_COMPARED), size = strnlen(name, LONGEST_COMPARED);
    bool is_part = is_mangled(symbol) && !is_mangled(name);
    const char *arguments = is_part ? memchr(name, '<', size) : NULL;
    size = arguments ? (size_t)(arguments - name) : size;
    const char *at = symbol;
    for (int tries = 0; size > 0 && tries < NEIGHBOURS &&
                        (at = memmem(at, length - (size_t)(at - symbol), name, size)) != NULL;
         tries++, at++) {
        bool starts = at == symbol || at[-1] == '.' || (any_prefix && !dwki_is_digit(at[-1]));
        bool ends =
            size == LONGEST_COMPARED || strchr(".@$", at[size]) || strcmp(at + size, "_") == 0;
        if ((starts && ends) || (is_part && follows_length(symbol, at, size)))
            return true;
    }
    return false;
}

bool dwki_symbol_is_of(const dwk_symbol *symbol, const char *name)
{
    return name && holds_name(symbol->name, name, false);
}

const dwk_symbol *dwki_symbol_matching(dwki_symbol_list list, const char *name)
{
    for (size_t i = 0; name && i < list.count; i++) {
        if (strncmp(list.items[i].symbol->name, name, LONGEST_COMPARED) == 0)
            return list.items[i].symbol;
    }
    for (size_t i = 0; name && i < list.count; i++) {
        if (holds_name(list.items[i].symbol->name, name, true))
            return list.items[i].symbol;
    }
    /* Folded code may have more names than were looked at. */
    return name && list.count == MOST_AT_ONE_ADDRESS ? list.items[0].symbol : NULL;
}
