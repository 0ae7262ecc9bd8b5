/* Nothing here is released by itself: it all goes with the module's heap. */
#include "backtrace/print/reader.h"

#include "backtrace/machine.h"
#include "backtrace/print/companions.h"
#include "sections/context/layout.h"

typedef struct dwki_inflated_section {
    const uint8_t *stored;
    dwk_bytes bytes;
    struct dwki_inflated_section *next;
} dwki_inflated_section;

/* A companion's file, or why there is none. */
typedef struct dwki_companion_image {
    dwk_status status;
    dwki_elf_image image;
    dwk_error problem;
} dwki_companion_image;

/* The state of a context's source. */
typedef struct image_source {
    dwki_debug_reader *reader;
    dwki_elf_image image;
    const dwk_context *supplement;
    const dwk_context *package;
} image_source;

static dwk_status open_context(dwki_debug_reader *reader, const dwki_elf_image *image,
                               const dwk_range *code, const dwk_context **context,
                               dwk_error *error);

static bool find_inflated(dwki_module_debug *debug, dwk_bytes *bytes)
{
    const dwki_inflated_section *known = debug->inflated;
    while (known && known->stored != bytes->data)
        known = known->next;
    if (known)
        *bytes = known->bytes;
    return known != NULL;
}

static dwk_status inflate_once(dwki_debug_reader *reader, bool is_zdebug, dwk_bytes *bytes,
                               dwk_error *error)
{
    dwki_module_debug *debug = reader->debug;
    if (find_inflated(debug, bytes))
        return DWK_OK;
    dwki_memory *memory = dwki_heap_memory(debug->heap);
    const uint8_t *stored = bytes->data;
    dwk_status status = (is_zdebug ? dwki_inflate_zdebug : dwki_inflate_section)(
        &debug->settings->inflaters, memory, *bytes, bytes, error);
    reader->is_spoiled |= status == DWK_E_LIMIT;
    DWKI_TRY(status);
    dwki_inflated_section *made = dwki_allocate(memory, 1, sizeof *made, error);
    if (!made)
        return DWK_E_NO_MEMORY;
    *made = (dwki_inflated_section){stored, *bytes, debug->inflated};
    while (!atomic_compare_exchange_weak(&debug->inflated, &made->next, made)) {
    }
    return DWK_OK;
}

static dwk_status load_section(void *state, dwk_section_id id, uint32_t instance,
                               dwki_section *section, dwk_error *error)
{
    image_source *source = state;
    Elf64_Shdr header;
    if (!dwki_elf_find_instance(&source->image, dwk_section_name(id), instance, &header))
        return DWK_NOT_FOUND;
    dwk_section *loaded = &section->public;
    loaded->file = source->image.path;
    loaded->address = header.sh_addr;
    loaded->bytes = dwki_elf_stored(&source->image, &header);
    bool is_compressed = header.sh_flags & SHF_COMPRESSED;
    dwk_status status = DWK_OK;
    if (loaded->bytes.size != header.sh_size)
        status = dwki_fail(error, DWK_E_TRUNCATED, "the section runs past the end of the file");
    else if (is_compressed || dwki_elf_is_zdebug(&source->image, &header))
        status = inflate_once(source->reader, !is_compressed, &loaded->bytes, error);
    if (status < 0)
        loaded->bytes = (dwk_bytes){0};
    return dwki_in_section(loaded, status, error);
}

static dwk_status index_symbols(dwki_module_debug *debug, dwki_function_symbols **symbols,
                                dwk_error *error)
{
    dwki_memory *memory = dwki_heap_memory(debug->heap);
    dwk_status status =
        dwki_function_symbols_index(&debug->program, ".symtab", memory, symbols, error);
    if (status == DWK_NOT_FOUND)
        status = dwki_function_symbols_index(&debug->dwarf, ".symtab", memory, symbols, error);
    if (status == DWK_NOT_FOUND)
        status = dwki_function_symbols_index(&debug->program, ".dynsym", memory, symbols, error);
    return status;
}

static dwk_status find_symbol(void *state, uint64_t address, dwk_symbol_match *symbol,
                              dwk_error *error)
{
    dwki_module_debug *debug = ((image_source *)state)->reader->debug;
    const dwki_function_symbols *embedded = debug->embedded_symbols;
    if (embedded && dwki_function_symbol_at(embedded, address, symbol))
        return DWK_OK;
    if (!debug->symbols) {
        dwki_function_symbols *symbols;
        DWKI_TRY(index_symbols(debug, &symbols, error));
        debug->symbols = symbols;
    }
    return dwki_function_symbol_at(debug->symbols, address, symbol) ? DWK_OK : DWK_NOT_FOUND;
}

typedef dwk_status image_finder(dwki_module_debug *debug, dwki_elf_image *found, dwk_error *error);

/* `*context` is the reader's own, or NULL until it is opened. */
static dwk_status open_companion(dwki_debug_reader *reader, _Atomic(dwki_companion_image *) *slot,
                                 image_finder *find, const dwk_context **context, dwk_error *error)
{
    if (!*slot) {
        dwki_companion_image *made =
            dwki_allocate(dwki_heap_memory(reader->debug->heap), 1, sizeof *made, error);
        if (!made)
            return DWK_E_NO_MEMORY;
        made->status = find(reader->debug, &made->image, &made->problem);
        dwki_companion_image *none = NULL;
        atomic_compare_exchange_strong(slot, &none, made);
    }
    const dwki_companion_image *found = *slot;
    if (found->status != DWK_OK)
        return found->status < 0 ? dwki_fail_again(error, &found->problem) : found->status;
    return *context ? DWK_OK : open_context(reader, &found->image, NULL, context, error);
}

static dwk_status open_supplement(void *state, const dwk_context **supplement, dwk_error *error)
{
    image_source *source = state;
    DWKI_TRY(open_companion(source->reader, &source->reader->debug->supplement,
                            dwki_find_supplement_image, &source->supplement, error));
    *supplement = source->supplement;
    return DWK_OK;
}

static dwk_status open_package(void *state, const dwk_context **package, dwk_error *error)
{
    image_source *source = state;
    DWKI_TRY(open_companion(source->reader, &source->reader->debug->package,
                            dwki_find_package_image, &source->package, error));
    *package = source->package;
    return DWK_OK;
}

typedef struct split_candidate {
    dwki_debug_reader *reader;
    uint64_t id;
    const dwk_context *context;
} split_candidate;

static bool has_split_unit(void *user, const dwki_elf_image *image)
{
    split_candidate *candidate = user;
    const dwk_unit *unit;
    return open_context(candidate->reader, image, NULL, &candidate->context, NULL) == DWK_OK &&
           dwki_context_split_unit(candidate->context, candidate->id, &unit, NULL) == DWK_OK;
}

static dwk_status open_split_file(void *state, const char *directory, const char *name, uint64_t id,
                                  const dwk_context **file, dwk_error *error)
{
    split_candidate candidate = {((image_source *)state)->reader, id, NULL};
    DWKI_TRY(dwki_find_split_image(candidate.reader->debug, directory, name, has_split_unit,
                                   &candidate, error));
    *file = candidate.context;
    return DWK_OK;
}

/* `code` is NULL for a companion, which opens no others, so none form a cycle. */
static dwk_status open_context(dwki_debug_reader *reader, const dwki_elf_image *image,
                               const dwk_range *code, const dwk_context **context, dwk_error *error)
{
    static const dwki_source companion_source = {.section = load_section, .is_unshared = true};
    static const dwki_source module_source = {.section = load_section,
                                              .symbol_at = find_symbol,
                                              .supplement = open_supplement,
                                              .package = open_package,
                                              .split_file = open_split_file,
                                              .is_unshared = true};
    dwki_memory *memory = dwki_heap_memory(reader->debug->heap);
    image_source *source = dwki_allocate(memory, 1, sizeof *source, error);
    if (!source)
        return DWK_E_NO_MEMORY;
    *source = (image_source){.reader = reader, .image = *image};

    dwk_allocator allocator = dwki_memory_allocator(memory);
    dwk_sections_options options = {.struct_size = sizeof options,
                                    .name = image->path,
                                    .allocator = &allocator,
                                    .code = code,
                                    .code_count = code != NULL};
    dwk_target target = dwki_native_target();
    dwk_context *opened;
    dwk_status status = dwki_context_open_source(code ? &module_source : &companion_source, source,
                                                 &target, &options, &opened, error);
    if (status == DWK_OK)
        *context = opened;
    else
        dwki_release(memory, source);
    return status;
}

dwk_status dwki_reader_take(dwki_module_debug *debug, dwki_debug_reader **reader, dwk_error *error)
{
    for (*reader = debug->readers; *reader; *reader = (*reader)->next) {
        if (!atomic_exchange(&(*reader)->is_taken, true))
            return DWK_OK;
    }
    if (debug->dwarf.file.size == 0)
        return DWK_NOT_FOUND;
    dwki_memory *memory = dwki_heap_memory(debug->heap);
    dwki_debug_reader *made = dwki_allocate(memory, 1, sizeof *made, error);
    if (!made)
        return DWK_E_NO_MEMORY;
    made->debug = debug;
    made->is_taken = true;
    dwk_status status = open_context(made, &debug->dwarf, &debug->code, &made->context, error);
    if (status != DWK_OK) {
        dwki_release(memory, made);
        return status;
    }
    while (!atomic_compare_exchange_weak(&debug->readers, &made->next, made)) {
    }
    *reader = made;
    return DWK_OK;
}

void dwki_reader_give_back(dwki_debug_reader *reader)
{
    if (reader && !reader->is_spoiled)
        reader->is_taken = false;
}
