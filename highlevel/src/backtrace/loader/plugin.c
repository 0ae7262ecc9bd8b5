#include "backtrace/loader/plugin.h"

#include "backtrace/loader/mappings.h"
#include "backtrace/machine.h"
#include "backtrace/probe.h"
#include "sections/context/hash_set.h"
#include <dwki/elf_notes.h>

#include <dlfcn.h>
#include <string.h>

#ifdef DLFO_STRUCT_HAS_EH_DBASE

bool dwki_plugin_place_at(uintptr_t address, dwki_plugin_place *place)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *place = (dwki_plugin_place){{(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end},
                                 (uintptr_t)found.dlfo_link_map};
    return true;
}

#else /* Before glibc 2.35, the loader answers only under its lock. */

bool dwki_plugin_place_at(uintptr_t address, dwki_plugin_place *place)
{
    dwki_own_mapping mapping;
    if (!dwki_own_mapping_at(address, &mapping, NULL) || !mapping.is_executable ||
        mapping.file_start == 0)
        return false;
    *place = (dwki_plugin_place){{mapping.file_start, mapping.range.end}, 0};
    return true;
}

#endif

static bool is_elf(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phoff % sizeof(uint64_t) == 0;
}

/* False unless the first segment holds the ELF header. */
static bool set_bias(const dwki_plugin_place *place, dwki_mapped_file *file)
{
    const Elf64_Phdr *first = dwki_loaded_segment(file, PT_LOAD);
    if (!first || first->p_offset != 0)
        return false;
    file->bias = place->range.begin - first->p_vaddr;
    return true;
}

/* False unless the program headers are in the first page. */
static bool view_in_place(const dwki_plugin_place *place, dwki_mapped_file *file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)place->range.begin;
    if (!is_elf(header) || header->e_phoff > DWKI_PAGE ||
        header->e_phnum * sizeof(Elf64_Phdr) > DWKI_PAGE - header->e_phoff)
        return false;
    *file =
        (dwki_mapped_file){.segments = (const Elf64_Phdr *)(place->range.begin + header->e_phoff),
                           .segment_count = header->e_phnum};
    return set_bias(place, file);
}

uint64_t dwki_plugin_frame_hash(const dwki_plugin_place *place, uintptr_t address)
{
    dwki_mapped_file file;
    if (!view_in_place(place, &file) || !dwki_loaded_segment(&file, PT_GNU_EH_FRAME))
        return 0;
    dwki_loaded_frames frames;
    dwki_loaded_find_frames(&file, &frames);
    return dwki_frame_table_hash(&frames, address);
}

uint64_t dwki_plugin_hash(const dwki_plugin_place *place)
{
    dwki_mapped_file file;
    if (!view_in_place(place, &file))
        return 0;
    for (size_t i = 0; i < file.segment_count; i++) {
        const Elf64_Phdr *segment = &file.segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        dwk_bytes notes = dwki_loaded_from(&file, file.bias + segment->p_vaddr);
        notes.size = notes.size < segment->p_filesz ? notes.size : segment->p_filesz;
        dwk_bytes id = dwki_elf_build_id(notes, segment->p_align, DWKI_BIG_ENDIAN);
        if (id.size < sizeof(uint64_t))
            continue;
        uint64_t first = dwki_load_word((uintptr_t)id.data);
        uint64_t last = dwki_load_word((uintptr_t)id.data + id.size - sizeof last);
        return dwki_hash_mix(dwki_hash_mix(dwki_hash_mix(0, place->range.begin), first), last);
    }
    return 0;
}

/* Whether the table at `address` is the plugin's: one of its segments must put it there. */
static bool read_segments(const dwki_plugin_place *place, uint64_t address, uint64_t file_offset,
                          dwk_memory memory, dwki_plugin *plugin)
{
    dwki_mapped_file *file = &plugin->file;
    if (!memory.read(memory.user, address, plugin->segments,
                     file->segment_count * sizeof(Elf64_Phdr)) ||
        !set_bias(place, file))
        return false;
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &plugin->segments[i];
        uint64_t offset = file_offset - segment->p_offset;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            file->bias + segment->p_vaddr + offset == address)
            return true;
    }
    return false;
}

bool dwki_plugin_read(const dwki_plugin_place *place, uintptr_t address, dwk_memory memory,
                      dwki_plugin *plugin)
{
    Elf64_Ehdr header;
    if (!memory.read(memory.user, place->range.begin, &header, sizeof header) || !is_elf(&header))
        return false;
    size_t room = DWKI_COUNT(plugin->segments);
    plugin->file =
        (dwki_mapped_file){.segments = plugin->segments,
                           .segment_count = header.e_phnum < room ? header.e_phnum : room,
                           .link_map = place->link_map};
    bool found =
        read_segments(place, place->range.begin + header.e_phoff, header.e_phoff, memory, plugin);
    /* A tool that edits a library may move the table to a new segment at the end. */
    for (uint64_t page = (place->range.end - 1) / DWKI_PAGE * DWKI_PAGE;
         !found && page > place->range.begin; page -= DWKI_PAGE)
        found =
            read_segments(place, page + header.e_phoff % DWKI_PAGE, header.e_phoff, memory, plugin);
    return found && dwki_range_has(dwki_loaded_code(&plugin->file), address);
}

bool dwki_plugin_has_code_at(uintptr_t address)
{
    dwki_window window = {0};
    dwki_plugin_place place;
    dwki_plugin plugin;
    return dwki_plugin_place_at(address, &place) &&
           dwki_plugin_read(&place, address, (dwk_memory){dwki_read_memory, &window}, &plugin);
}
