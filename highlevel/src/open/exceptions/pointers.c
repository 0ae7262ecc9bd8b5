#include "open/exceptions/pointers.h"

#include <dwarf/highlevel/open.h>

#include <elf.h>

typedef DWKI_ARRAY(dwki_relocated_pointer) pointer_array;

/* Both are sorted by `place`, which for an import is its PLT entry. */
typedef struct pointer_index {
    pointer_array pointers;
    pointer_array imports;
} pointer_index;

typedef struct elf_file {
    const dwk_object *object;
    const dwk_object_info *info;
    unsigned word; /* 4 or 8, by the file's class */
    dwki_memory *memory;
    pointer_index found;
} elf_file;

/* What dwk_object_section leaves out of a section's header. */
typedef struct section_links {
    uint32_t type;
    uint32_t link;
    uint32_t info;
} section_links;

static section_links links_of(const elf_file *file, size_t index)
{
    dwk_reader reader = dwk_reader_begin(file->info->bytes, file->info->big_endian);
    bool wide = file->word == 8;
    dwk_reader_seek(&reader, wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff));
    uint64_t table = dwk_read_unsigned(&reader, file->word);
    section_links links = {0};
    if (table == 0)
        return links;
    dwk_reader_seek(&reader, table + index * (wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr)));
    dwk_reader_skip(&reader, 4); /* the name */
    links.type = dwk_read_u32(&reader);
    dwk_reader_skip(&reader, 4 * file->word); /* flags, address, offset and size */
    links.link = dwk_read_u32(&reader);
    links.info = dwk_read_u32(&reader);
    return links;
}

/* Empty if the section cannot be read, which costs only names. */
static dwk_reader section_reader(const elf_file *file, size_t index)
{
    dwk_bytes bytes = {0};
    if (dwk_object_section_by_index(file->object, index))
        (void)dwk_object_section_data(file->object, index, &bytes, NULL);
    return dwk_reader_begin(bytes, file->info->big_endian);
}

/* A symbol as a pointer to it. `*value` is what the table stores, even for an import. */
static bool read_dynamic_symbol(const elf_file *file, size_t table, uint64_t index,
                                dwki_relocated_pointer *pointer, uint64_t *value)
{
    bool wide = file->word == 8;
    dwk_reader reader = section_reader(file, table);
    dwk_reader_seek(&reader, index * (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
    uint32_t name = dwk_read_u32(&reader);
    if (!wide) {
        *value = dwk_read_u32(&reader);
        dwk_reader_skip(&reader, 4); /* the size */
    }
    dwk_reader_skip(&reader, 2); /* the type and the visibility */
    bool imported = dwk_read_u16(&reader) == SHN_UNDEF;
    if (wide)
        *value = dwk_read_u64(&reader);

    dwk_reader names = section_reader(file, links_of(file, table).link);
    dwk_bytes text = dwk_reader_rest(&names);
    bool named = name < text.size && text.data[text.size - 1] == 0 && text.data[name] != 0;
    *pointer = (dwki_relocated_pointer){.symbol = named ? (const char *)text.data + name : NULL,
                                        .target = imported ? 0 : *value,
                                        .imported = imported};
    return dwk_reader_ok(&reader);
}

static bool read_static_symbol(const elf_file *file, uint64_t index,
                               dwki_relocated_pointer *pointer)
{
    const dwk_symbol *symbol;
    if (dwk_object_symbol_by_index(file->object, (size_t)index, &symbol, NULL) != DWK_OK)
        return false;
    bool imported = !(symbol->flags & DWK_SYMBOL_IS_DEFINED);
    bool named = symbol->kind != DWK_SYMBOL_SECTION && symbol->kind != DWK_SYMBOL_MARKER;
    *pointer = (dwki_relocated_pointer){.symbol = named ? symbol->name : NULL,
                                        .target = imported ? 0 : symbol->address,
                                        .imported = imported};
    return true;
}

/* The addend of a relocation that leaves it in the bytes. */
static uint64_t stored_addend(const elf_file *file, uint64_t place)
{
    dwk_bytes bytes = {0};
    (void)dwk_object_bytes_at(file->object, place, &bytes, NULL);
    dwk_reader reader = dwk_reader_begin(bytes, file->info->big_endian);
    return dwk_read_unsigned(&reader, file->word);
}

static dwk_status add_relocations(elf_file *file, size_t index, section_links links,
                                  dwk_error *error)
{
    bool unlinked = file->info->kind == DWK_OBJECT_KIND_RELOCATABLE;
    const dwk_object_section *section =
        dwk_object_section_by_index(file->object, unlinked ? links.info : index);
    if (!section || !(section->flags & DWK_OBJECT_SECTION_ALLOCATED) ||
        section->flags & DWK_OBJECT_SECTION_CODE)
        return DWK_OK;

    /* Little-endian MIPS64 keeps the symbol in the first half of the word. */
    bool symbol_is_low = file->info->arch == DWK_ARCH_MIPS64 && !file->info->big_endian;
    dwk_reader reader = section_reader(file, index);
    while (dwk_reader_left(&reader) > 0) {
        uint64_t place = dwk_read_unsigned(&reader, file->word) + (unlinked ? section->address : 0);
        uint64_t info = dwk_read_unsigned(&reader, file->word);
        uint64_t addend = links.type == SHT_RELA ? (uint64_t)dwk_read_signed(&reader, file->word)
                                                 : stored_addend(file, place);
        uint64_t symbol = file->word == 4 ? info >> 8 : symbol_is_low ? (uint32_t)info : info >> 32;
        dwki_relocated_pointer pointer = {0};
        uint64_t value;
        if (!dwk_reader_ok(&reader) || info == 0 ||
            (symbol != 0 &&
             !(unlinked ? read_static_symbol(file, symbol, &pointer)
                        : read_dynamic_symbol(file, links.link, symbol, &pointer, &value))))
            continue;
        pointer.place = place;
        if (!pointer.imported && addend != 0) {
            pointer.symbol = NULL;
            pointer.target += addend;
        }
        DWKI_TRY(DWKI_PUSH(file->memory, &file->found.pointers, error, pointer));
    }
    return DWK_OK;
}

static dwk_status add_imports(elf_file *file, size_t table, dwk_error *error)
{
    dwki_relocated_pointer import;
    uint64_t value = 0;
    for (uint64_t i = 1; read_dynamic_symbol(file, table, i, &import, &value); i++) {
        import.place = value;
        if (import.imported && import.symbol && value != 0)
            DWKI_TRY(DWKI_PUSH(file->memory, &file->found.imports, error, import));
    }
    return DWK_OK;
}

static dwk_status scan_sections(elf_file *file, dwk_error *error)
{
    /* Sections that overlap could otherwise have the same bytes read over and over. */
    uint64_t unread = file->info->bytes.size;
    for (size_t i = 1; i < dwk_object_section_count(file->object); i++) {
        section_links links = links_of(file, i);
        uint64_t size = dwk_object_section_by_index(file->object, i)->size;
        if ((links.type != SHT_REL && links.type != SHT_RELA && links.type != SHT_DYNSYM) ||
            size > unread)
            continue;
        unread -= size;
        DWKI_TRY(links.type == SHT_DYNSYM ? add_imports(file, i, error)
                                          : add_relocations(file, i, links, error));
    }
    return DWK_OK;
}

static int compare_places(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_relocated_pointer *)left)->place,
                            ((const dwki_relocated_pointer *)right)->place);
}

static dwk_status keep_sorted(const pointer_array *found, dwki_arena *arena, pointer_array *kept,
                              dwk_error *error)
{
    kept->items = dwki_arena_allocate(arena, found->count, sizeof *kept->items, error);
    if (!kept->items)
        return DWK_E_NO_MEMORY;
    for (; kept->count < found->count; kept->count++)
        kept->items[kept->count] = found->items[kept->count];
    return dwki_sort(arena->memory, kept->items, kept->count, sizeof *kept->items, compare_places,
                     error);
}

static dwk_status build_index(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    pointer_index *index = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    *result = index;
    elf_file file = {.object = dwk_context_object(context), .memory = arena->memory};
    file.info = file.object ? dwk_object_get_info(file.object) : NULL;
    if (!file.info || file.info->format != DWK_OBJECT_FORMAT_ELF)
        return DWK_OK;
    file.word = file.info->bytes.data[EI_CLASS] == ELFCLASS64 ? 8 : 4;

    dwk_status status = scan_sections(&file, error);
    if (status == DWK_OK)
        status = keep_sorted(&file.found.pointers, arena, &index->pointers, error);
    if (status == DWK_OK)
        status = keep_sorted(&file.found.imports, arena, &index->imports, error);
    dwki_release(file.memory, file.found.pointers.items);
    dwki_release(file.memory, file.found.imports.items);
    return status;
}

static const dwki_cache index_cache = {build_index};

static const dwki_relocated_pointer *first_in(const pointer_array *array, dwk_range places)
{
    size_t before =
        places.begin == 0
            ? 0
            : dwki_count_up_to(array->items, array->count, sizeof *array->items,
                               offsetof(dwki_relocated_pointer, place), places.begin - 1);
    return before < array->count && array->items[before].place < places.end ? &array->items[before]
                                                                            : NULL;
}

dwk_status dwki_relocated_pointer_in(const dwk_context *context, dwk_range places,
                                     dwki_relocated_pointer *pointer, dwk_error *error)
{
    void *index;
    DWKI_TRY(dwki_context_cached(context, &index_cache, &index, error));
    const dwki_relocated_pointer *found = first_in(&((pointer_index *)index)->pointers, places);
    if (found)
        *pointer = *found;
    return found ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwki_import_at(const dwk_context *context, uint64_t address, const char **symbol,
                          dwk_error *error)
{
    void *index;
    DWKI_TRY(dwki_context_cached(context, &index_cache, &index, error));
    const dwki_relocated_pointer *found =
        first_in(&((pointer_index *)index)->imports, (dwk_range){address, address + 1});
    if (found)
        *symbol = found->symbol;
    return found ? DWK_OK : DWK_NOT_FOUND;
}
