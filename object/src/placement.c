/* Gives the sections of an unlinked object distinct addresses, and turns those back into offsets.
 */
#include "internal.h"

enum {
    /* Far from the small numbers that an undefined symbol plus an addend gives. */
    FIRST_MADE_UP_ADDRESS = 0x10000000,
    FIRST_MADE_UP_SHORT_ADDRESS = 0x100,
    LARGEST_ALIGNMENT = 4096,
    NEARBY = 1 << 30, /* well within the 32-bit distances of frame data */
};

/* Zeros come last: they may take gigabytes, and frame data reaches the rest with 32-bit distances.
 */
typedef enum layout_group {
    GROUP_CODE,
    GROUP_DATA,
    GROUP_ZEROS,
} layout_group;

static layout_group group_of(uint32_t flags)
{
    if (flags & DWK_OBJECT_SECTION_CODE)
        return GROUP_CODE;
    return flags & DWK_OBJECT_SECTION_NO_BITS ? GROUP_ZEROS : GROUP_DATA;
}

/* Lays out a group of sections. A gap after each keeps the address of its end its own. */
static uint64_t make_up_addresses(dwk_object *object, layout_group group, uint64_t next)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        dwki_object_section *section = &object->sections.items[i];
        uint32_t flags = section->public.flags;
        if (!(flags & DWK_OBJECT_SECTION_MADE_UP) || group_of(flags) != group)
            continue;
        uint64_t alignment = 8;
        while (alignment < section->alignment && alignment < LARGEST_ALIGNMENT)
            alignment *= 2;
        section->public.address = dwki_end_of(next, alignment) & ~(alignment - 1);
        next = dwki_end_of(section->public.address, section->public.size);
    }
    return next;
}

/* The address at which a JIT says that it loaded an ELF object's code, or 0. `ld -r` may leave
 * addresses too, but those count up from a first section of code at 0. */
static uint64_t load_address(const dwk_object *object)
{
    uint64_t least = 1;
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwk_object_section *section = &object->sections.items[i].public;
        if (!(section->flags & DWK_OBJECT_SECTION_CODE) || section->size == 0)
            continue;
        if (section->address >= least)
            return section->address;
        least = object->info.bytes.size;
    }
    return 0;
}

/* Where the loaded sections near that address end. */
static uint64_t end_of_loaded_sections(const dwk_object *object, uint64_t code)
{
    uint64_t end = code;
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwk_object_section *section = &object->sections.items[i].public;
        uint64_t section_end = dwki_end_of(section->address, section->size);
        if ((section->flags & DWK_OBJECT_SECTION_ALLOCATED) &&
            section->address < dwki_end_of(code, NEARBY) && section_end > end)
            end = section_end;
    }
    return end;
}

/* It stays if it would then reach the others. */
static void move_first_code_to_zero(dwk_object *object)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        dwk_object_section *section = &object->sections.items[i].public;
        if ((section->flags & DWK_OBJECT_SECTION_CODE) && section->size > 0) {
            section->address = section->size < section->address ? 0 : section->address;
            return;
        }
    }
}

void dwki_place_sections(dwk_object *object)
{
    dwk_object_info *info = &object->info;
    if (info->kind != DWK_OBJECT_KIND_RELOCATABLE ||
        (info->format != DWK_OBJECT_FORMAT_ELF && info->format != DWK_OBJECT_FORMAT_COFF) ||
        (object->settings.flags & DWK_OBJECT_NO_RELOCATION))
        return;
    uint64_t loaded = info->format == DWK_OBJECT_FORMAT_ELF ? load_address(object) : 0;
    info->made_up_addresses = loaded == 0;
    for (size_t i = 0; i < object->sections.count; i++) {
        dwk_object_section *section = &object->sections.items[i].public;
        if ((section->flags & DWK_OBJECT_SECTION_ALLOCATED) &&
            (info->made_up_addresses || section->address == 0))
            section->flags |= DWK_OBJECT_SECTION_MADE_UP;
    }
    uint64_t first = object->short_addresses ? FIRST_MADE_UP_SHORT_ADDRESS : FIRST_MADE_UP_ADDRESS;
    uint64_t end = loaded ? end_of_loaded_sections(object, loaded) : first - 1;
    end = make_up_addresses(object, GROUP_CODE, end);
    end = make_up_addresses(object, GROUP_DATA, end);
    make_up_addresses(object, GROUP_ZEROS, end);
    if (info->made_up_addresses && (object->settings.flags & DWK_OBJECT_CODE_AT_ZERO))
        move_first_code_to_zero(object);
}

uint64_t dwk_object_file_address(const dwk_object *object, uint64_t address,
                                 const dwk_object_section **section)
{
    const dwk_object_section *found = dwki_section_from(object, address);
    /* A wrong address is most often a little past its section. */
    if (found && (!(found->flags & DWK_OBJECT_SECTION_MADE_UP) ||
                  address - found->address > dwki_end_of(found->size, LARGEST_ALIGNMENT)))
        found = NULL;
    if (section)
        *section = found;
    return found ? address - found->address : address;
}
