/* An ELF file's headers. libelf is used here alone, and only while the file is opened. */
#include "elf/elf_file.h"

#include <errno.h>
#include <gelf.h>

enum {
    COMPRESS_ZSTD = 2,
};

/* libelf's error numbers are private, so `errno` is what tells that its malloc failed. */
static dwk_status fail_libelf(dwk_error *error, const char *what)
{
    if (errno == ENOMEM)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    dwki_fail(error, DWK_E_MALFORMED, what);
    int number = elf_errno();
    if (error && number != 0)
        error->detail = elf_errmsg(number);
    return DWK_E_MALFORMED;
}

static dwk_object_kind kind_of(unsigned type)
{
    switch (type) {
    case ET_REL: return DWK_OBJECT_KIND_RELOCATABLE;
    case ET_EXEC: return DWK_OBJECT_KIND_EXECUTABLE;
    case ET_DYN: return DWK_OBJECT_KIND_SHARED;
    case ET_CORE: return DWK_OBJECT_KIND_CORE;
    default: return DWK_OBJECT_KIND_OTHER;
    }
}

static void describe(dwk_object *object, const GElf_Ehdr *header)
{
    dwk_object_info *info = &object->info;
    const dwki_elf_machine *machine = dwki_elf_machine_of(header->e_machine);
    bool wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    info->format = DWK_OBJECT_FORMAT_ELF;
    info->kind = kind_of(header->e_type);
    info->machine = header->e_machine;
    info->arch = machine->arch[wide];
    info->address_size = wide ? 8 : 4;
    info->big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
    info->entry = header->e_entry;
    info->machine_flags = header->e_flags;
    info->format_name = machine->format_name[2 * wide + info->big_endian];
    if (!info->format_name)
        info->format_name = wide ? "elf64-unknown" : "elf32-unknown";
    object->short_addresses = info->machine == EM_AVR || info->machine == EM_MSP430;
}

static uint32_t section_flags(const GElf_Shdr *header)
{
    bool no_bits = header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL;
    return (header->sh_flags & SHF_ALLOC ? DWK_OBJECT_SECTION_ALLOCATED : 0U) |
           (header->sh_flags & SHF_EXECINSTR ? DWK_OBJECT_SECTION_CODE : 0U) |
           (header->sh_flags & SHF_WRITE ? DWK_OBJECT_SECTION_WRITABLE : 0U) |
           (header->sh_flags & SHF_TLS ? DWK_OBJECT_SECTION_TLS : 0U) |
           (header->sh_flags & SHF_GROUP ? DWK_OBJECT_SECTION_GROUPED : 0U) |
           (no_bits ? DWK_OBJECT_SECTION_NO_BITS : 0U);
}

/* A bad header is reported when the section is loaded, so that it costs that section alone. */
static void read_compression_header(const dwk_object *object, dwki_object_section *section)
{
    unsigned word = object->info.address_size;
    dwk_reader r = dwki_file_reader(object, section->public.file_offset, section->public.size);
    uint32_t type = dwk_read_u32(&r);
    dwk_reader_skip(&r, word - 4);
    section->public.size = dwk_read_unsigned(&r, word);
    section->alignment = dwk_read_unsigned(&r, word);
    section->compression_header_size = 3 * word;
    section->compression = DWKI_UNKNOWN_COMPRESSION;
    if (dwk_reader_ok(&r) && (type == ELFCOMPRESS_ZLIB || type == COMPRESS_ZSTD))
        section->compression = type == COMPRESS_ZSTD ? DWKI_ZSTD : DWKI_ZLIB;
}

/* Notes are held by a section and by a segment. Beyond that, overlapping ones are left out, since
 * they would multiply the work of reading. */
static dwk_bytes take_notes(dwk_object *object, uint64_t offset, uint64_t size)
{
    dwk_bytes notes = dwki_clip(object->info.bytes, offset, size);
    object->note_bytes += notes.size;
    return object->note_bytes / 2 <= object->info.bytes.size ? notes : (dwk_bytes){NULL, 0};
}

static dwk_status add_section(dwk_object *object, const GElf_Shdr *header, dwk_bytes names,
                              dwk_error *error)
{
    dwki_object_section section = {
        .public = {.name = dwki_table_string(names, header->sh_name),
                   .flags = section_flags(header),
                   .address = header->sh_flags & SHF_ALLOC ? header->sh_addr : 0,
                   .size = header->sh_type == SHT_NULL ? 0 : header->sh_size,
                   .stored_size = header->sh_size,
                   .file_offset = header->sh_offset},
        .alignment = header->sh_addralign,
        .elf = {.type = header->sh_type, .link = header->sh_link, .info = header->sh_info},
    };
    if ((header->sh_flags & SHF_COMPRESSED) && !(section.public.flags & DWK_OBJECT_SECTION_NO_BITS))
        read_compression_header(object, &section);
    if (header->sh_type == SHT_NOTE && object->info.build_id.size == 0)
        object->info.build_id =
            dwki_elf_build_id(take_notes(object, header->sh_offset, header->sh_size),
                              header->sh_addralign, object->info.big_endian);
    return dwki_add_section(object, section, error);
}

static dwk_status read_section_names(const dwk_object *object, Elf *elf, dwk_bytes *names,
                                     dwk_error *error)
{
    size_t index = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &index) != 0 || !gelf_getshdr(elf_getscn(elf, index), &header))
        return fail_libelf(error, "cannot find the names of the sections");
    if (index == SHN_UNDEF)
        return DWK_OK;
    dwk_reader reader = dwki_file_reader(object, header.sh_offset, header.sh_size);
    *names = dwki_trim_strings(dwk_reader_rest(&reader));
    return dwki_check_reader(&reader, "the section names run past the end of the file", error);
}

/* A linked file may keep its relocations, but they have been applied. */
static void link_relocations(dwk_object *object)
{
    dwki_object_section *sections = object->sections.items;
    for (size_t i = object->sections.count; i-- > 1;) {
        uint32_t index = sections[i].elf.info;
        if (!dwki_elf_holds_relocations(&sections[i]) || index >= object->sections.count)
            continue;
        sections[i].elf.next_relocations = sections[index].elf.first_relocations;
        sections[index].elf.first_relocations = (uint32_t)i;
        sections[index].public.flags |= DWK_OBJECT_SECTION_RELOCATED;
    }
}

/* A cubin calls itself a program, but the driver has yet to place and relocate its sections. */
static bool is_unplaced_cubin(const dwk_object *object)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        if (object->sections.items[i].public.address != 0)
            return false;
    }
    return object->info.machine == EM_CUDA && object->info.kind == DWK_OBJECT_KIND_EXECUTABLE;
}

static dwk_status read_sections(dwk_object *object, Elf *elf, const GElf_Ehdr *file,
                                dwk_error *error)
{
    size_t count = 0;
    if (file->e_shoff == 0)
        return DWK_OK;
    if (elf_getshdrnum(elf, &count) != 0)
        return fail_libelf(error, "cannot count the sections");
    /* libelf counts none if they are cut off. A core file is of use without them. */
    if (count == 0 && (file->e_shnum != 0 || file->e_type == ET_REL) && file->e_type != ET_CORE)
        return dwki_fail_at(error, DWK_E_TRUNCATED,
                            "the section headers run past the end of the file", file->e_shoff);
    if (count == 0)
        return DWK_OK;

    dwk_bytes names = {NULL, 0};
    DWKI_TRY(read_section_names(object, elf, &names, error));
    DWKI_TRY(DWKI_RESERVE(object->memory, &object->sections, count, error));
    for (size_t i = 0; i < count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(elf, i), &header))
            return fail_libelf(error, "cannot read a section header");
        DWKI_TRY(add_section(object, &header, names, error));
    }
    if (is_unplaced_cubin(object))
        object->info.kind = DWK_OBJECT_KIND_RELOCATABLE;
    if (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE)
        link_relocations(object);
    return DWK_OK;
}

static dwk_status add_notes(dwk_object *object, const GElf_Phdr *header, dwk_error *error)
{
    dwki_note_segment notes = {take_notes(object, header->p_offset, header->p_filesz),
                               header->p_align};
    if (object->sections.count == 0 && object->info.build_id.size == 0)
        object->info.build_id =
            dwki_elf_build_id(notes.bytes, notes.alignment, object->info.big_endian);
    return DWKI_PUSH(object->memory, &object->notes, error, notes);
}

static dwk_status read_segments(dwk_object *object, Elf *elf, dwk_error *error)
{
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0)
        return fail_libelf(error, "cannot count the program headers");
    dwk_segment frame_header = {0}, arm_index = {0};
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return fail_libelf(error, "cannot read a program header");
        dwk_segment segment = {header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz,
                               header.p_flags & (PF_X | PF_W | PF_R)};
        if (header.p_type == PT_LOAD && segment.size > 0)
            DWKI_TRY(DWKI_PUSH(object->memory, &object->segments, error, segment));
        else if (header.p_type == PT_NOTE)
            DWKI_TRY(add_notes(object, &header, error));
        else if (header.p_type == PT_GNU_EH_FRAME)
            frame_header = segment;
        else if (header.p_type == PT_ARM_EXIDX && object->info.machine == EM_ARM)
            arm_index = segment;
        object->info.is_dynamic |= header.p_type == PT_DYNAMIC;
    }
    object->info.eh_frame_hdr = frame_header.address;
    return object->sections.count <= 1
               ? dwki_elf_add_frame_sections(object, &frame_header, &arm_index, error)
               : DWK_OK;
}

static dwk_status read_with_libelf(dwk_object *object, Elf *elf, dwk_error *error)
{
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return fail_libelf(error, "the ELF header is damaged or cut short");
    describe(object, &header);
    DWKI_TRY(read_sections(object, elf, &header, error));
    return object->info.kind == DWK_OBJECT_KIND_RELOCATABLE || header.e_phnum == 0
               ? DWK_OK
               : read_segments(object, elf, error);
}

static dwk_status start_libelf(void)
{
    elf_version(EV_CURRENT);
    return DWK_OK;
}

static dwk_status read_headers(dwk_object *object, dwk_error *error)
{
    static dwki_once started = DWKI_ONCE_STATIC_INIT;
    DWKI_TRY(DWKI_ONCE(&started, start_libelf(), error));
    errno = 0;
    /* libelf takes writable bytes, but reading headers does not write to them. */
    Elf *elf = elf_memory((char *)object->info.bytes.data, object->info.bytes.size);
    dwk_status status = read_with_libelf(object, elf, error);
    elf_end(elf);
    return status;
}

dwk_status dwki_elf_table(const dwk_object *object, size_t index, dwk_bytes *data, dwk_error *error)
{
    /* Loading a relocated section needs the tables, so one that is both would wait for itself. */
    if (index >= object->sections.count || object->sections.items[index].relocatable)
        return dwki_fail(error, DWK_E_MALFORMED,
                         "a table of symbols, strings or relocations is not where its link says");
    return dwk_object_section_data(object, index, data, error);
}

const dwki_format dwki_elf_format = {read_headers, dwki_elf_read_symbols, dwki_elf_read_relocations,
                                     dwki_elf_read_pointers};
