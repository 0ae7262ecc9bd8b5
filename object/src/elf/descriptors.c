/* In the first 64-bit PowerPC ABI, a function's symbol names a descriptor in `.opd`, which starts
 * with the address of its code. */
#include "elf/elf_file.h"

enum {
    DESCRIPTOR_SIZE = 24,
};

static void follow(const dwk_object *object, dwk_bytes descriptors, uint64_t offset,
                   dwk_symbol *symbol)
{
    dwk_reader reader =
        dwk_reader_begin(dwki_clip(descriptors, offset, 8), object->info.big_endian);
    uint64_t address = dwk_read_u64(&reader);
    const dwk_object_section *code = dwk_object_section_at(object, address);
    if (!dwk_reader_ok(&reader) || !code || !(code->flags & DWK_OBJECT_SECTION_CODE))
        return;
    symbol->address = address;
    symbol->section = code->index;
    /* Old compilers give the descriptor's size. */
    symbol->size = symbol->size == DESCRIPTOR_SIZE ? 0 : symbol->size;
}

dwk_status dwki_elf_follow_descriptors(const dwk_object *object, dwk_error *error)
{
    const dwk_object_section *found = dwk_object_section_by_name(object, ".opd", 0);
    if (!found || found->stored_size == 0 ||
        (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE && !object->info.made_up_addresses))
        return DWK_OK;
    const dwki_object_section *section = &object->sections.items[found->index];
    uint8_t *data = NULL;
    dwk_status status = dwki_copy_section(object, section, &data, error);
    /* The relocations of a descriptor's other words are of types that do not matter here. */
    if (status == DWK_OK && dwki_relocate(object, section, data, NULL) == DWK_E_NO_MEMORY)
        status = dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    dwki_symbol_array *symbols = &object->caches->symbols;
    for (size_t i = 0; status == DWK_OK && i < symbols->count; i++) {
        dwk_symbol *symbol = &symbols->items[i];
        if (symbol->kind == DWK_SYMBOL_FUNCTION && symbol->section == found->index)
            follow(object, (dwk_bytes){data, (size_t)found->size}, symbol->address - found->address,
                   symbol);
    }
    dwki_release(object->memory, data);
    return status;
}
