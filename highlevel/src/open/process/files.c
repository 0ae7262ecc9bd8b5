/* Finds and opens the files that a process had loaded. */
#include "open/process/process.h"

#include "open/process/tracee.h"

#include <dwki/paths.h>

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

dwki_elf_headers dwki_process_headers_at(const dwk_process *process, uint64_t start)
{
    dwk_bytes bytes = {0};
    (void)dwk_core_memory_at(process->core, start, &bytes);
    return dwki_elf_headers_read(bytes, &process->target);
}

static dwki_elf_headers own_headers(const dwk_process *process, const dwk_object *object)
{
    return dwki_elf_headers_read(dwk_object_get_info(object)->bytes, &process->target);
}

/* Compares the file's open object with the process, once it has worked out the bias. */
static bool fits(const dwk_process *process, const dwk_core_mapping *mapping,
                 dwki_process_file *file)
{
    dwki_elf_headers headers = own_headers(process, file->object);
    if (mapping)
        file->public.bias = mapping->range.begin - dwki_elf_headers_extent(&headers).begin;
    else if (file->is_started && dwki_process_auxv(process, AT_ENTRY) != 0)
        file->public.bias = dwki_process_auxv(process, AT_ENTRY) - headers.entry;
    return dwki_file_compare(process, file) == DWK_OK;
}

/* Makes `object` the file's if it fits, or else closes it. The first reason to refuse is kept. */
static dwk_status try_object(const dwki_file_loader *loader, dwk_object *object,
                             const dwk_core_mapping *mapping, dwki_process_file *file,
                             dwk_error *error)
{
    dwki_process_file tried = *file;
    tried.object = object;
    tried.public.error = (dwk_error){0};
    const char *path = dwk_object_get_info(object)->name;
    tried.public.path = dwki_arena_join(&loader->process->arena, DWKI_PARTS(path), error);
    if (tried.public.path && fits(loader->process, mapping, &tried)) {
        *file = tried;
        return DWK_OK;
    }
    if (file->public.error.status == DWK_OK)
        file->public.error = tried.public.error;
    dwk_object_close(object);
    return tried.public.path ? DWK_OK : DWK_E_NO_MEMORY;
}

/* The path comes from the core, and opening a device or a pipe could block. */
static dwk_status try_path(const dwki_file_loader *loader, const char *const *parts,
                           const dwk_core_mapping *mapping, dwki_process_file *file,
                           dwk_error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (file->object || !dwki_join_path(path, sizeof path, parts) || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return DWK_OK;
    dwk_object *object;
    dwk_error problem;
    if (dwk_object_open(path, loader->options->context->object, &object, &problem) == DWK_OK)
        return try_object(loader, object, mapping, file, error);
    if (file->public.error.status == DWK_OK)
        file->public.error = problem;
    return DWK_OK;
}

static bool holds_entry(const dwk_process *process, const dwki_process_file *file)
{
    uint64_t entry = dwki_process_auxv(process, AT_ENTRY);
    return entry >= file->public.range.begin && entry < file->public.range.end;
}

/* A running process may see another root, and keeps hold of a file that has been replaced. */
static dwk_status try_through_proc(const dwki_file_loader *loader, const char *name,
                                   const dwk_core_mapping *mapping, dwki_process_file *file,
                                   dwk_error *error)
{
    const char *folder = loader->process->tracee->folder;
    char mapped[DWKI_MAPPED_NAME_SIZE];
    dwki_tracee_mapped_name(mapping->range, mapped);
    DWKI_TRY(try_path(loader, DWKI_PARTS(folder, "/root", name), mapping, file, error));
    DWKI_TRY(try_path(loader, DWKI_PARTS(folder, mapped), mapping, file, error));
    /* Unlike the last, this needs no privilege. */
    if (holds_entry(loader->process, file))
        return try_path(loader, DWKI_PARTS(folder, "/exe"), mapping, file, error);
    return DWK_OK;
}

static dwk_status try_build_id(const dwki_file_loader *loader, const char *name,
                               const dwk_core_mapping *mapping, dwki_process_file *file,
                               dwk_error *error)
{
    const dwk_context_options *options = loader->options->context;
    if (file->object || options->flags & DWK_CONTEXT_NO_COMPANIONS)
        return DWK_OK;
    dwk_object *object;
    dwk_error problem;
    dwk_status status =
        dwk_companion_open_loaded_file(loader->process->core_object, name, file->public.build_id,
                                       options->search, &object, &problem);
    if (status < 0 && file->public.error.status == DWK_OK)
        file->public.error = problem;
    if (status != DWK_OK)
        return DWK_OK;
    const char *first_path = file->public.path;
    DWKI_TRY(try_object(loader, object, mapping, file, error));
    const dwk_object_section *text =
        file->object ? dwk_object_section_by_name(file->object, ".text", 0) : NULL;
    file->public.has_only_debug_file = text && text->flags & DWK_OBJECT_SECTION_NO_BITS;
    if (file->public.has_only_debug_file)
        file->public.path = first_path;
    return DWK_OK;
}

/* The caller's executable may be any file of a process that was started as `ld.so PROGRAM`. */
static bool take_executable(dwki_file_loader *loader, const char *name,
                            const dwk_core_mapping *mapping, dwki_process_file *file)
{
    if (!loader->executable.object)
        return false;
    dwki_process_file tried = *file;
    tried.object = loader->executable.object;
    tried.public.path = loader->executable.public.path;
    bool has_its_name = strcmp(dwki_base_name(name), dwki_base_name(tried.public.path)) == 0;
    if (!fits(loader->process, mapping, &tried) ||
        (tried.public.match == DWK_MATCH_UNCHECKED && !has_its_name))
        return false;
    *file = tried;
    loader->executable = (dwki_process_file){0};
    return true;
}

dwk_status dwki_loader_find(dwki_file_loader *loader, const char *name,
                            const dwk_core_mapping *mapping, dwki_process_file *file,
                            dwk_error *error)
{
    static const char deleted[] = " (deleted)"; /* proc(5) */
    dwk_process *process = loader->process;
    /* A program that was started by a relative path is most likely still at that path. */
    bool in_sysroot = loader->options->sysroot && !(file->is_started && *name != '/');
    const char *sysroot = in_sysroot ? loader->options->sysroot : "";
    const char *separator = *sysroot && *name != '/' ? "/" : "";
    char *path = dwki_arena_join(&process->arena, DWKI_PARTS(sysroot, separator, name), error);
    if (!path)
        return DWK_E_NO_MEMORY;
    size_t size = strlen(name);
    char *plain_name = path + strlen(path) - size;
    if (size >= sizeof deleted && strcmp(name + size - strlen(deleted), deleted) == 0)
        plain_name[size - strlen(deleted)] = '\0';
    file->public.path = path;
    (void)dwk_core_build_id_at(process->core, file->public.range.begin, &file->public.build_id);

    if (take_executable(loader, plain_name, mapping, file))
        return DWK_OK;
    DWKI_TRY(try_path(loader, DWKI_PARTS(path), mapping, file, error));
    if (strlen(plain_name) != size)
        DWKI_TRY(try_path(loader, DWKI_PARTS(sysroot, separator, name), mapping, file, error));
    if (process->tracee && mapping)
        DWKI_TRY(try_through_proc(loader, plain_name, mapping, file, error));
    DWKI_TRY(try_build_id(loader, plain_name, mapping, file, error));
    if (!file->object && file->public.error.status == DWK_OK)
        dwki_fail(&file->public.error, DWK_E_MISSING,
                  holds_entry(process, file) ? "program not found" : "library not found");
    return DWK_OK;
}

dwk_status dwki_loader_add(dwki_file_loader *loader, dwki_process_file *file, dwk_error *error)
{
    dwk_process *process = loader->process;
    if (file->object) {
        if (file->headers.count == 0)
            file->headers = own_headers(process, file->object);
        dwk_range extent = dwki_elf_headers_extent(&file->headers);
        uint64_t bias = file->public.bias;
        file->public.range = (dwk_range){extent.begin + bias, extent.end + bias};
        file->public.build_id = dwk_object_get_info(file->object)->build_id;
        (void)dwk_context_open_object(file->object, loader->options->context, &file->context,
                                      &file->public.error);
    }
    file->public.error.file = file->public.path;
    dwk_status status = DWKI_PUSH(&process->memory, &process->files, error, *file);
    if (status != DWK_OK) {
        dwk_context_close(file->context);
        dwk_object_close(file->object);
    }
    return status;
}

/* Adds the caller's executable if it is what the kernel started, which is so unless that was the
 * loader. Otherwise it waits in `loader`. */
static dwk_status add_executable(dwki_file_loader *loader, const char *path, dwk_error *error)
{
    dwk_process *process = loader->process;
    dwki_process_file *file = &loader->executable;
    file->public.path = dwki_arena_join(&process->arena, DWKI_PARTS(path), error);
    if (!file->public.path)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(dwk_object_open(path, loader->options->context->object, &file->object, error));
    file->is_started = true;
    if (!fits(process, NULL, file))
        return DWK_OK;
    dwki_process_file placed = *file;
    *file = (dwki_process_file){0};
    DWKI_TRY(dwki_loader_add(loader, &placed, error));
    file->public.error = placed.public.error; /* of its context */
    return DWK_OK;
}

static dwk_status add_vdso(dwki_file_loader *loader, dwk_error *error)
{
    dwki_process_file file = {.public = {.path = "[vdso]", .match = DWK_MATCH_CONTENTS}};
    uint64_t address;
    dwk_bytes image;
    if (dwk_core_vdso(loader->process->core, &address, &image) != DWK_OK)
        return DWK_OK;
    file.headers = dwki_elf_headers_read(image, &loader->process->target);
    if (file.headers.count == 0 ||
        dwk_object_open_memory(image, file.public.path, loader->options->context->object,
                               &file.object, NULL) != DWK_OK)
        return DWK_OK;
    file.public.bias = address - dwki_elf_headers_extent(&file.headers).begin;
    return dwki_loader_add(loader, &file, error);
}

static dwk_status add_files(dwki_file_loader *loader, const char *executable_path, dwk_error *error)
{
    const dwk_process *process = loader->process;
    if (executable_path)
        DWKI_TRY(add_executable(loader, executable_path, error));
    /* AT_BASE is where the kernel put a loader for the program that it started. */
    bool is_refused = loader->executable.object != NULL;
    if (!dwk_core_mapping_by_index(process->core, 0))
        DWKI_TRY(is_refused ? DWK_OK : dwki_loader_add_linked_files(loader, error));
    else if (!is_refused || dwki_process_auxv(process, AT_BASE) == 0)
        DWKI_TRY(dwki_loader_add_mapped_files(loader, error));
    const dwk_error *refusal = &loader->executable.public.error;
    if (refusal->status < 0)
        return dwki_fail_again(error, &(dwk_error){.status = refusal->status,
                                                   .what = refusal->what,
                                                   .file = executable_path});
    if (process->files.count == 0)
        return dwki_fail(error, DWK_E_MISSING,
                         "the core does not lead to its program: name the executable");
    return add_vdso(loader, error);
}

static int compare_files(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_process_file *)left)->public.range.begin,
                            ((const dwki_process_file *)right)->public.range.begin);
}

dwk_status dwki_process_load(dwk_process *process, const char *executable_path,
                             const dwk_process_options *options, dwk_error *error)
{
    dwki_file_loader loader = {.process = process, .options = options};
    dwk_status status = add_files(&loader, executable_path, error);
    dwk_object_close(loader.executable.object);
    DWKI_TRY(status);
    DWKI_TRY(dwki_sort(&process->memory, process->files.items, process->files.count,
                       sizeof *process->files.items, compare_files, error));
    process->sorted_files = process->files.count;
    dwki_process_order_files(process);
    return DWK_OK;
}
