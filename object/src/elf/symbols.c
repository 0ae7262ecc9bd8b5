#include "elf/elf_file.h"

enum {
    STO_MICROMIPS = 0x80,
};

typedef struct symbol_tables {
    dwk_reader entries;
    dwk_reader large_indexes; /* SHT_SYMTAB_SHNDX, an entry for each symbol */
    dwk_bytes names;
} symbol_tables;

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
    bool function = symbol->kind == DWK_SYMBOL_FUNCTION;
    symbol->address = entry->st_shndx == SHN_COMMON ? 0 : entry->st_value;
    if (function && (info->machine == EM_ARM ||
                     (info->machine == EM_MIPS && (entry->st_other & STO_MICROMIPS))))
        symbol->address &= ~(uint64_t)1;
    if (info->kind == DWK_OBJECT_KIND_RELOCATABLE && symbol->section != DWK_NO_SECTION &&
        symbol->kind != DWK_SYMBOL_TLS)
        symbol->address += object->sections.items[symbol->section].public.address;
}

static dwk_symbol read_symbol(const dwk_object *object, symbol_tables *tables)
{
    Elf64_Sym entry = read_entry(&tables->entries, object->info.address_size == 8);
    uint32_t index = dwk_read_u32(&tables->large_indexes);
    if (entry.st_shndx != SHN_XINDEX)
        index = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : SHN_UNDEF;
    const char *name = dwki_table_string(tables->names, entry.st_name);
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

dwk_status dwki_elf_read_symbols(const dwk_object *object, dwk_error *error)
{
    size_t table = find_table(object, SHT_SYMTAB);
    table = table ? table : find_table(object, SHT_DYNSYM);
    if (!table)
        return DWK_OK;
    dwk_bytes entries;
    dwk_bytes names;
    dwk_bytes large_indexes = {NULL, 0};
    DWKI_TRY(dwki_elf_table(object, table, &entries, error));
    DWKI_TRY(dwki_elf_table(object, object->sections.items[table].elf.link, &names, error));
    size_t extension = find_table(object, SHT_SYMTAB_SHNDX);
    if (extension && object->sections.items[extension].elf.link == table)
        DWKI_TRY(dwki_elf_table(object, extension, &large_indexes, error));

    symbol_tables tables = {dwk_reader_begin(entries, object->info.big_endian),
                            dwk_reader_begin(large_indexes, object->info.big_endian),
                            dwki_trim_strings(names)};
    size_t count =
        entries.size / (object->info.address_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    dwki_symbol_array *symbols = &object->caches->symbols;
    DWKI_TRY(DWKI_RESERVE(object->memory, symbols, count, error));
    while (symbols->count < count)
        symbols->items[symbols->count++] = read_symbol(object, &tables);
    return object->info.machine == EM_PPC64 ? dwki_elf_follow_descriptors(object, error) : DWK_OK;
}
