/* The pointers in data that the linker or the loader has yet to fill in. */
#include "relocation.h"

typedef struct unlinked_section {
    const dwk_object *object;
    const dwk_object_section *section;
    dwk_bytes stored;
} unlinked_section;

dwk_object_pointer dwki_pointer_to(const dwk_symbol *symbol, uint64_t addend)
{
    bool named =
        symbol->name[0] && symbol->kind != DWK_SYMBOL_SECTION && symbol->kind != DWK_SYMBOL_MARKER;
    if (!(symbol->flags & DWK_SYMBOL_IS_DEFINED))
        return (dwk_object_pointer){.symbol = named ? symbol->name : NULL,
                                    .flags = DWK_OBJECT_POINTER_IMPORTED};
    return (dwk_object_pointer){.symbol = named && addend == 0 ? symbol->name : NULL,
                                .target = symbol->address + addend};
}

dwk_status dwki_add_pointer(const dwk_object *object, uint64_t place, dwk_object_pointer pointer,
                            dwk_error *error)
{
    pointer.place = place;
    return DWKI_PUSH(object->memory, &object->caches->pointers, error, pointer);
}

static dwk_status add_relocated(void *user, const dwki_relocation *relocation, dwk_error *error)
{
    const unlinked_section *in = user;
    const dwki_symbol_array *symbols = &in->object->caches->symbols;
    const dwki_rule *rule = &relocation->rule;
    if (relocation->symbol >= symbols->count || rule->action == DWKI_SUBTRACT)
        return DWK_OK;
    uint64_t addend = rule->action == DWKI_GOT_SLOT ? 0 : (uint64_t)relocation->addend;
    if (relocation->addend_in_place && rule->action != DWKI_GOT_SLOT) {
        dwk_reader field = dwk_reader_begin(dwki_clip(in->stored, relocation->offset, 8),
                                            in->object->info.big_endian);
        addend += (uint64_t)dwk_read_signed(&field, rule->field);
    }
    dwk_object_pointer pointer = dwki_pointer_to(&symbols->items[relocation->symbol], addend);
    if (rule->action == DWKI_GOT_SLOT)
        pointer.flags |= DWK_OBJECT_POINTER_TO_SLOT;
    return dwki_add_pointer(in->object, in->section->address + relocation->offset, pointer, error);
}

/* Damage costs only the pointers that it hides, so nothing but want of memory is a failure. */
static dwk_status only_fatal(dwk_status status)
{
    return status == DWK_E_NO_MEMORY ? status : DWK_OK;
}

static dwk_status read_unlinked(const dwk_object *object, dwk_error *error)
{
    const uint32_t wanted = DWK_OBJECT_SECTION_ALLOCATED | DWK_OBJECT_SECTION_RELOCATED;
    DWKI_TRY(dwki_load_symbols(object, error));
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwki_object_section *section = &object->sections.items[i];
        const dwk_object_section *public = &section->public;
        if ((public->flags & wanted) != wanted)
            continue;
        unlinked_section in = {
            object, public,
            dwki_clip(object->info.bytes, public->file_offset, public->stored_size)};
        DWKI_TRY(only_fatal(object->format->read_relocations(
            object, section, (dwki_relocation_visitor){add_relocated, &in}, error)));
        /* Sections may share their relocations. Each takes at least a byte of the file. */
        if (object->caches->pointers.count > object->info.bytes.size)
            break;
    }
    return DWK_OK;
}

static int compare_places(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_object_pointer *)left)->place,
                            ((const dwk_object_pointer *)right)->place);
}

static dwk_status index_pointers(const dwk_object *object, dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    caches->pointers.count = 0;
    if (object->format->read_pointers)
        DWKI_TRY(only_fatal(object->format->read_pointers(object, error)));
    if (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE)
        DWKI_TRY(only_fatal(read_unlinked(object, error)));
    return dwki_sort(object->memory, caches->pointers.items, caches->pointers.count,
                     sizeof(dwk_object_pointer), compare_places, error);
}

dwk_status dwk_object_pointer_in(const dwk_object *object, dwk_range places,
                                 const dwk_object_pointer **pointer, dwk_error *error)
{
    dwki_object_caches *caches = object->caches;
    dwki_once *once = &caches->pointers_once;
    DWKI_TRY(DWKI_ONCE(once, index_pointers(object, &once->outcome), error));
    size_t before = places.begin == 0
                        ? 0
                        : dwki_count_up_to(caches->pointers.items, caches->pointers.count,
                                           sizeof(dwk_object_pointer),
                                           offsetof(dwk_object_pointer, place), places.begin - 1);
    if (before == caches->pointers.count || caches->pointers.items[before].place >= places.end)
        return DWK_NOT_FOUND;
    *pointer = &caches->pointers.items[before];
    return DWK_OK;
}
