/* The pointers that the loader fills in, from a linked file's dynamic relocations and symbols. */
#include "elf/elf_file.h"

typedef struct dynamic_relocations {
    const dwk_object *object;
    dwki_elf_symbol_table symbols;
} dynamic_relocations;

static uint64_t stored_addend(const dwk_object *object, uint64_t place)
{
    dwk_bytes bytes;
    (void)dwk_object_bytes_at(object, place, &bytes, NULL);
    dwk_reader reader = dwk_reader_begin(bytes, object->info.big_endian);
    return dwk_read_unsigned(&reader, object->info.address_size);
}

static dwk_status add_relocated(void *user, const dwki_relocation *relocation, dwk_error *error)
{
    const dynamic_relocations *table = user;
    uint64_t addend = relocation->addend_in_place ? stored_addend(table->object, relocation->offset)
                                                  : (uint64_t)relocation->addend;
    dwk_object_pointer pointer = {.target =
                                      addend & dwki_address_mask(table->object->info.address_size)};
    if (relocation->symbol != DWKI_NO_SYMBOL) {
        if (relocation->symbol >= table->symbols.count)
            return DWK_OK;
        dwk_symbol symbol =
            dwki_elf_symbol(table->object, &table->symbols, (size_t)relocation->symbol);
        pointer = dwki_pointer_to(&symbol, addend);
    }
    return dwki_add_pointer(table->object, relocation->offset, pointer, error);
}

/* A program that takes the address of an imported function has its PLT entry stand for it. */
static dwk_status add_stand_ins(const dynamic_relocations *table, dwk_error *error)
{
    for (size_t i = 1; i < table->symbols.count; i++) {
        dwk_symbol symbol = dwki_elf_symbol(table->object, &table->symbols, i);
        dwk_object_pointer pointer = {.symbol = symbol.name, .target = symbol.address};
        if (!(symbol.flags & DWK_SYMBOL_IS_DEFINED) && symbol.name[0] && symbol.address != 0)
            DWKI_TRY(dwki_add_pointer(table->object, symbol.address, pointer, error));
    }
    return DWK_OK;
}

dwk_status dwki_elf_read_pointers(const dwk_object *object, dwk_error *error)
{
    if (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE)
        return DWK_OK;
    dynamic_relocations table = {.object = object};
    DWKI_TRY(dwki_elf_symbol_table_open(object, SHT_DYNSYM, &table.symbols, error));
    DWKI_TRY(add_stand_ins(&table, error));
    /* Sections that overlap could otherwise have the same bytes read over and over. */
    uint64_t unread = object->info.bytes.size;
    for (size_t i = 1; i < object->sections.count; i++) {
        const dwki_object_section *section = &object->sections.items[i];
        if (!dwki_elf_holds_relocations(section) || section->public.size > unread ||
            !(section->public.flags & DWK_OBJECT_SECTION_ALLOCATED))
            continue;
        unread -= section->public.size;
        DWKI_TRY(dwki_elf_visit_relocations(
            object, i, (dwki_relocation_visitor){add_relocated, &table}, error));
    }
    return DWK_OK;
}
