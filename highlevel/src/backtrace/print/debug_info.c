/* Finds a module's files. Nothing is released by itself: it all goes with the module's heap. */
#include "backtrace/print/debug_info.h"

#include "backtrace/print/companions.h"

#include <string.h>

/* The vDSO is in memory whole, and ends with its section headers. */
static dwk_bytes vdso_contents(const dwki_mapped_file *file)
{
    uintptr_t start = file->bias + dwki_loaded_segment(file, PT_LOAD)->p_vaddr;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
    return dwki_bytes_in_memory(start,
                                header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

static dwk_status open_program(dwki_module_debug *debug, dwki_origin_search *origin,
                               dwk_error *error)
{
    if (origin->file->kind == DWKI_LOADED_VDSO)
        return dwki_elf_parse(vdso_contents(origin->file), debug->name, &debug->program, error);
    dwk_bytes contents;
    DWKI_TRY(dwki_origin_map(origin, &contents, error));
    DWKI_TRY(dwki_heap_adopt_file(debug->heap, contents, error));
    return dwki_elf_parse(contents, debug->name, &debug->program, error);
}

/* `.gnu_debugdata` is a packed file with the functions that `.dynsym` lacks. */
static dwk_status load_embedded_symbols(dwki_module_debug *debug, dwk_error *error)
{
    const dwki_elf_image *program = &debug->program;
    dwki_memory *memory = dwki_heap_memory(debug->heap);
    dwk_bytes file = dwki_elf_named(program, ".gnu_debugdata");
    if (file.size == 0)
        return DWK_NOT_FOUND;
    dwki_elf_image image;
    dwk_status status = dwki_inflate_debugdata(memory, file, &file, error);
    if (status == DWK_OK)
        status = dwki_elf_parse(file, program->path, &image, error);
    if (status == DWK_OK)
        status =
            dwki_function_symbols_index(&image, ".symtab", memory, &debug->embedded_symbols, error);
    if (status < 0 && error)
        error->file = program->path;
    return status;
}

/* A failure leaves what could be found. The build id in memory finds the debug file even after an
 * upgrade has replaced the module's own file. */
static dwk_status find_files(dwki_module_debug *debug, dwki_origin_search *origin, dwk_error *error)
{
    dwk_status own = open_program(debug, origin, error);
    debug->dwarf = debug->program;
    Elf64_Shdr info;
    if (dwki_elf_find(&debug->program, ".debug_info", &info))
        return DWK_OK;
    dwki_elf_image separate;
    dwk_status status = dwki_find_debug_image(debug, &separate, own == DWK_OK ? error : NULL);
    if (status == DWK_OK)
        debug->dwarf = separate;
    if (status == DWK_OK || origin->file->kind == DWKI_LOADED_VDSO)
        return DWK_OK;
    DWKI_TRY(own);
    dwk_status embedded = load_embedded_symbols(debug, error);
    return embedded < 0 ? embedded : status;
}

dwki_module_debug *dwki_module_debug_open(dwki_origin_search *origin, dwki_debug_settings *settings)
{
    dwki_heap *heap = dwki_heap_open();
    dwki_module_debug *debug =
        heap ? dwki_allocate(dwki_heap_memory(heap), 1, sizeof *debug, NULL) : NULL;
    if (!debug) {
        dwki_heap_close(heap);
        return NULL;
    }
    dwki_heap_memory(heap)->limit = settings->memory_limit;
    debug->heap = heap;
    debug->settings = settings;
    memcpy(debug->name, origin->path, strlen(origin->path) + 1);
    debug->build_id = origin->build_id;
    debug->program.path = debug->name;
    dwk_error problem;
    if (find_files(debug, origin, &problem) < 0)
        debug->problem = problem;
    dwk_range code = dwki_loaded_code(origin->file);
    debug->code = (dwk_range){code.begin - origin->file->bias, code.end - origin->file->bias};
    dwki_elf_narrow_to_code(&debug->dwarf, &debug->code);
    return debug;
}

void dwki_module_debug_close(dwki_module_debug *debug)
{
    dwki_heap_close(debug->heap);
}
