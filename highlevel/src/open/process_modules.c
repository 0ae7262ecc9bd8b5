/* Which files a dead process had loaded, and where: from the core's list of mappings or, where it
 * has none, from the dynamic linker's list in its memory. */
#include "open/process.h"

#include <dwarf/lowlevel/reader.h>
#include <dwki/mem.h>

#include <elf.h>
#include <sys/stat.h>

enum {
    MAX_LINK_MAP_LENGTH = 4096,
    MAX_DYNAMIC_ENTRIES = 4096,
    MAX_PATH_SIZE = 4096,
};

typedef struct loader {
    dwk_process *process;
    const dwk_process_options *options;
} loader;

static bool read_number(dwk_process *process, uint64_t address, unsigned size, uint64_t *number)
{
    uint8_t bytes[8];
    if (!dwki_process_read(process, address, bytes, size))
        return false;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, size}, process->target.big_endian);
    *number = dwk_read_unsigned(&reader, size);
    return true;
}

/* The address-sized field at `index` of a structure. */
static bool read_word(dwk_process *process, uint64_t address, uint64_t index, uint64_t *word)
{
    unsigned size = process->target.address_size;
    return read_number(process, address + index * size, size, word);
}

static dwki_program_header find_program_header(dwk_process *process, uint64_t bias, uint32_t wanted)
{
    /* The fields' places in words. Where ELF64 has the flags, ELF32 has the file offset. */
    enum {
        ADDRESS = 2,
        MEMORY_SIZE = 5,
        ALIGNMENT_64 = 6,
        ALIGNMENT_32 = 7
    };
    bool is_64 = process->target.address_size == 8;
    uint64_t address, count, type;
    dwki_program_header header;
    if (dwk_core_auxv(process->core, AT_PHDR, &address) != DWK_OK ||
        dwk_core_auxv(process->core, AT_PHNUM, &count) != DWK_OK)
        return (dwki_program_header){0};
    for (uint64_t i = 0; i < count && i < PN_XNUM && read_number(process, address, 4, &type); i++) {
        if (type == wanted && read_word(process, address, ADDRESS, &header.address) &&
            read_word(process, address, MEMORY_SIZE, &header.size) &&
            read_word(process, address, is_64 ? ALIGNMENT_64 : ALIGNMENT_32, &header.alignment)) {
            header.address += bias;
            return header;
        }
        address += is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    }
    return (dwki_program_header){0};
}

/* Where the file's first byte would be if it were loaded with no bias. */
static uint64_t linked_start(const dwk_object *object)
{
    const dwk_segment *first = dwk_object_segment_by_index(object, 0);
    return first ? first->address - first->file_offset : 0;
}

static dwk_status refuse(dwki_loaded_file *file, const char *what)
{
    return dwki_fail(&file->public.error, DWK_E_MISSING, what);
}

static dwk_status check_and_open_context(const loader *load, dwki_loaded_file *file)
{
    const dwk_process *process = load->process;
    const dwk_object_info *info = dwk_object_get_info(file->object);
    if (info->format != DWK_OBJECT_FORMAT_ELF || info->arch != process->target.arch ||
        (info->kind != DWK_OBJECT_KIND_EXECUTABLE && info->kind != DWK_OBJECT_KIND_SHARED))
        return refuse(file, "not a program or library for the core's architecture");
    dwk_range range = {linked_start(file->object) + file->bias, 0};
    dwk_bytes id;
    if (dwk_core_build_id_at(process->core, range.begin, &id) == DWK_OK &&
        (id.size != info->build_id.size || memcmp(id.data, info->build_id.data, id.size) != 0))
        return refuse(file, "its build id is not the one in the core");

    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(file->object, i)) != NULL; i++)
        range.end = segment->address + segment->size + file->bias;
    if (range.end <= range.begin)
        return refuse(file, "it has no segments to load");
    file->range = range;
    return dwk_context_open_object(file->object, load->options->context, &file->context,
                                   &file->public.error);
}

static int compare_files(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_loaded_file *)left)->range.begin,
                            ((const dwki_loaded_file *)right)->range.begin);
}

/* Takes over a file whose `object`, if it could be opened, is at `bias`. */
static dwk_status add_file(const loader *load, dwki_loaded_file *file, dwk_error *error)
{
    dwk_process *process = load->process;
    if (file->object && check_and_open_context(load, file) != DWK_OK)
        file->context = NULL;
    file->public.error.file = file->public.path;
    dwk_status status = DWKI_PUSH(&process->memory, &process->files, error, *file);
    if (status != DWK_OK) {
        dwk_context_close(file->context);
        dwk_object_close(file->object);
    }
    return status;
}

static dwk_status add_executable(const loader *load, const char *path, dwk_error *error)
{
    dwk_process *process = load->process;
    dwki_loaded_file file = {0};
    file.public.path = dwki_arena_join(&process->arena, (const char *[]){path, NULL}, error);
    if (!file.public.path)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(dwk_object_open(path, load->options->context->object, &file.object, error));
    uint64_t entry;
    if (dwk_core_auxv(process->core, AT_ENTRY, &entry) == DWK_OK)
        file.bias = entry - dwk_object_get_info(file.object)->entry;
    bool is_fixed = dwk_object_get_info(file.object)->kind == DWK_OBJECT_KIND_EXECUTABLE;
    DWKI_TRY(add_file(load, &file, error));
    /* A file is loaded at a page, so another entry point shows in the bias. */
    if (file.context && (file.bias % 4096 != 0 || (is_fixed && file.bias != 0)))
        refuse(&file, "its entry point is not the one in the core");
    if (file.public.error.status < 0)
        return dwki_fail_again(error, &(dwk_error){.status = file.public.error.status,
                                                   .what = file.public.error.what,
                                                   .file = path});
    process->executable = file.range;
    process->thread_storage = find_program_header(process, file.bias, PT_TLS);
    return DWK_OK;
}

/* The path comes from the core, and opening a device or a pipe could block. */
static dwk_status open_library(const loader *load, const char *name, dwki_loaded_file *file,
                               dwk_error *error)
{
    const char *sysroot = load->options->sysroot;
    const char *parts[] = {sysroot ? sysroot : "", sysroot && *name != '/' ? "/" : "", name, NULL};
    const char *path = file->public.path = dwki_arena_join(&load->process->arena, parts, error);
    if (!path)
        return DWK_E_NO_MEMORY;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        refuse(file, "library not found");
    else if (dwk_object_open(path, load->options->context->object, &file->object,
                             &file->public.error) != DWK_OK)
        file->object = NULL;
    return DWK_OK;
}

static bool overlap(dwk_range left, dwk_range right)
{
    return left.begin < right.end && right.begin < left.end;
}

/* Where the run of mappings of one file ends, which is all there is to know of a missing one. */
static uint64_t end_of_run(const dwk_core *core, size_t index)
{
    const dwk_core_mapping *last = dwk_core_mapping_by_index(core, index), *next;
    while ((next = dwk_core_mapping_by_index(core, ++index)) && strcmp(next->path, last->path) == 0)
        last = next;
    return last->range.end;
}

static dwk_status add_mapped_files(const loader *load, dwk_error *error)
{
    const dwk_process *process = load->process;
    const dwk_core_mapping *mapping;
    uint64_t covered = 0;
    for (size_t i = 0; (mapping = dwk_core_mapping_by_index(process->core, i)) != NULL; i++) {
        if (mapping->file_offset != 0 || mapping->range.begin < covered ||
            overlap(mapping->range, process->executable))
            continue;
        uint64_t end = end_of_run(process->core, i);
        dwki_loaded_file file = {.range = {mapping->range.begin, end}};
        DWKI_TRY(open_library(load, mapping->path, &file, error));
        file.bias = mapping->range.begin - (file.object ? linked_start(file.object) : 0);
        DWKI_TRY(add_file(load, &file, error));
        /* A library that was mapped only to be read is shorter than its segments. */
        dwk_range *range = &process->files.items[process->files.count - 1].range;
        range->end = range->end < end ? range->end : end;
        covered = range->end;
    }
    return DWK_OK;
}

static bool read_path(dwk_process *process, uint64_t address, char path[MAX_PATH_SIZE])
{
    for (size_t i = 0; i < MAX_PATH_SIZE && dwki_process_read(process, address + i, path + i, 1);
         i++)
        if (path[i] == '\0')
            return i > 0;
    return false;
}

/* DT_DEBUG points to `struct r_debug`, whose second field starts the list. */
static uint64_t find_link_map(dwk_process *process)
{
    dwki_program_header dynamic =
        find_program_header(process, process->files.items[0].bias, PT_DYNAMIC);
    uint64_t tag, debug, first;
    for (uint64_t i = 0; dynamic.size > 0 && i < MAX_DYNAMIC_ENTRIES &&
                         read_word(process, dynamic.address, 2 * i, &tag) && tag != DT_NULL;
         i++)
        if (tag == DT_DEBUG && read_word(process, dynamic.address, 2 * i + 1, &debug) &&
            read_word(process, debug, 1, &first))
            return first;
    return 0;
}

static dwk_status add_linked_files(const loader *load, dwk_error *error)
{
    enum {
        BIAS,
        NAME,
        DYNAMIC,
        NEXT
    }; /* the fields of `struct link_map` */
    dwk_process *process = load->process;
    uint64_t entry = find_link_map(process);
    for (unsigned i = 0; entry != 0 && i < MAX_LINK_MAP_LENGTH; i++) {
        dwki_loaded_file file = {0};
        uint64_t name, dynamic;
        char path[MAX_PATH_SIZE];
        if (!read_word(process, entry, BIAS, &file.bias) ||
            !read_word(process, entry, NAME, &name) ||
            !read_word(process, entry, DYNAMIC, &dynamic) ||
            !read_word(process, entry, NEXT, &entry))
            break;
        /* The first is the executable, and a name with no directory is the vDSO's. A library's code
         * lies before its dynamic section, which bounds one that is missing. */
        if (i == 0 || dynamic <= file.bias || !read_path(process, name, path) || !strchr(path, '/'))
            continue;
        file.range = (dwk_range){file.bias, dynamic};
        DWKI_TRY(open_library(load, path, &file, error));
        DWKI_TRY(add_file(load, &file, error));
    }
    return DWK_OK;
}

static dwk_status add_vdso(const loader *load, dwk_error *error)
{
    dwki_loaded_file file = {.public.path = "[vdso]"};
    uint64_t address;
    dwk_bytes image;
    if (dwk_core_vdso(load->process->core, &address, &image) != DWK_OK ||
        dwk_object_open_memory(image, file.public.path, load->options->context->object,
                               &file.object, NULL) != DWK_OK)
        return DWK_OK;
    file.range = (dwk_range){address, address + image.size};
    file.bias = address - linked_start(file.object);
    return add_file(load, &file, error);
}

dwk_status dwki_process_load(dwk_process *process, const char *executable_path,
                             const dwk_process_options *options, dwk_error *error)
{
    loader load = {process, options};
    DWKI_TRY(add_executable(&load, executable_path, error));
    if (dwk_core_mapping_by_index(process->core, 0))
        DWKI_TRY(add_mapped_files(&load, error));
    else
        DWKI_TRY(add_linked_files(&load, error));
    DWKI_TRY(add_vdso(&load, error));
    process->files_are_sorted = true;
    return dwki_sort(&process->memory, process->files.items, process->files.count,
                     sizeof *process->files.items, compare_files, error);
}
