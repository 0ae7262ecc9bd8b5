/* The source of a module's private context. Nothing here is released by itself: it all goes with
 * the module's heap. What is made on first need is published by compare-and-swap. */
#include "backtrace/print/debug_info.h"

#include "backtrace/machine.h"
#include "backtrace/print/companions.h"
#include "backtrace/print/symbols.h"
#include "sections/context/layout.h"

#include <string.h>

/* A companion's context, or why there is none. */
typedef struct companion {
    dwk_status status;
    const dwk_context *context;
    dwk_error problem;
} companion;

typedef struct image_source {
    dwki_module_debug *debug;
    dwki_elf_image program; /* the module's own file; it has no sections in a companion */
    dwki_elf_image dwarf;   /* that file again, or its debug file */
    _Atomic(dwki_function_symbols *) symbols;
    _Atomic(companion *) supplement;
    _Atomic(companion *) package;
} image_source;

static dwk_status open_context(dwki_module_debug *debug, const dwki_elf_image *program,
                               const dwki_elf_image *dwarf, const dwk_range *code,
                               const dwk_context **context, dwk_error *error);

static dwk_status load_section(void *state, dwk_section_id id, uint32_t instance,
                               dwki_section *section, dwk_error *error)
{
    image_source *source = state;
    Elf64_Shdr header;
    if (!dwki_elf_find_instance(&source->dwarf, dwk_section_name(id), instance, &header))
        return DWK_NOT_FOUND;
    dwk_section *loaded = &section->public;
    loaded->file = source->dwarf.path;
    loaded->address = header.sh_addr;
    loaded->bytes = dwki_elf_stored(&source->dwarf, &header);
    dwki_inflaters *inflaters = &source->debug->settings->inflaters;
    dwki_memory *memory = dwki_heap_memory(source->debug->heap);
    dwk_status status = DWK_OK;
    if (loaded->bytes.size != header.sh_size)
        status = dwki_fail(error, DWK_E_TRUNCATED, "the section runs past the end of the file");
    else if (header.sh_flags & SHF_COMPRESSED)
        status = dwki_inflate_section(inflaters, memory, loaded->bytes, &loaded->bytes, error);
    else if (dwki_elf_is_zdebug(&source->dwarf, &header))
        status = dwki_inflate_zdebug(inflaters, memory, loaded->bytes, &loaded->bytes, error);
    if (status < 0)
        loaded->bytes = (dwk_bytes){0};
    return dwki_in_section(loaded, status, error);
}

static dwk_status index_symbols(image_source *source, dwki_function_symbols **symbols,
                                dwk_error *error)
{
    dwki_memory *memory = dwki_heap_memory(source->debug->heap);
    dwk_status status =
        dwki_function_symbols_index(&source->program, ".symtab", memory, symbols, error);
    if (status == DWK_NOT_FOUND)
        status = dwki_function_symbols_index(&source->dwarf, ".symtab", memory, symbols, error);
    if (status == DWK_NOT_FOUND)
        status = dwki_function_symbols_index(&source->program, ".dynsym", memory, symbols, error);
    return status;
}

static dwk_status find_symbol(void *state, uint64_t address, dwk_symbol_match *symbol,
                              dwk_error *error)
{
    image_source *source = state;
    const dwki_function_symbols *embedded = source->debug->embedded_symbols;
    if (embedded && dwki_function_symbol_at(embedded, address, symbol))
        return DWK_OK;
    if (!source->symbols) {
        dwki_function_symbols *symbols;
        DWKI_TRY(index_symbols(source, &symbols, error));
        source->symbols = symbols;
    }
    return dwki_function_symbol_at(source->symbols, address, symbol) ? DWK_OK : DWK_NOT_FOUND;
}

typedef dwk_status image_finder(const image_source *source, dwki_elf_image *image,
                                dwk_error *error);

static dwk_status open_companion(image_source *source, _Atomic(companion *) *slot,
                                 image_finder *find, const dwk_context **context, dwk_error *error)
{
    if (!*slot) {
        companion *made =
            dwki_allocate(dwki_heap_memory(source->debug->heap), 1, sizeof *made, error);
        if (!made)
            return DWK_E_NO_MEMORY;
        dwki_elf_image image;
        made->status = find(source, &image, &made->problem);
        if (made->status == DWK_OK)
            made->status =
                open_context(source->debug, NULL, &image, NULL, &made->context, &made->problem);
        companion *none = NULL;
        atomic_compare_exchange_strong(slot, &none, made);
    }
    const companion *found = *slot;
    *context = found->context;
    return found->status < 0 ? dwki_fail_again(error, &found->problem) : found->status;
}

static dwk_status find_supplement(const image_source *source, dwki_elf_image *image,
                                  dwk_error *error)
{
    return dwki_find_supplement_image(source->debug, &source->dwarf, image, error);
}

static dwk_status find_package(const image_source *source, dwki_elf_image *image, dwk_error *error)
{
    (void)error;
    return dwki_find_package_image(source->debug, &source->program, image);
}

static dwk_status open_supplement(void *state, const dwk_context **supplement, dwk_error *error)
{
    image_source *source = state;
    return open_companion(source, &source->supplement, find_supplement, supplement, error);
}

static dwk_status open_package(void *state, const dwk_context **package, dwk_error *error)
{
    image_source *source = state;
    return open_companion(source, &source->package, find_package, package, error);
}

typedef struct split_search {
    dwki_module_debug *debug;
    uint64_t id;
    const dwk_context *context;
} split_search;

static bool has_split_unit(void *user, const dwki_elf_image *candidate)
{
    split_search *search = user;
    const dwk_unit *unit;
    return open_context(search->debug, NULL, candidate, NULL, &search->context, NULL) == DWK_OK &&
           dwki_context_split_unit(search->context, search->id, &unit, NULL) == DWK_OK;
}

static dwk_status open_split_file(void *state, const char *directory, const char *name, uint64_t id,
                                  const dwk_context **file, dwk_error *error)
{
    image_source *source = state;
    split_search search = {source->debug, id, NULL};
    DWKI_TRY(dwki_find_split_image(source->debug, &source->program, directory, name, has_split_unit,
                                   &search, error));
    *file = search.context;
    return DWK_OK;
}

/* `program` and `code` are NULL for a companion, which opens no others, so none form a cycle. */
static dwk_status open_context(dwki_module_debug *debug, const dwki_elf_image *program,
                               const dwki_elf_image *dwarf, const dwk_range *code,
                               const dwk_context **context, dwk_error *error)
{
    static const dwki_source companion_source = {.section = load_section};
    static const dwki_source module_source = {.section = load_section,
                                              .symbol_at = find_symbol,
                                              .supplement = open_supplement,
                                              .package = open_package,
                                              .split_file = open_split_file};
    dwki_memory *memory = dwki_heap_memory(debug->heap);
    image_source *source = dwki_allocate(memory, 1, sizeof *source, error);
    if (!source)
        return DWK_E_NO_MEMORY;
    source->debug = debug;
    source->dwarf = *dwarf;
    if (program)
        source->program = *program;

    dwk_allocator allocator = dwki_memory_allocator(memory);
    dwk_sections_options options = {.struct_size = sizeof options,
                                    .name = dwarf->path,
                                    .allocator = &allocator,
                                    .code = code,
                                    .code_count = code != NULL};
    dwk_target target = dwki_native_target();
    dwk_context *opened;
    DWKI_TRY(dwki_context_open_source(program ? &module_source : &companion_source, source, &target,
                                      &options, &opened, error));
    *context = opened;
    return DWK_OK;
}

/* The vDSO is in memory whole, and ends with its section headers. */
static dwk_bytes vdso_file(const dwki_loaded_module *module)
{
    Elf64_Ehdr header;
    memcpy(&header, module->header.data, sizeof header);
    return (dwk_bytes){module->header.data,
                       header.e_shoff + (size_t)header.e_shnum * header.e_shentsize};
}

static dwk_status open_own_image(dwki_module_debug *debug, const dwki_loaded_module *module,
                                 dwki_elf_image *image, dwk_error *error)
{
    if (module->kind == DWKI_MODULE_VDSO)
        return dwki_elf_parse(vdso_file(module), module->name, image, error);
    dwk_bytes file;
    DWKI_TRY(dwki_module_map_file(module, &file, error));
    DWKI_TRY(dwki_heap_adopt_file(debug->heap, file, error));
    return dwki_elf_parse(file, module->name, image, error);
}

/* `.gnu_debugdata` is a packed file with the functions that `.dynsym` lacks. */
static dwk_status load_embedded_symbols(dwki_module_debug *debug, const dwki_elf_image *program,
                                        dwk_error *error)
{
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

/* With no DWARF, this still opens a context for the symbols, and then fails. */
static dwk_status load_debug(dwki_module_debug *debug, const dwki_loaded_module *module,
                             dwk_error *error)
{
    dwki_elf_image program;
    DWKI_TRY(open_own_image(debug, module, &program, error));
    dwki_elf_image separate;
    Elf64_Shdr info;
    bool stripped = !dwki_elf_find(&program, ".debug_info", &info);
    dwk_status status =
        stripped ? dwki_find_debug_image(debug, &program, &separate, error) : DWK_OK;
    dwk_range code = {module->code.begin - module->bias, module->code.end - module->bias};
    const dwki_elf_image *dwarf = stripped && status == DWK_OK ? &separate : &program;
    dwki_elf_narrow_to_code(&program, &code);
    DWKI_TRY(open_context(debug, &program, dwarf, &code, &debug->context, error));
    if (status == DWK_OK || module->kind == DWKI_MODULE_VDSO)
        return DWK_OK;
    dwk_status embedded = load_embedded_symbols(debug, &program, error);
    return embedded < 0 ? embedded : status;
}

dwki_module_debug *dwki_module_debug_of(dwki_loaded_module *module, dwki_debug_settings *settings)
{
    dwki_module_debug *debug = module->debug;
    if (debug)
        return debug;
    dwki_heap *heap = dwki_heap_open();
    debug = heap ? dwki_allocate(dwki_heap_memory(heap), 1, sizeof *debug, NULL) : NULL;
    if (!debug) {
        dwki_heap_close(heap);
        return NULL;
    }
    dwki_heap_memory(heap)->limit = settings->memory_limit;
    debug->heap = heap;
    debug->settings = settings;
    dwk_error problem;
    if (load_debug(debug, module, &problem) < 0)
        debug->problem = problem;

    dwki_module_debug *first = NULL;
    if (atomic_compare_exchange_strong(&module->debug, &first, debug))
        return debug;
    dwki_heap_close(heap);
    return first;
}

void dwki_module_debug_close(dwki_module_debug *debug)
{
    dwki_heap_close(debug->heap);
}
