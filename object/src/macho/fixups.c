/* The pointers that dyld fills in. The table of indirect symbols names the slots of a GOT. With
 * chained fix-ups, a pointer's own bytes say what it will be, and how far on the next one is. */
#include "macho/macho.h"

enum {
    NO_FIXUPS_IN_PAGE = 0xffff,
    IMPORT_WITH_ADDEND = 2,
    IMPORT_WITH_WIDE_ADDEND = 3,
};

/* How one `pointer_format` packs a fix-up (mach-o/fixup-chains.h). */
typedef struct chain_format {
    uint16_t number;
    uint8_t size;
    uint8_t stride; /* the unit of the distance to the next */
    uint8_t next_shift;
    uint8_t next_bits;
    uint8_t bind_bit; /* set for an import, which the low `ordinal_bits` number */
    uint8_t ordinal_bits;
    uint8_t target_bits;
    bool target_is_offset; /* from the image's start */
    bool may_be_signed;    /* if the top bit is set, the target is an offset of 32 bits */
} chain_format;

static const chain_format chain_formats[] = {
    {1, 8, 8, 51, 11, 62, 16, 43, false, true},  /* ARM64E */
    {2, 8, 4, 51, 12, 63, 24, 36, false, false}, /* 64 */
    {3, 4, 4, 26, 5, 31, 20, 26, false, false},  /* 32 */
    {6, 8, 4, 51, 12, 63, 24, 36, true, false},  /* 64_OFFSET */
    {7, 8, 4, 51, 11, 62, 16, 43, true, true},   /* ARM64E_KERNEL */
    {9, 8, 8, 51, 11, 62, 16, 43, true, true},   /* ARM64E_USERLAND */
    {10, 8, 4, 51, 11, 62, 16, 43, false, true}, /* ARM64E_FIRMWARE */
    {12, 8, 8, 51, 11, 62, 24, 43, true, true},  /* ARM64E_USERLAND24 */
};

typedef struct chain_walk {
    const dwk_object *object;
    uint64_t image; /* the address of the Mach-O header */
    dwk_bytes imports;
    uint32_t import_format;
    dwk_bytes names;
    uint64_t budget; /* of pages and fix-ups, since segments may share their tables */
} chain_walk;

static uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & (((uint64_t)1 << count) - 1);
}

static dwk_reader reader_at(const dwk_object *object, dwk_bytes bytes, uint64_t offset)
{
    return dwk_reader_begin(dwki_clip(bytes, offset, UINT64_MAX), object->info.big_endian);
}

static dwk_object_pointer import_of(const chain_walk *walk, uint64_t ordinal)
{
    bool wide = walk->import_format == IMPORT_WITH_WIDE_ADDEND;
    unsigned size = wide ? 16 : walk->import_format == IMPORT_WITH_ADDEND ? 8 : 4;
    dwk_reader entry = reader_at(walk->object, walk->imports, ordinal * size);
    uint64_t offset = wide ? dwk_read_u64(&entry) >> 32 : dwk_read_u32(&entry) >> 9;
    const char *name = dwk_reader_ok(&entry) ? dwki_table_string(walk->names, offset) : "";
    return (dwk_object_pointer){.symbol = *name ? dwki_without_underscore(name) : NULL,
                                .flags = DWK_OBJECT_POINTER_IMPORTED};
}

static dwk_object_pointer decode(const chain_walk *walk, const chain_format *format, uint64_t word)
{
    if (word >> format->bind_bit & 1)
        return import_of(walk, low_bits(word, format->ordinal_bits));
    if (format->may_be_signed && word >> 63)
        return (dwk_object_pointer){.target = walk->image + low_bits(word, 32)};
    return (dwk_object_pointer){.target = (format->target_is_offset ? walk->image : 0) +
                                          low_bits(word, format->target_bits)};
}

static dwk_status follow_chain(chain_walk *walk, const chain_format *format, uint64_t place,
                               dwk_error *error)
{
    for (uint64_t step = 1; step != 0 && walk->budget > 0; place += step, walk->budget--) {
        dwk_reader reader = reader_at(walk->object, dwki_segment_bytes_at(walk->object, place), 0);
        uint64_t word = dwk_read_unsigned(&reader, format->size);
        if (!dwk_reader_ok(&reader))
            break;
        DWKI_TRY(dwki_add_pointer(walk->object, place, decode(walk, format, word), error));
        step = low_bits(word >> format->next_shift, format->next_bits) * format->stride;
    }
    return DWK_OK;
}

/* Reads a dyld_chained_starts_in_segment. */
static dwk_status follow_segment(chain_walk *walk, dwk_reader starts, dwk_error *error)
{
    dwk_reader_skip(&starts, 4); /* its size */
    uint64_t page_size = dwk_read_u16(&starts);
    uint16_t number = dwk_read_u16(&starts);
    uint64_t segment = walk->image + dwk_read_u64(&starts);
    dwk_reader_skip(&starts, 4); /* the largest pointer */
    uint64_t page_count = dwk_read_u16(&starts);
    const chain_format *format = NULL;
    for (size_t i = 0; i < DWKI_COUNT(chain_formats); i++)
        format = chain_formats[i].number == number ? &chain_formats[i] : format;
    for (uint64_t page = 0; format && page < page_count && walk->budget > 0; page++) {
        walk->budget--;
        uint64_t start = dwk_read_u16(&starts);
        if (dwk_reader_ok(&starts) && start != NO_FIXUPS_IN_PAGE && start < page_size)
            DWKI_TRY(follow_chain(walk, format, segment + page * page_size + start, error));
    }
    return DWK_OK;
}

static uint64_t image_address(const dwk_object *object)
{
    for (size_t i = 0; i < object->segments.count; i++) {
        if (object->segments.items[i].file_offset == 0 && object->segments.items[i].file_size > 0)
            return object->segments.items[i].address;
    }
    return 0;
}

static dwk_status read_chained_fixups(const dwk_object *object, dwk_error *error)
{
    dwk_bytes all = object->macho.chained_fixups;
    chain_walk walk = {object, image_address(object), .budget = object->info.bytes.size};
    dwk_reader header = reader_at(object, all, 4); /* past the version */
    dwk_bytes starts = dwki_clip(all, dwk_read_u32(&header), UINT64_MAX);
    uint64_t imports = dwk_read_u32(&header);
    walk.imports = dwki_clip(all, imports, UINT64_MAX);
    walk.names = dwki_trim_strings(dwki_clip(all, dwk_read_u32(&header), UINT64_MAX));
    dwk_reader_skip(&header, 4); /* how many imports there are */
    walk.import_format = dwk_read_u32(&header);
    if (dwk_read_u32(&header) != 0) /* the names are compressed */
        walk.names.size = 0;

    dwk_reader segments = reader_at(object, starts, 0);
    for (uint32_t left = dwk_read_u32(&segments); left > 0 && dwk_reader_ok(&segments); left--) {
        uint32_t offset = dwk_read_u32(&segments);
        if (offset != 0)
            DWKI_TRY(follow_segment(&walk, reader_at(object, starts, offset), error));
    }
    return DWK_OK;
}

/* A slot that names no symbol has an index past the table. */
static dwk_status read_slots(const dwk_object *object, dwk_error *error)
{
    DWKI_TRY(dwki_load_symbols(object, error));
    const dwki_symbol_array *symbols = &object->caches->symbols;
    uint64_t budget = object->macho.indirect_symbols.size / 4;
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwki_object_section *section = &object->sections.items[i];
        dwk_reader indexes =
            reader_at(object, object->macho.indirect_symbols, 4 * (uint64_t)section->first_slot);
        for (uint64_t at = 0; section->holds_slots && at < section->public.size && budget > 0;
             at += object->info.address_size, budget--) {
            uint32_t index = dwk_read_u32(&indexes);
            if (dwk_reader_ok(&indexes) && index < symbols->count)
                DWKI_TRY(dwki_add_pointer(object, section->public.address + at,
                                          dwki_pointer_to(&symbols->items[index], 0), error));
        }
    }
    return DWK_OK;
}

dwk_status dwki_macho_read_pointers(const dwk_object *object, dwk_error *error)
{
    dwk_status slots = read_slots(object, error);
    return slots == DWK_E_NO_MEMORY ? slots : read_chained_fixups(object, error);
}
