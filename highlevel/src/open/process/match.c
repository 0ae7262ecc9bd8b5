/* Whether a file is the one that a process loaded. A build id settles it. Otherwise the file is
 * compared with whatever the process's memory holds of it. */
#include "open/process/process.h"

#include <dwarf/lowlevel/reader.h>
#include <dwki/companion_links.h>

enum {
    PAGE = 4096, /* the least that any target maps, or a core leaves out */
};

static dwk_status refuse(dwki_process_file *file, const char *what)
{
    return dwki_fail(&file->public.error, DWK_E_MISSING, what);
}

/* Stripping a file changes neither of these, though it changes other headers. */
static bool same_entry_and_segments(const dwki_elf_headers *held, const dwki_elf_headers *own)
{
    for (size_t i = 0, j = 0;;) {
        dwki_program_header left = dwki_program_header_next(held, PT_LOAD, &i);
        dwki_program_header right = dwki_program_header_next(own, PT_LOAD, &j);
        if (left.address != right.address || left.size != right.size || left.type != right.type)
            return false;
        if (left.type == PT_NULL)
            return held->entry == own->entry;
    }
}

/* The loader adds the bias to some addresses in the dynamic section, and fills in DT_DEBUG. */
static bool same_dynamic_section(const dwk_process *process, const dwki_process_file *file,
                                 const dwki_elf_headers *own, bool *relocates_text)
{
    unsigned word = own->word;
    dwki_program_header dynamic = dwki_program_header_first(own, PT_DYNAMIC);
    dwk_bytes bytes;
    if (dynamic.type == PT_NULL ||
        dwk_object_bytes_at(file->object, dynamic.address, &bytes, NULL) != DWK_OK)
        return true;
    dwk_reader entries = dwk_reader_begin(bytes, own->big_endian);
    for (uint64_t address = dynamic.address + file->public.bias;; address += 2 * word) {
        uint64_t tag = dwk_read_unsigned(&entries, word);
        uint64_t value = dwk_read_unsigned(&entries, word);
        uint8_t held[16];
        if (tag == DT_NULL || !dwki_process_read_held(process, address, held, 2 * word))
            return true;
        *relocates_text |= tag == DT_TEXTREL;
        dwk_reader r = dwk_reader_begin((dwk_bytes){held, 2 * word}, own->big_endian);
        if (dwk_read_unsigned(&r, word) != tag)
            return false;
        uint64_t moved = (dwk_read_unsigned(&r, word) - value) & dwki_address_mask(word);
        if (tag != DT_DEBUG && tag < DT_LOPROC && moved != 0 &&
            moved != (file->public.bias & dwki_address_mask(word)))
            return false;
    }
}

/* Sets `*compared` if the process holds any of the bytes. */
static bool same_where_held(const dwk_process *process, uint64_t address, dwk_bytes bytes,
                            bool *compared)
{
    for (size_t done = 0, size; done < bytes.size; done += size) {
        uint8_t held[PAGE];
        size = PAGE - (size_t)((address + done) % PAGE);
        size = size < bytes.size - done ? size : bytes.size - done;
        if (!dwki_process_read_held(process, address + done, held, size))
            continue;
        *compared = true;
        if (memcmp(held, bytes.data + done, size) != 0)
            return false;
    }
    return true;
}

dwk_status dwki_file_compare_sections(const dwk_process *process, dwki_process_file *file)
{
    const uint32_t wanted = DWK_OBJECT_SECTION_ALLOCATED;
    const uint32_t unwanted = DWK_OBJECT_SECTION_WRITABLE | DWK_OBJECT_SECTION_NO_BITS;
    dwk_bytes whole = dwk_object_get_info(file->object)->bytes;
    uint64_t budget =
        whole.size; /* so that sections over the same bytes cannot multiply the work */
    bool compared = false, code_differs = false;
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(file->object, i)) != NULL; i++) {
        dwk_reader r = dwk_reader_begin(whole, false);
        dwk_reader_seek(&r, section->file_offset);
        dwk_bytes bytes = dwk_read_bytes(&r, section->stored_size);
        if ((section->flags & (wanted | unwanted)) != wanted || bytes.size > budget)
            continue;
        budget -= bytes.size;
        if (same_where_held(process, section->address + file->public.bias, bytes, &compared))
            continue;
        if (!(section->flags & DWK_OBJECT_SECTION_CODE))
            return refuse(file, "its contents are not those in the core");
        code_differs = true;
    }
    if (compared)
        file->public.match = code_differs ? DWK_MATCH_CODE_DIFFERS : DWK_MATCH_CONTENTS;
    return DWK_OK;
}

dwk_status dwki_file_compare(const dwk_process *process, dwki_process_file *file)
{
    const dwk_object_info *info = dwk_object_get_info(file->object);
    dwki_elf_headers own = dwki_elf_headers_read(info->bytes, &process->target);
    file->public.match = DWK_MATCH_UNCHECKED;
    if (own.count == 0 || info->arch != process->target.arch ||
        (info->kind != DWK_OBJECT_KIND_EXECUTABLE && info->kind != DWK_OBJECT_KIND_SHARED))
        return refuse(file, "not a program or library for the core's architecture");
    dwk_range extent = dwki_elf_headers_extent(&own);
    if (extent.end <= extent.begin)
        return refuse(file, "it has no segments to load");

    uint64_t start = extent.begin + file->public.bias;
    dwk_bytes id;
    if (dwk_core_build_id_at(process->core, start, &id) == DWK_OK) {
        if (!dwki_same_bytes(id, info->build_id))
            return refuse(file, "its build id is not the one in the core");
        file->public.match = DWK_MATCH_BUILD_ID;
        return DWK_OK;
    }
    if (file->public.bias % PAGE != 0 ||
        (info->kind == DWK_OBJECT_KIND_EXECUTABLE && file->public.bias != 0))
        return refuse(file, "its entry point or address is not the one in the core");
    dwki_elf_headers held = dwki_process_headers_at(process, start);
    if (held.count > 0 && !same_entry_and_segments(&held, &own))
        return refuse(file, "its segments are not those in the core");
    if (held.count > 0)
        file->public.match = DWK_MATCH_CONTENTS;
    /* This can only prove a difference: most changes to a program leave it as it was. */
    bool relocates_text = false;
    if (!same_dynamic_section(process, file, &own, &relocates_text))
        return refuse(file, "its dynamic section is not the one in the core");
    return relocates_text ? DWK_OK : dwki_file_compare_sections(process, file);
}
