/* Which of a process's mapped files were loaded to be run. The others were only being read. */
#include "open/process/process.h"

#include <string.h>

typedef struct mapping_list {
    const dwk_core *core;
    size_t count;
} mapping_list;

static const dwk_core_mapping *mapping_at(mapping_list list, uint64_t address)
{
    for (size_t low = 0, high = list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const dwk_core_mapping *mapping = dwk_core_mapping_by_index(list.core, middle);
        if (address < mapping->range.begin)
            high = middle;
        else if (address >= mapping->range.end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

/* Of a writable segment, the loader protects again only the part that PT_GNU_RELRO names. */
static bool ends_read_only(mapping_list list, const dwki_elf_headers *headers,
                           dwki_program_header segment, uint64_t bias)
{
    dwki_program_header relro = dwki_program_header_first(headers, PT_GNU_RELRO);
    uint64_t last = segment.address + segment.file_size - 1;
    const dwk_core_mapping *mapping = mapping_at(list, last + bias);
    return last - relro.address >= relro.size && mapping && mapping->flags == DWK_SEGMENT_READABLE;
}

/* Whether the file that starts at `first` is mapped as its headers ask. A segment that is in no
 * mapping of the file is not judged: programs move their code to huge pages. */
static bool is_loaded(mapping_list list, const dwk_core_mapping *first,
                      const dwki_elf_headers *headers)
{
    uint64_t bias = first->range.begin - dwki_elf_headers_extent(headers).begin;
    size_t segments = 0;
    bool has_several_mappings = false;
    dwki_program_header segment;
    for (size_t i = 0; (segment = dwki_program_header_next(headers, PT_LOAD, &i)).type;) {
        uint64_t address = segment.address + bias;
        const dwk_core_mapping *mapping = mapping_at(list, address);
        segments += segment.file_size > 0;
        if (segment.file_size == 0 || !mapping || strcmp(mapping->path, first->path) != 0)
            continue;
        bool cannot_run = mapping->flags != 0 && !(mapping->flags & DWK_SEGMENT_EXECUTABLE);
        if (mapping->file_offset + (address - mapping->range.begin) != segment.offset ||
            ((segment.flags & PF_X) && cannot_run))
            return false;
        /* A small file has each segment at offset 0, and gdb may tell only its data's flags. */
        if (first->flags == 0 && (segment.flags & PF_W) &&
            ends_read_only(list, headers, segment, bias))
            return false;
        has_several_mappings |= mapping != first;
    }
    return has_several_mappings || segments == 1 || (first->flags & DWK_SEGMENT_EXECUTABLE);
}

/* Where the run of mappings of one file ends, which is all there is to know of one with no
 * headers. The same file may follow, loaded anew. */
static uint64_t end_of_run(const dwk_core *core, size_t index)
{
    const dwk_core_mapping *last = dwk_core_mapping_by_index(core, index), *next;
    while ((next = dwk_core_mapping_by_index(core, ++index)) && next->file_offset != 0 &&
           strcmp(next->path, last->path) == 0)
        last = next;
    return last->range.end;
}

/* Moves `*covered` past a file that was loaded at the mapping. */
static dwk_status add_mapped_file(dwki_file_loader *loader, mapping_list list, size_t index,
                                  uint64_t *covered, dwk_error *error)
{
    const dwk_process *process = loader->process;
    const dwk_core_mapping *mapping = dwk_core_mapping_by_index(list.core, index);
    uint64_t start = mapping->range.begin;
    dwki_process_file file = {.public.range = {start, end_of_run(list.core, index)},
                              .public.bias = start,
                              .headers = dwki_process_headers_at(process, start)};
    if (file.headers.count > 0) {
        if (!is_loaded(list, mapping, &file.headers))
            return DWK_OK;
        dwk_range extent = dwki_elf_headers_extent(&file.headers);
        file.public.bias = start - extent.begin;
        file.public.range.end = extent.end + file.public.bias;
    }
    DWKI_TRY(dwki_loader_find(loader, mapping->path, mapping, &file, error));
    if (file.object && file.headers.count == 0) {
        dwki_elf_headers own =
            dwki_elf_headers_read(dwk_object_get_info(file.object)->bytes, &process->target);
        if (!is_loaded(list, mapping, &own)) {
            dwk_object_close(file.object);
            file.object = NULL;
            dwki_fail(&file.public.error, DWK_E_MISSING,
                      "its segments are not those that the core has mapped");
        }
    }
    DWKI_TRY(dwki_loader_add(loader, &file, error));
    if (file.headers.count > 0)
        *covered = file.public.range.end;
    return DWK_OK;
}

dwk_status dwki_loader_add_mapped_files(dwki_file_loader *loader, dwk_error *error)
{
    const dwk_process *process = loader->process;
    mapping_list list = {process->core, 0};
    while (dwk_core_mapping_by_index(list.core, list.count))
        list.count++;
    dwk_range placed = {0}; /* the caller's executable */
    if (process->files.count > 0)
        placed = process->files.items[0].public.range;
    uint64_t covered = 0;
    for (size_t i = 0; i < list.count; i++) {
        const dwk_core_mapping *mapping = dwk_core_mapping_by_index(list.core, i);
        dwk_range range = mapping->range;
        if (mapping->file_offset == 0 && range.begin >= covered &&
            (range.end <= placed.begin || range.begin >= placed.end))
            DWKI_TRY(add_mapped_file(loader, list, i, &covered, error));
    }
    return DWK_OK;
}
