/* Wraps sections in a relocatable ELF object whose addresses are final, which is what LLVM's JITs
 * give a debugger too. libelf writes only to files, so the few records are written here. */
#include <dwarf/highlevel/jit.h>
#include <dwki/write.h>

#include <elf.h>

static const uint16_t elf_machines[] = {
    [DWK_ARCH_X86] = EM_386,
    [DWK_ARCH_X86_64] = EM_X86_64,
    [DWK_ARCH_ARM] = EM_ARM,
    [DWK_ARCH_AARCH64] = EM_AARCH64,
    [DWK_ARCH_RISCV32] = EM_RISCV,
    [DWK_ARCH_RISCV64] = EM_RISCV,
    [DWK_ARCH_PPC] = EM_PPC,
    [DWK_ARCH_PPC64] = EM_PPC64,
    [DWK_ARCH_S390X] = EM_S390,
    [DWK_ARCH_S390] = EM_S390,
    [DWK_ARCH_MIPS] = EM_MIPS,
    [DWK_ARCH_MIPS64] = EM_MIPS,
    [DWK_ARCH_LOONGARCH32] = EM_LOONGARCH,
    [DWK_ARCH_LOONGARCH64] = EM_LOONGARCH,
    [DWK_ARCH_SPARC] = EM_SPARC,
    [DWK_ARCH_SPARC64] = EM_SPARCV9,
    [DWK_ARCH_M68K] = EM_68K,
    [DWK_ARCH_BPF] = EM_BPF,
};

/* The sections that every object has. One string table names sections and the symbol. */
enum {
    TEXT = 1,
    SYMBOLS,
    STRINGS,
    FIRST_GIVEN,
    MAX_GIVEN = 64,
};

typedef struct jit_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, offset, size, name_offset, entry_size;
} jit_section;

static void write_word(dwk_writer *out, uint64_t value)
{
    dwk_write_unsigned(out, value, out->encoding.address_size);
}

static void align_to_word(dwk_writer *out)
{
    while (out->size % out->encoding.address_size != 0)
        dwki_write_byte(out, 0);
}

/* Returns where the offset of the section headers goes. */
static size_t write_file_header(dwk_writer *out, uint16_t machine, size_t section_count)
{
    bool is_64 = out->encoding.address_size == 8;
    uint8_t ident[EI_NIDENT] = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3};
    ident[EI_CLASS] = is_64 ? ELFCLASS64 : ELFCLASS32;
    ident[EI_DATA] = out->encoding.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    ident[EI_VERSION] = EV_CURRENT;
    dwki_write_bytes(out, ident, sizeof ident);
    dwki_write_unsigned(out, ET_REL, 2);
    dwki_write_unsigned(out, machine, 2);
    dwki_write_unsigned(out, EV_CURRENT, 4);
    write_word(out, 0); /* no entry point */
    write_word(out, 0); /* no program headers */
    size_t headers_field = out->size;
    write_word(out, 0);
    dwki_write_unsigned(out, 0, 4); /* no flags */
    dwki_write_unsigned(out, is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
    dwki_write_unsigned(out, 0, 4); /* the size and count of program headers */
    dwki_write_unsigned(out, is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
    dwki_write_unsigned(out, section_count, 2);
    dwki_write_unsigned(out, STRINGS, 2);
    return headers_field;
}

/* A symbol at the start of its section. The two classes order the fields differently. */
static void write_symbol(dwk_writer *out, uint32_t name, unsigned info, unsigned section,
                         uint64_t size)
{
    bool is_64 = out->encoding.address_size == 8;
    dwki_write_unsigned(out, name, 4);
    if (!is_64) {
        write_word(out, 0);
        write_word(out, size);
    }
    dwki_write_byte(out, info);
    dwki_write_byte(out, STV_DEFAULT);
    dwki_write_unsigned(out, section, 2);
    if (is_64) {
        write_word(out, 0);
        write_word(out, size);
    }
}

static void write_tables(dwk_writer *out, const char *symbol, jit_section *sections, size_t count)
{
    align_to_word(out);
    sections[SYMBOLS].offset = out->size;
    write_symbol(out, 0, 0, SHN_UNDEF, 0);
    sections[SYMBOLS].entry_size = out->size - sections[SYMBOLS].offset;
    write_symbol(out, 1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), TEXT, sections[TEXT].size);
    sections[SYMBOLS].size = out->size - sections[SYMBOLS].offset;

    sections[STRINGS].offset = out->size;
    dwki_write_byte(out, 0);
    dwki_write_string(out, symbol);
    for (size_t i = TEXT; i < count; i++) {
        sections[i].name_offset = out->size - sections[STRINGS].offset;
        dwki_write_string(out, sections[i].name);
    }
    sections[STRINGS].size = out->size - sections[STRINGS].offset;
}

static void write_section_header(dwk_writer *out, const jit_section *section)
{
    dwk_write_unsigned(out, section->name_offset, 4);
    dwki_write_unsigned(out, section->type, 4);
    write_word(out, section->flags);
    write_word(out, section->address);
    write_word(out, section->offset);
    write_word(out, section->size);
    dwki_write_unsigned(out, section->link, 4);
    dwki_write_unsigned(out, section->info, 4);
    write_word(out, section->entry_size ? out->encoding.address_size : section->type != SHT_NULL);
    write_word(out, section->entry_size);
}

static bool check_jit_options(dwk_writer *out, const dwk_jit_object_options *options)
{
    unsigned address_size = out->encoding.address_size;
    if (out->size != 0 || (address_size != 4 && address_size != 8))
        return dwki_misuse(out, "an object needs an empty writer, with addresses of 4 or 8 bytes",
                           address_size);
    if (options->arch >= DWKI_COUNT(elf_machines) || elf_machines[options->arch] == EM_NONE)
        return dwki_writer_fail(out, DWK_E_UNSUPPORTED, "no JIT object is known for architecture",
                                options->arch);
    if (!options->name || options->range.end <= options->range.begin)
        return dwki_misuse(out, "the code needs a name and a size", options->range.begin);
    if (options->section_count > MAX_GIVEN)
        return dwki_misuse(out, "too many sections", options->section_count);
    for (size_t i = 0; i < options->section_count; i++) {
        dwk_section_id id = options->sections[i].id;
        bool repeats = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            repeats = repeats || options->sections[earlier].id == id;
        if (repeats || !dwk_section_name(id))
            return dwki_misuse(out, "a section is unknown, or given twice", id);
    }
    return true;
}

dwk_status dwk_jit_object_write(dwk_writer *out, const dwk_jit_object_options *options,
                                dwk_error *error)
{
    dwk_jit_object_options known;
    if (!dwki_writer_options(out, &known, sizeof known, options) || !check_jit_options(out, &known))
        return dwk_writer_status(out, error);
    size_t count = FIRST_GIVEN + known.section_count;
    size_t headers_field = write_file_header(out, elf_machines[known.arch], count);
    jit_section sections[FIRST_GIVEN + MAX_GIVEN] = {
        [TEXT] = {.name = ".text",
                  .type = known.code ? SHT_PROGBITS : SHT_NOBITS,
                  .flags = SHF_ALLOC | SHF_EXECINSTR,
                  .address = known.range.begin,
                  .offset = out->size,
                  .size = known.range.end - known.range.begin},
        [SYMBOLS] = {.name = ".symtab", .type = SHT_SYMTAB, .link = STRINGS, .info = 1},
        [STRINGS] = {.name = ".strtab", .type = SHT_STRTAB}};
    if (known.code)
        dwki_write_bytes(out, known.code, (size_t)sections[TEXT].size);
    for (size_t i = 0; i < known.section_count; i++) {
        const dwk_section_bytes *given = &known.sections[i];
        align_to_word(out);
        sections[FIRST_GIVEN + i] = (jit_section){.name = dwk_section_name(given->id),
                                                  .type = SHT_PROGBITS,
                                                  .flags = given->address ? SHF_ALLOC : 0,
                                                  .address = given->address,
                                                  .offset = out->size,
                                                  .size = given->bytes.size};
        dwk_write_bytes(out, given->bytes);
    }
    write_tables(out, known.name, sections, count);
    align_to_word(out);
    dwki_patch_unsigned(out, headers_field, out->size, out->encoding.address_size);
    for (size_t i = 0; i < count; i++)
        write_section_header(out, &sections[i]);
    return dwk_writer_status(out, error);
}
