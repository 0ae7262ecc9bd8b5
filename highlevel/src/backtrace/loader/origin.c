#include "backtrace/loader/origin.h"

#include "backtrace/elf_image.h"
#include "backtrace/machine.h"
#include "backtrace/probe.h"
#include "sections/context/hash_set.h"
#include <dwki/companion_links.h>
#include <dwki/elf_notes.h>
#include <dwki/paths.h>

#include <link.h>
#include <string.h>
#include <sys/stat.h>

/* A dlclose may free the record meanwhile. What is read then names no file that fits. */
static void read_plugin_name(uintptr_t link_map, char *path)
{
    dwki_window window = {0};
    uintptr_t name;
    size_t size = 0;
    if (link_map && dwki_read_word(&window, link_map + offsetof(struct link_map, l_name), &name)) {
        while (size < PATH_MAX - 1 && dwki_read_memory(&window, name + size, path + size, 1) &&
               path[size])
            size++;
    }
    path[size] = '\0';
}

void dwki_origin_begin(dwki_origin_search *search, const dwki_mapped_file *file, dwk_memory memory)
{
    search->file = file;
    search->memory = memory;
    dwki_loaded_build_id(file, memory, &search->build_id);
    if (!file->name || !dwki_join_path(search->loader_path, PATH_MAX, DWKI_PARTS(file->name)))
        read_plugin_name(file->link_map, search->loader_path);
    const Elf64_Phdr *first = dwki_loaded_segment(file, PT_LOAD);
    if (first && dwki_own_mapping_at(file->bias + first->p_vaddr, &search->mapping, search->path) &&
        search->mapping.inode != 0)
        return;
    search->mapping = (dwki_own_mapping){0};
    memcpy(search->path, search->loader_path, strlen(search->loader_path) + 1);
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = dwki_hash_mix(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

uint64_t dwki_origin_identity(const dwki_origin_search *search)
{
    const dwki_mapped_file *file = search->file;
    uint64_t hash = hash_bytes(0, file->segments, file->segment_count * sizeof *file->segments);
    hash = hash_bytes(hash, search->path, strlen(search->path));
    hash = hash_bytes(hash, search->build_id.bytes, search->build_id.size);
    if (search->build_id.size > 0)
        return hash;
    /* A file that is written again in place keeps its inode. */
    struct stat about;
    if (!search->mapping.is_deleted && stat(search->path, &about) == 0) {
        hash = dwki_hash_mix(hash, (uint64_t)about.st_size);
        hash = hash_bytes(hash, &about.st_mtim, sizeof about.st_mtim);
    }
    return dwki_hash_mix(hash, search->mapping.inode);
}

static bool holds(dwk_bytes contents, uint64_t offset, const void *bytes, size_t size)
{
    return dwki_same_bytes(dwki_elf_slice(contents, offset, size), (dwk_bytes){bytes, size});
}

static bool has_segment(const dwki_origin_search *search, dwk_bytes contents,
                        const Elf64_Phdr *segment)
{
    uint8_t part[1024];
    uint64_t address = search->file->bias + segment->p_vaddr;
    for (uint64_t done = 0; done < segment->p_filesz; done += sizeof part) {
        size_t size =
            segment->p_filesz - done < sizeof part ? segment->p_filesz - done : sizeof part;
        if (!search->memory.read(search->memory.user, address + done, part, size) ||
            !holds(contents, segment->p_offset + done, part, size))
            return false;
    }
    return true;
}

static bool has_build_id(const dwki_origin_search *search, dwk_bytes contents)
{
    const dwki_mapped_file *file = search->file;
    dwk_bytes wanted = {search->build_id.bytes, search->build_id.size};
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        dwk_bytes notes = dwki_elf_slice(contents, segment->p_offset, segment->p_filesz);
        if (segment->p_type == PT_NOTE &&
            dwki_same_bytes(wanted, dwki_elf_build_id(notes, segment->p_align, DWKI_BIG_ENDIAN)))
            return true;
    }
    return false;
}

/* The program headers must match, and the build id. With no build id, and no word from the kernel,
 * so must all that is read-only. That is a last resort: a breakpoint makes it fail. */
static bool is_origin(const dwki_origin_search *search, dwk_bytes contents, bool is_vouched)
{
    const dwki_mapped_file *file = search->file;
    Elf64_Ehdr header;
    if (contents.size < sizeof header)
        return false;
    memcpy(&header, contents.data, sizeof header);
    bool same = holds(contents, header.e_phoff, file->segments,
                      file->segment_count * sizeof *file->segments);
    if (search->build_id.size > 0)
        return same && has_build_id(search, contents);
    for (size_t i = 0; same && !is_vouched && i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            same = has_segment(search, contents, segment);
    }
    return same;
}

static dwk_status map_if_origin(const dwki_origin_search *search, const char *path, bool is_vouched,
                                dwk_bytes *contents, dwk_error *error)
{
    DWKI_TRY(dwki_map_file(path, contents, error));
    if (is_origin(search, *contents, is_vouched))
        return DWK_OK;
    dwki_unmap(*contents);
    return dwki_fail(error, DWK_E_MISSING, "the file has changed since it was loaded");
}

dwk_status dwki_origin_map(dwki_origin_search *search, dwk_bytes *contents, dwk_error *error)
{
    /* This outlasts the program's name. It is the loader, if that was run as a command. */
    if (search->file->kind == DWKI_LOADED_PROGRAM &&
        map_if_origin(search, "/proc/self/exe", true, contents, NULL) == DWK_OK)
        return DWK_OK;
    bool is_vouched = search->mapping.inode != 0 && !search->mapping.is_deleted;
    dwk_status status = map_if_origin(search, search->path, is_vouched, contents, error);
    if (status == DWK_OK ||
        map_if_origin(search, search->loader_path, false, contents, NULL) == DWK_OK)
        return DWK_OK;
    if (error)
        error->file = NULL;
    return status;
}
