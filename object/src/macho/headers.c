/* A Mach-O file's header and load commands. */
#include "macho/cpu.h"
#include "macho/macho.h"

enum {
    FILE_OBJECT = 1,
    FILE_EXECUTE = 2,
    FILE_CORE = 4,
    FILE_PRELOAD = 5,
    FILE_DYLIB = 6,
    FILE_DYLINKER = 7,
    FILE_BUNDLE = 8,
    FILE_DSYM = 10,
    FILE_KEXT = 11,

    COMMAND_SEGMENT = 0x1,
    COMMAND_SYMTAB = 0x2,
    COMMAND_DYSYMTAB = 0xb,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,

    PROTECT_READ = 1,
    PROTECT_WRITE = 2,
    PROTECT_EXECUTE = 4,

    SECTION_TYPE = 0xff,
    SECTION_ZEROFILL = 0x1,
    SECTION_SYMBOL_POINTERS = 0x6,
    SECTION_LARGE_ZEROFILL = 0xc,
    SECTION_THREAD_ZEROFILL = 0x12,
    SECTION_DEBUG = 0x02000000,

    NAME_SIZE = 16,
    UUID_SIZE = 16,
    BEFORE_INDIRECT_SYMBOLS = 48,
};

#define COMMAND_CHAINED_FIXUPS 0x80000034U
#define SECTION_INSTRUCTIONS 0x80000400U

static dwk_object_kind kind_of(uint32_t type)
{
    switch (type) {
    case FILE_OBJECT: return DWK_OBJECT_KIND_RELOCATABLE;
    case FILE_EXECUTE:
    case FILE_PRELOAD: return DWK_OBJECT_KIND_EXECUTABLE;
    case FILE_DYLIB:
    case FILE_DYLINKER:
    case FILE_BUNDLE:
    case FILE_KEXT: return DWK_OBJECT_KIND_SHARED;
    case FILE_CORE: return DWK_OBJECT_KIND_CORE;
    case FILE_DSYM: return DWK_OBJECT_KIND_DSYM;
    default: return DWK_OBJECT_KIND_OTHER;
    }
}

static uint32_t section_flags(uint32_t attributes, dwk_bytes segment_name, uint64_t file_offset)
{
    uint32_t type = attributes & SECTION_TYPE;
    bool debug = (attributes & SECTION_DEBUG) || DWKI_BYTES_START(segment_name, "__DWARF\0");
    /* A dSYM lists its program's sections, at offset 0. */
    bool no_bits = type == SECTION_ZEROFILL || type == SECTION_LARGE_ZEROFILL ||
                   type == SECTION_THREAD_ZEROFILL || file_offset == 0;
    return (debug ? 0U : DWK_OBJECT_SECTION_ALLOCATED) |
           (attributes & SECTION_INSTRUCTIONS ? DWK_OBJECT_SECTION_CODE : 0U) |
           (DWKI_BYTES_START(segment_name, "__DATA") ? DWK_OBJECT_SECTION_WRITABLE : 0U) |
           (no_bits ? DWK_OBJECT_SECTION_NO_BITS : 0U);
}

/* A section's header holds only 32 bits of its offset. The rest follow from its place in its
 * segment, whose offset is whole. */
static uint64_t whole_offset(const dwk_segment *segment, uint64_t address, uint32_t stored)
{
    uint64_t skipped = address - segment->address;
    uint64_t offset = segment->file_offset + skipped;
    return skipped < segment->file_size && (uint32_t)offset == stored ? offset : stored;
}

static dwk_status read_section(dwk_object *object, dwk_reader *r, const dwk_segment *segment,
                               unsigned word, dwk_error *error)
{
    dwki_object_section section = {0};
    dwk_object_section *public = &section.public;
    dwk_bytes name = dwk_read_bytes(r, NAME_SIZE);
    dwk_bytes segment_name = dwk_read_bytes(r, NAME_SIZE);
    uint64_t address = dwk_read_unsigned(r, word);
    public->size = public->stored_size = dwk_read_unsigned(r, word);
    public->file_offset = whole_offset(segment, address, dwk_read_u32(r));
    dwk_reader_skip(r, 4); /* the alignment */
    section.relocations.offset = dwk_read_u32(r);
    section.relocations.count = dwk_read_u32(r);
    uint32_t attributes = dwk_read_u32(r);
    public->flags = section_flags(attributes, segment_name, public->file_offset);
    section.holds_slots = (attributes & SECTION_TYPE) == SECTION_SYMBOL_POINTERS;
    section.first_slot = dwk_read_u32(r);
    dwk_reader_skip(r, word);
    DWKI_TRY(dwki_check_reader(r, "a section header runs past the end of its command", error));

    public->address = public->flags & DWK_OBJECT_SECTION_ALLOCATED ? address : 0;
    if (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE && section.relocations.count > 0)
        public->flags |= DWK_OBJECT_SECTION_RELOCATED;
    public->name = dwki_copy_text(&object->arena, name, error);
    return public->name ? dwki_add_section(object, section, error) : DWK_E_NO_MEMORY;
}

static dwk_status read_segment(dwk_object *object, dwk_reader *r, unsigned word, dwk_error *error)
{
    dwk_segment segment;
    dwk_bytes name = dwk_read_bytes(r, NAME_SIZE);
    segment.address = dwk_read_unsigned(r, word);
    segment.size = dwk_read_unsigned(r, word);
    segment.file_offset = dwk_read_unsigned(r, word);
    segment.file_size = dwk_read_unsigned(r, word);
    dwk_reader_skip(r, 4); /* the most that it may be given */
    uint32_t protection = dwk_read_u32(r);
    uint32_t section_count = dwk_read_u32(r);
    dwk_reader_skip(r, 4);
    segment.flags = (protection & PROTECT_READ ? DWK_SEGMENT_READABLE : 0U) |
                    (protection & PROTECT_WRITE ? DWK_SEGMENT_WRITABLE : 0U) |
                    (protection & PROTECT_EXECUTE ? DWK_SEGMENT_EXECUTABLE : 0U);
    if (object->info.kind != DWK_OBJECT_KIND_RELOCATABLE && segment.flags != 0 &&
        segment.size > 0 && !DWKI_BYTES_START(name, "__DWARF\0"))
        DWKI_TRY(DWKI_PUSH(object->memory, &object->segments, error, segment));
    for (uint32_t i = 0; i < section_count; i++)
        DWKI_TRY(read_section(object, r, &segment, word, error));
    return DWK_OK;
}

static void read_symbol_command(dwk_object *object, dwk_reader *r)
{
    object->symbol_table.offset = dwk_read_u32(r);
    object->symbol_table.count = dwk_read_u32(r);
    object->symbol_table.entry_size = 8U + object->info.address_size;
    uint32_t strings = dwk_read_u32(r);
    object->symbol_table.strings = dwki_clip(object->info.bytes, strings, dwk_read_u32(r));
}

/* The table that a command gives by its offset and its number of entries, `skipped` bytes on. */
static dwk_bytes read_table(const dwk_object *object, dwk_reader *r, unsigned skipped,
                            uint64_t entry_size)
{
    dwk_reader_skip(r, skipped);
    uint32_t offset = dwk_read_u32(r);
    return dwki_clip(object->info.bytes, offset, dwk_read_u32(r) * entry_size);
}

static dwk_status read_command(dwk_object *object, dwk_reader *commands, dwk_error *error)
{
    uint32_t type = dwk_read_u32(commands);
    dwk_reader r = dwk_reader_split(commands, (uint64_t)dwk_read_u32(commands) - 8);
    if (type == COMMAND_SEGMENT || type == COMMAND_SEGMENT_64)
        DWKI_TRY(read_segment(object, &r, type == COMMAND_SEGMENT ? 4 : 8, error));
    else if (type == COMMAND_SYMTAB)
        read_symbol_command(object, &r);
    else if (type == COMMAND_DYSYMTAB)
        object->macho.indirect_symbols = read_table(object, &r, BEFORE_INDIRECT_SYMBOLS, 4);
    else if (type == COMMAND_CHAINED_FIXUPS)
        object->macho.chained_fixups = read_table(object, &r, 0, 1);
    else if (type == COMMAND_UUID)
        object->info.build_id = dwk_read_bytes(&r, UUID_SIZE);
    return dwki_check_reader(&r, "a load command is cut short", error);
}

static dwk_status read_headers(dwk_object *object, dwk_error *error)
{
    dwk_object_info *info = &object->info;
    info->format = DWK_OBJECT_FORMAT_MACHO;
    info->big_endian = info->bytes.data[0] == 0xfe;
    dwk_reader r = dwk_reader_begin(info->bytes, info->big_endian);
    info->address_size = dwk_read_u32(&r) & 1 ? 8 : 4;
    info->machine = dwk_read_u32(&r);
    const dwki_macho_cpu *cpu = dwki_macho_cpu_of(info->machine, dwk_read_u32(&r));
    info->arch = cpu->arch;
    info->arch_name = cpu->name;
    info->format_name = cpu->format_name;
    info->kind = kind_of(dwk_read_u32(&r));
    uint32_t command_count = dwk_read_u32(&r);
    uint32_t commands_size = dwk_read_u32(&r);
    dwk_reader_skip(&r, info->address_size); /* flags and padding */
    dwk_reader commands = dwk_reader_split(&r, commands_size);
    DWKI_TRY(dwki_check_reader(&r, "the Mach-O header runs past the end of the file", error));
    for (uint32_t i = 0; i < command_count; i++)
        DWKI_TRY(read_command(object, &commands, error));
    object->symbol_table.strings = dwki_trim_strings(object->symbol_table.strings);
    return DWK_OK;
}

const dwki_format dwki_macho_format = {read_headers, dwki_macho_read_symbols,
                                       dwki_macho_read_relocations, dwki_macho_read_pointers};
