#include "backtrace/loader/loaded_file.h"

#include "backtrace/elf_image.h"
#include "backtrace/loader/origin.h"
#include "backtrace/machine.h"
#include "backtrace/probe.h"
#include <dwki/elf_notes.h>

#include <errno.h>
#include <string.h>

enum {
    MOST_NOTE_BYTES = 1024
};

const Elf64_Phdr *dwki_loaded_segment(const dwki_mapped_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    }
    return NULL;
}

dwk_range dwki_loaded_code(const dwki_mapped_file *file)
{
    dwk_range code = {0};
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        uint64_t begin = file->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            code = (dwk_range){code.end != 0 ? code.begin : begin, begin + segment->p_memsz};
    }
    return code;
}

dwk_bytes dwki_loaded_from(const dwki_mapped_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        uint64_t offset = address - (file->bias + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_filesz)
            return dwki_bytes_in_memory(address, segment->p_filesz - offset);
    }
    return (dwk_bytes){0};
}

void dwki_loaded_build_id(const dwki_mapped_file *file, dwk_memory memory, dwki_loaded_id *id)
{
    id->size = 0;
    for (size_t i = 0; i < file->segment_count && id->size == 0; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        uint8_t notes[MOST_NOTE_BYTES];
        size_t size = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;
        if (segment->p_type != PT_NOTE ||
            !memory.read(memory.user, file->bias + segment->p_vaddr, notes, size))
            continue;
        dwk_bytes found =
            dwki_elf_build_id((dwk_bytes){notes, size}, segment->p_align, DWKI_BIG_ENDIAN);
        if (found.size > 0 && found.size <= sizeof id->bytes)
            memcpy(id->bytes, found.data, id->size = found.size);
    }
}

static dwk_bytes eh_frame_in_origin(const dwki_mapped_file *file, dwki_origin_search *search)
{
    dwki_window window = {0};
    dwk_bytes contents;
    dwk_bytes bytes = {0};
    dwki_origin_begin(search, file, (dwk_memory){dwki_read_memory, &window});
    if (dwki_origin_map(search, &contents, NULL) != DWK_OK)
        return bytes;
    dwki_elf_image image;
    Elf64_Shdr section;
    if (dwki_elf_parse(contents, NULL, &image, NULL) == DWK_OK &&
        dwki_elf_find(&image, ".eh_frame", &section)) {
        bytes = dwki_loaded_from(file, file->bias + section.sh_addr);
        bytes.size = bytes.size < section.sh_size ? bytes.size : section.sh_size;
    }
    dwki_unmap(contents);
    return bytes;
}

/* With no `.eh_frame_hdr`, as in a static program, only the file says where `.eh_frame` is. The
 * search holds paths, for which a capture's stack has no room. */
static dwk_bytes eh_frame_by_section(const dwki_mapped_file *file)
{
    int saved_errno = errno;
    dwk_bytes bytes = {0};
    dwki_origin_search *search = dwki_map_pages(sizeof *search);
    if (search) {
        bytes = eh_frame_in_origin(file, search);
        dwki_unmap((dwk_bytes){(const uint8_t *)search, sizeof *search});
    }
    errno = saved_errno;
    return bytes;
}

void dwki_loaded_find_frames(const dwki_mapped_file *file, dwki_loaded_frames *frames)
{
    const Elf64_Phdr *segment = dwki_loaded_segment(file, PT_GNU_EH_FRAME);
    uint64_t address = segment ? file->bias + segment->p_vaddr : 0;
    dwk_eh_frame_hdr hdr;
    dwk_bytes eh_frame = {0};
    if (segment && dwki_loaded_from(file, address).size >= segment->p_memsz &&
        dwk_eh_frame_hdr_read(dwki_bytes_in_memory(address, segment->p_memsz), address,
                              sizeof(void *), DWKI_BIG_ENDIAN, &hdr, NULL) == DWK_OK)
        eh_frame = dwki_loaded_from(file, hdr.eh_frame);
    *frames = (dwki_loaded_frames){0};
    if (eh_frame.size > 0)
        frames->hdr = hdr;
    else
        eh_frame = eh_frame_by_section(file);
    dwki_frame_table_place(frames, eh_frame, (uintptr_t)eh_frame.data);
}
