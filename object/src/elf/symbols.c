#include "elf/elf_file.h"

/* 0 if there is none. */
static size_t find_table(const dwk_object *object, uint32_t type)
{
    for (size_t i = 1; i < object->sections.count; i++) {
        if (object->sections.items[i].elf.type == type)
            return i;
    }
    return 0;
}

static Elf64_Sym read_entry(dwk_reader *r, bool wide)
{
    Elf64_Sym entry = {.st_name = dwk_read_u32(r)};
    if (!wide) {
        entry.st_value = dwk_read_u32(r);
        entry.st_size = dwk_read_u32(r);
    }
    entry.st_info = dwk_read_u8(r);
    entry.st_other = dwk_read_u8(r);
    entry.st_shndx = dwk_read_u16(r);
    if (wide) {
        entry.st_value = dwk_read_u64(r);
        entry.st_size = dwk_read_u64(r);
    }
    return entry;
}

static dwk_symbol_kind kind_of(const Elf64_Sym *entry, const char *name)
{
    switch (ELF64_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC: return DWK_SYMBOL_FUNCTION;
    case STT_OBJECT:
    case STT_COMMON: return DWK_SYMBOL_DATA;
    case STT_TLS: return DWK_SYMBOL_TLS;
    case STT_SECTION: return DWK_SYMBOL_SECTION;
    case STT_FILE: return DWK_SYMBOL_FILE;
    default: break;
    }
    bool marker = name[0] == '$' || dwki_starts_with(name, ".L");
    return marker && ELF64_ST_BIND(entry->st_info) == STB_LOCAL ? DWK_SYMBOL_MARKER
                                                                : DWK_SYMBOL_OTHER;
}

static uint8_t flags_of(const Elf64_Sym *entry)
{
    unsigned binding = ELF64_ST_BIND(entry->st_info);
    return (uint8_t)((entry->st_shndx != SHN_UNDEF ? DWK_SYMBOL_IS_DEFINED : 0) |
                     (binding != STB_LOCAL ? DWK_SYMBOL_IS_GLOBAL : 0) |
                     (binding == STB_WEAK ? DWK_SYMBOL_IS_WEAK : 0));
}

static void place(const dwk_object *object, const Elf64_Sym *entry, dwk_symbol *symbol)
{
    const dwk_object_info *info = &object->info;
    symbol->address = entry->st_shndx == SHN_COMMON ? 0 : entry->st_value;
    uint64_t mode_bits = symbol->address & dwk_arch_abi(info->arch)->mode_bits;
    if (symbol->kind == DWK_SYMBOL_FUNCTION && mode_bits) {
        symbol->address -= mode_bits;
        symbol->flags |= DWK_SYMBOL_HAD_MODE_BIT;
    }
    if (info->kind == DWK_OBJECT_KIND_RELOCATABLE && symbol->section != DWK_NO_SECTION &&
        symbol->kind != DWK_SYMBOL_TLS)
        symbol->address += object->sections.items[symbol->section].public.address;
}

static size_t entry_size(const dwk_object *object)
{
    return object->info.address_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

dwk_symbol dwki_elf_symbol(const dwk_object *object, const dwki_elf_symbol_table *table,
                           size_t position)
{
    bool big_endian = object->info.big_endian;
    size_t size = entry_size(object);
    dwk_reader reader =
        dwk_reader_begin((dwk_bytes){table->entries.data + position * size, size}, big_endian);
    Elf64_Sym entry = read_entry(&reader, object->info.address_size == 8);
    uint32_t index = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : SHN_UNDEF;
    if (entry.st_shndx == SHN_XINDEX) {
        reader = dwk_reader_begin(dwki_clip(table->large_indexes, 4 * (uint64_t)position, 4),
                                  big_endian);
        index = dwk_read_u32(&reader);
    }
    const char *name = dwki_table_string(table->names, entry.st_name);
    dwk_symbol symbol = {
        .name = name,
        .stored_name = name,
        .size = entry.st_size,
        .section = index != SHN_UNDEF && index < object->sections.count ? index : DWK_NO_SECTION,
        .kind = kind_of(&entry, name),
        .flags = flags_of(&entry),
    };
    place(object, &entry, &symbol);
    return symbol;
}

dwk_status dwki_elf_symbol_table_open(const dwk_object *object, uint32_t type,
                                      dwki_elf_symbol_table *table, dwk_error *error)
{
    *table = (dwki_elf_symbol_table){0};
    size_t index = find_table(object, type);
    if (!index)
        return DWK_OK;
    DWKI_TRY(dwki_elf_table(object, index, &table->entries, error));
    DWKI_TRY(dwki_elf_table(object, object->sections.items[index].elf.link, &table->names, error));
    size_t extension = find_table(object, SHT_SYMTAB_SHNDX);
    if (extension && object->sections.items[extension].elf.link == index)
        DWKI_TRY(dwki_elf_table(object, extension, &table->large_indexes, error));
    table->names = dwki_trim_strings(table->names);
    table->count = table->entries.size / entry_size(object);
    return DWK_OK;
}

dwk_status dwki_elf_read_symbols(const dwk_object *object, dwk_error *error)
{
    dwki_elf_symbol_table table;
    DWKI_TRY(dwki_elf_symbol_table_open(
        object, find_table(object, SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM, &table, error));
    dwki_symbol_array *symbols = &object->caches->symbols;
    DWKI_TRY(DWKI_RESERVE(object->memory, symbols, table.count, error));
    for (; symbols->count < table.count; symbols->count++)
        symbols->items[symbols->count] = dwki_elf_symbol(object, &table, symbols->count);
    return object->info.machine == EM_PPC64 ? dwki_elf_follow_descriptors(object, error) : DWK_OK;
}
