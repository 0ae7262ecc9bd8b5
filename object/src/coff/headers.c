/* The headers of a PE image, a COFF object or a big object. */
#include "coff/coff.h"

enum {
    FILE_HEADER_SIZE = 20,
    SECTION_HEADER_SIZE = 40,
    FILE_DLL = 0x2000,
    MAGIC_PE32_PLUS = 0x20b,
    DEBUG_DIRECTORY = 6,
    DEBUG_CODEVIEW = 2,
    GUID_SIZE = 16,

    SECTION_CODE = 0x20,
    SECTION_UNINITIALIZED = 0x80,
    SECTION_NOT_LINKED = 0xa00,
    SECTION_COMDAT = 0x1000,
    SECTION_MANY_RELOCATIONS = 0x01000000,
    SECTION_EXECUTE = 0x20000000,
};

#define SECTION_WRITE 0x80000000U
#define BIG_OBJECT_CLASS "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"

typedef struct file_header {
    uint32_t section_count;
    uint64_t image_base;
    uint32_t debug_address; /* of the debug directory, from the image base */
    uint32_t debug_size;
} file_header;

/* Where an image's COFF header is, or 0 if the bytes are not an image. */
static uint64_t image_header_offset(dwk_bytes bytes)
{
    dwk_reader r = dwk_reader_begin(dwki_clip(bytes, 0x3c, 4), false);
    uint64_t offset = dwk_read_u32(&r);
    dwk_bytes signature = dwki_clip(bytes, offset, 4);
    return DWKI_BYTES_START(bytes, "MZ") && DWKI_BYTES_START(signature, "PE\0\0") ? offset + 4 : 0;
}

static bool is_big_object(dwk_bytes bytes)
{
    return DWKI_BYTES_START(bytes, "\0\0\xff\xff") &&
           DWKI_BYTES_START(dwki_clip(bytes, 12, GUID_SIZE), BIG_OBJECT_CLASS);
}

bool dwki_is_coff(dwk_bytes bytes)
{
    /* An object has no magic: it starts with its machine, and has no optional header. */
    bool object = bytes.size >= FILE_HEADER_SIZE &&
                  dwki_coff_machine_of((uint32_t)(bytes.data[1] << 8 | bytes.data[0])) &&
                  bytes.data[16] == 0 && bytes.data[17] == 0;
    return object || is_big_object(bytes) || image_header_offset(bytes) != 0;
}

static void read_optional_header(dwk_object *object, dwk_reader r, file_header *header)
{
    unsigned word = dwk_read_u16(&r) == MAGIC_PE32_PLUS ? 8 : 4;
    object->info.address_size = (uint8_t)word;
    dwk_reader_skip(&r, 30 - word);
    header->image_base = dwk_read_unsigned(&r, word);
    dwk_reader_skip(&r, 44 + 4 * word);
    if (dwk_read_u32(&r) <= DEBUG_DIRECTORY)
        return;
    dwk_reader_skip(&r, 8 * DEBUG_DIRECTORY);
    header->debug_address = dwk_read_u32(&r);
    header->debug_size = dwk_read_u32(&r);
}

static void read_file_header(dwk_object *object, dwk_reader *r, file_header *header)
{
    uint64_t image_offset = image_header_offset(object->info.bytes);
    dwk_reader_seek(r, image_offset);
    object->info.machine = dwk_read_u16(r);
    header->section_count = dwk_read_u16(r);
    dwk_reader_skip(r, 4); /* the time */
    object->symbol_table.offset = dwk_read_u32(r);
    object->symbol_table.count = dwk_read_u32(r);
    object->symbol_table.entry_size = DWKI_COFF_SYMBOL_SIZE;
    uint16_t optional_size = dwk_read_u16(r);
    uint16_t flags = dwk_read_u16(r);
    dwk_reader optional = dwk_reader_split(r, optional_size);
    if (image_offset != 0) {
        object->info.kind = flags & FILE_DLL ? DWK_OBJECT_KIND_SHARED : DWK_OBJECT_KIND_EXECUTABLE;
        read_optional_header(object, optional, header);
    }
}

static void read_big_header(dwk_object *object, dwk_reader *r, file_header *header)
{
    dwk_reader_seek(r, 6);
    object->info.machine = dwk_read_u16(r);
    dwk_reader_seek(r, 44);
    header->section_count = dwk_read_u32(r);
    object->symbol_table.offset = dwk_read_u32(r);
    object->symbol_table.count = dwk_read_u32(r);
    object->symbol_table.entry_size = DWKI_COFF_BIG_SYMBOL_SIZE;
}

/* The strings follow the symbols, and start with their own size. */
static void find_strings(dwk_object *object)
{
    if (object->symbol_table.offset == 0) {
        object->symbol_table.count = 0;
        return;
    }
    uint64_t offset =
        object->symbol_table.offset + object->symbol_table.count * object->symbol_table.entry_size;
    dwk_reader r = dwki_file_reader(object, offset, 4);
    object->symbol_table.strings =
        dwki_trim_strings(dwki_clip(object->info.bytes, offset, dwk_read_u32(&r)));
}

/* A long name is `/` and its offset in the strings in decimal, or `//` and that in base 64. */
static dwk_status resolve_long_name(const dwk_object *object, const char **name, dwk_error *error)
{
    bool base_64 = (*name)[1] == '/';
    const char *digits =
        base_64 ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" : "0123456789";
    uint64_t offset = 0;
    for (const char *c = *name + 1 + base_64; *c; c++) {
        const char *digit = strchr(digits, *c);
        if (!digit)
            return DWK_OK;
        offset = offset * (base_64 ? 64 : 10) + (uint64_t)(digit - digits);
    }
    if (offset >= object->symbol_table.strings.size)
        return dwki_fail(error, DWK_E_TRUNCATED, "a section's name is outside the string table");
    *name = dwki_table_string(object->symbol_table.strings, offset);
    return DWK_OK;
}

static uint32_t section_flags(const dwk_object_section *section, uint32_t flags)
{
    bool debug = dwki_starts_with(section->name, ".debug") ||
                 dwki_starts_with(section->name, ".zdebug_") || (flags & SECTION_NOT_LINKED);
    bool no_bits =
        section->file_offset == 0 || ((flags & SECTION_UNINITIALIZED) && section->stored_size == 0);
    return (debug ? 0U : DWK_OBJECT_SECTION_ALLOCATED) |
           (flags & (SECTION_CODE | SECTION_EXECUTE) ? DWK_OBJECT_SECTION_CODE : 0U) |
           (flags & SECTION_WRITE ? DWK_OBJECT_SECTION_WRITABLE : 0U) |
           (flags & SECTION_COMDAT ? DWK_OBJECT_SECTION_GROUPED : 0U) |
           (no_bits ? DWK_OBJECT_SECTION_NO_BITS : 0U);
}

static void place_in_object(const dwk_object *object, dwki_object_section *section, uint32_t flags)
{
    section->public.size = section->public.stored_size;
    section->alignment = (uint64_t)1 << (flags >> 20 & 15) >> 1;
    if ((flags & SECTION_MANY_RELOCATIONS) && section->relocations.count == UINT16_MAX) {
        /* The first record holds the count, itself included. */
        dwk_reader first = dwki_file_reader(object, section->relocations.offset, 4);
        section->relocations.count = dwk_read_u32(&first) - 1;
        section->relocations.offset += DWKI_COFF_RELOCATION_SIZE;
    }
    if (section->relocations.count > 0)
        section->public.flags |= DWK_OBJECT_SECTION_RELOCATED;
}

/* An image pads what it stores, and leaves out trailing zeros. */
static void place_in_image(dwk_object_section *section, uint64_t address, uint32_t size)
{
    bool allocated = section->flags & DWK_OBJECT_SECTION_ALLOCATED;
    section->address = allocated ? address : 0;
    if (size != 0 && size < section->stored_size)
        section->stored_size = size;
    section->size = allocated && size != 0 ? size : section->stored_size;
}

static dwk_status read_section(dwk_object *object, dwk_reader *r, uint64_t image_base,
                               dwk_error *error)
{
    dwki_object_section section = {0};
    dwk_object_section *public = &section.public;
    dwk_bytes name = dwk_read_bytes(r, DWKI_COFF_NAME_SIZE);
    uint32_t loaded_size = dwk_read_u32(r);
    uint32_t address = dwk_read_u32(r);
    public->stored_size = dwk_read_u32(r);
    public->file_offset = dwk_read_u32(r);
    section.relocations.offset = dwk_read_u32(r);
    dwk_reader_skip(r, 4); /* COFF's own line numbers */
    section.relocations.count = dwk_read_u16(r);
    dwk_reader_skip(r, 2);
    uint32_t flags = dwk_read_u32(r);

    public->name = dwki_copy_text(&object->arena, name, error);
    if (!public->name)
        return DWK_E_NO_MEMORY;
    if (public->name[0] == '/')
        DWKI_TRY(resolve_long_name(object, &public->name, error));
    public->flags = section_flags(public, flags);
    if (object->info.kind == DWK_OBJECT_KIND_RELOCATABLE)
        place_in_object(object, &section, flags);
    else
        place_in_image(public, image_base + address, loaded_size);
    return dwki_add_section(object, section, error);
}

static dwk_bytes image_bytes(const dwk_object *object, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwk_object_section *section = &object->sections.items[i].public;
        if (address - section->address < section->stored_size)
            return dwki_clip(object->info.bytes,
                             section->file_offset + (address - section->address), size);
    }
    return (dwk_bytes){NULL, 0};
}

/* The GUID of the debug directory's CodeView record, or NULL. */
static const uint8_t *find_guid(const dwk_object *object, const file_header *header)
{
    dwk_reader r = dwk_reader_begin(
        image_bytes(object, header->image_base + header->debug_address, header->debug_size), false);
    while (dwk_reader_left(&r) > 0) {
        dwk_reader_skip(&r, 12); /* flags, time and version */
        uint32_t type = dwk_read_u32(&r);
        dwk_reader_skip(&r, 4); /* the record's size */
        uint32_t address = dwk_read_u32(&r);
        dwk_reader_skip(&r, 4); /* its offset in the file */
        if (type != DEBUG_CODEVIEW)
            continue;
        dwk_bytes record = image_bytes(object, header->image_base + address, 4 + GUID_SIZE);
        bool has_guid = record.size == 4 + GUID_SIZE && DWKI_BYTES_START(record, "RSDS");
        return has_guid ? record.data + 4 : NULL;
    }
    return NULL;
}

/* `--build-id` writes a GUID, which starts with three little-endian numbers. */
static dwk_status read_build_id(dwk_object *object, const file_header *header, dwk_error *error)
{
    static const uint8_t order[GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t *guid = find_guid(object, header);
    if (!guid)
        return DWK_OK;
    uint8_t *id = dwki_arena_allocate(&object->arena, GUID_SIZE, 1, error);
    if (!id)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < GUID_SIZE; i++)
        id[i] = guid[order[i]];
    object->info.build_id = (dwk_bytes){id, GUID_SIZE};
    return DWK_OK;
}

static dwk_status read_headers(dwk_object *object, dwk_error *error)
{
    dwk_object_info *info = &object->info;
    info->format = DWK_OBJECT_FORMAT_COFF;
    info->kind = DWK_OBJECT_KIND_RELOCATABLE;
    file_header header = {0};
    dwk_reader r = dwk_reader_begin(info->bytes, false);
    if (is_big_object(info->bytes))
        read_big_header(object, &r, &header);
    else
        read_file_header(object, &r, &header);
    dwk_reader sections =
        dwk_reader_split(&r, (uint64_t)header.section_count * SECTION_HEADER_SIZE);
    DWKI_TRY(dwki_check_reader(&r, "the COFF headers run past the end of the file", error));

    const dwki_coff_machine *machine = dwki_coff_machine_of(info->machine);
    info->arch = machine ? machine->arch : DWK_ARCH_UNKNOWN;
    info->format_name = machine ? machine->format_name : "COFF-<unknown arch>";
    if (info->address_size == 0)
        info->address_size = machine ? machine->address_size : 4;
    find_strings(object);
    while (dwk_reader_left(&sections) > 0)
        DWKI_TRY(read_section(object, &sections, header.image_base, error));
    return read_build_id(object, &header, error);
}

const dwki_format dwki_coff_format = {read_headers, dwki_coff_read_symbols,
                                      dwki_coff_read_relocations, NULL};
